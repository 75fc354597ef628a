package crawl_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/gocolly/colly/v2"
	"github.com/gocolly/colly/v2/queue"

	"github.com/muster-search/muster/bench/internal/usage"
)

// peerVariable has the test binary be the peer that it names.
const peerVariable = "BENCH_PEER"

var peers = map[string]func(args []string){"Colly": runColly, "DefaultTransport": runDefaultTransport}

// spider turns off what the job does not need, as Scrapy's manual advises.
const spider = `
import sys, scrapy, scrapy.crawler
class Spider(scrapy.Spider):
    name, start_urls = "bench", sys.argv[1:]
    def parse(self, response):
        yield from response.follow_all(css="a")
process = scrapy.crawler.CrawlerProcess({"LOG_LEVEL": "ERROR", "COOKIES_ENABLED": False, "RETRY_ENABLED": False, "TELNETCONSOLE_ENABLED": False})
process.crawl(Spider)
process.start()
`

func runPeer(b *testing.B, name string, args ...string) (used usage.Usage) {
	cmd := exec.CommandContext(b.Context(), os.Args[0], args...)
	if name == "Scrapy" {
		const python = "/usr/bin/python3"
		if exec.Command(python, "-c", "import scrapy").Run() != nil {
			b.Skip("python3-scrapy is not installed")
		}
		cmd = exec.CommandContext(b.Context(), python, append([]string{"-c", spider}, args...)...)
	}
	cmd.Env, cmd.Stderr = append(os.Environ(), peerVariable+"="+name, "no_proxy=*"), os.Stderr
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	// The peak in the exit status would start from this process's own.
	for now, err := usage.Of(cmd.Process.Pid); err == nil && now.PeakMB > 0; now, err = usage.Of(cmd.Process.Pid) {
		used = now
		time.Sleep(100 * time.Millisecond)
	}
	if err := cmd.Wait(); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(0, "ns/op")
	return used
}

// runColly has as many requests in flight as Muster, and queues each URL once.
func runColly(args []string) {
	const parallel = 4
	urls, err := queue.New(parallel, &queue.InMemoryQueueStorage{})
	if err != nil {
		log.Fatal(err)
	}
	var seen sync.Map
	add := func(url string) {
		if _, again := seen.LoadOrStore(url, true); !again {
			if err := urls.AddURL(url); err != nil {
				log.Fatal(err)
			}
		}
	}
	c := colly.NewCollector(colly.AllowURLRevisit())
	c.WithTransport(&http.Transport{MaxIdleConnsPerHost: parallel})
	c.OnHTML("a[href]", func(a *colly.HTMLElement) { add(a.Request.AbsoluteURL(a.Attr("href"))) })
	add(args[0])
	if err := urls.Run(c); err != nil {
		log.Fatal(err)
	}
}

// runDefaultTransport changes only where the connections go, and how long a handshake may wait for a busy machine.
func runDefaultTransport(args []string) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy, transport.TLSHandshakeTimeout = nil, 0
	transport.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, args[0])
	}
	client := http.Client{Transport: transport}
	hosts, _ := strconv.Atoi(args[1])
	var fetching sync.WaitGroup
	for i := range hosts {
		fetching.Go(func() {
			time.Sleep(tlsDelay * time.Duration(i) / time.Duration(hosts))
			for page := range tlsPages {
				response, err := client.Get(fmt.Sprintf("https://%s/%d", tlsHost(i), page))
				if err == nil {
					_, err = io.Copy(io.Discard, response.Body)
					response.Body.Close()
				}
				if err != nil {
					log.Fatal(err)
				}
				time.Sleep(tlsDelay)
			}
		})
	}
	fetching.Wait()
}
