package crawlerd_test

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/muster-search/muster/internal/crawljob"
	"github.com/muster-search/muster/internal/testenv"
	"github.com/muster-search/muster/internal/testenv/webtest"
)

func TestRobotsRulesAreObeyed(t *testing.T) {
	s := only(t)
	s.Text("/robots.txt", "User-agent: tester\nUser-agent: other\nDisallow: /find?\nDisallow: /private\nAllow: /private/forms/\n"+
		"Disallow: /tie\nAllow: /tie\nDisallow: /*.xlsx$\n\nUser-agent: *\nDisallow: /")
	paths := []string{"/find", "/find?q=a", "/private/x", "/private/forms/a", "/tie", "/data.xlsx"}
	s.pages(paths...)
	s.home(paths...)
	s.crawl()
	s.wantIndexed("/", "/find", "/private/forms/a", "/tie")
	s.wantNeverAsked("/find?", "/private/x", "/data.xlsx")
	s.wantLogged("/find?q=a", "robots", "robots.txt")
	for _, request := range s.Log() {
		if request.Agent != "Tester/2 (ops@example.com)" {
			t.Errorf("%s was asked for by %q", request.Path, request.Agent)
		}
	}
}

func TestABanBehindAByteOrderMark(t *testing.T) {
	s := only(t)
	s.Text("/robots.txt", "\ufeffUser-agent: *\nDisallow: /")
	s.home()
	s.start()
	if crawl := s.await(crawljob.Failed); !strings.Contains(crawl.GetWarning(), "robots.txt disallows") || len(s.Log()) != 1 {
		t.Errorf("the crawl is %v after the requests %v", crawl, s.Log())
	}
}

func TestAnUnreachableRobotsFileIsNoLeave(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]http.HandlerFunc{
		"503": webtest.Status(503), "429": webtest.Status(429), "cut off": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		t.Run(name, func(t *testing.T) {
			s := only(t)
			s.home()
			s.crawl()
			before := len(s.Log())
			s.Set("/robots.txt", answer)
			s.start()
			if crawl := s.await(crawljob.Failed); !strings.Contains(crawl.GetWarning(), "seems to be down") {
				t.Errorf("the warning is %q", crawl.GetWarning())
			}
			if log := s.Log()[before:]; len(log) < 2 || slices.ContainsFunc(log, func(r webtest.Request) bool { return r.Path != "/robots.txt" }) {
				t.Errorf("the requests were %v", log)
			}
			s.wantIndexed("/")
		})
	}
}

func TestTagsThatForbidIndexingOrFollowing(t *testing.T) {
	s := only(t)
	s.home("/meta", "/header", "/theirs", "/ours", "/nofollow")
	s.Set("/meta", webtest.Markup(`<title>m</title><meta name="ROBOTS" content="NoIndex"><p>Text <a href="/beyond">on</a>`))
	s.Set("/header", webtest.With(webtest.Page("h", "Text"), "X-Robots-Tag", "max-snippet: 5, noindex"))
	s.Set("/theirs", webtest.With(webtest.Page("t", "Text"), "X-Robots-Tag", "otherbot: noindex"))
	s.Set("/ours", webtest.With(webtest.Page("o", "Text", "/hidden"), "X-Robots-Tag", "tester: none"))
	s.Set("/nofollow", webtest.Markup(`<title>n</title><meta name="robots" content="nofollow"><p>Text <a href="/hidden">on</a>`))
	s.pages("/beyond", "/hidden")
	s.crawl()
	s.wantIndexed("/", "/beyond", "/nofollow", "/theirs")
	s.wantNeverAsked("/hidden")
	s.wantLogged("/meta", "noindex", "meta tag")
	s.wantLogged("/header", "noindex", "X-Robots-Tag")
}

func TestTheLongerDelayHoldsOnEveryHop(t *testing.T) {
	t.Parallel()
	for robots, want := range map[string]time.Duration{"0.25": 250 * time.Millisecond, "0.01": 100 * time.Millisecond, "soon": 100 * time.Millisecond} {
		t.Run(robots, func(t *testing.T) {
			s := only(t)
			s.setDelay(100 * time.Millisecond)
			s.Text("/robots.txt", "User-agent: *\nCrawl-delay: "+robots)
			s.home("/a", "/broken")
			s.Set("/a", webtest.Redirect("/b"))
			s.Set("/b", webtest.Redirect("/b?utm_source=x"))
			s.Page("/b?utm_source=x", "The end")
			s.Set("/broken", webtest.Status(500))
			s.crawl()
			s.wantIndexed("/", "/b")
			s.wantGap(s.Log(), want)
		})
	}
}

func TestRetryAfterPausesTheWholeHost(t *testing.T) {
	t.Parallel()
	for name, refusal := range map[string]http.HandlerFunc{
		"seconds": webtest.Status(429, "Retry-After", "2"),
		// This host's clock is years behind.
		"date": webtest.Status(503, "Date", "Sun, 06 Nov 1994 08:49:37 GMT", "Retry-After", "Sun, 06 Nov 1994 08:49:39 GMT"),
	} {
		t.Run(name, func(t *testing.T) {
			s := only(t)
			s.setDelay(10 * time.Millisecond)
			s.home("/busy", "/other")
			s.pages("/other")
			s.Set("/busy", func(w http.ResponseWriter, r *http.Request) {
				s.pages("/busy")
				refusal(w, r)
			})
			s.crawl()
			s.wantIndexed("/", "/busy", "/other")
			log := s.Log()
			i := slices.IndexFunc(log, func(r webtest.Request) bool { return r.Path == "/busy" })
			s.wantGap(log[i:i+2], 2*time.Second)
		})
	}
}

func TestAFailingHostIsAskedEverMoreSlowly(t *testing.T) {
	s := only(t)
	s.setDelay(time.Millisecond)
	var failures atomic.Int64
	s.Set("/", func(w http.ResponseWriter, r *http.Request) {
		if failures.Add(1) < 3 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		webtest.Page("Home", "Back again")(w, r)
	})
	s.Text("/robots.txt", "User-agent: *\nDisallow: /sitemap.xml")
	s.crawl()
	s.wantIndexed("/")
	log := s.Log()
	s.wantGap(log[len(log)-3:], 100*time.Millisecond)
	s.wantGap(log[len(log)-2:], 200*time.Millisecond)
}

func TestAHangingHostHoldsUpNoOther(t *testing.T) {
	stuck, free := only(t), newSite(t)
	release := make(chan struct{})
	stuck.home(stuck.numbered(8)...)
	for _, path := range []string{"/page-0", "/page-1", "/page-2", "/page-3"} {
		stuck.Set(path, func(w http.ResponseWriter, r *http.Request) {
			select {
			case <-release:
			case <-r.Context().Done():
			}
			webtest.Page(path, "At last")(w, r)
		})
	}
	stuck.start()
	testenv.Eventually(t, "the host hangs", func() bool { return stuck.Asked("/page-") >= 4 })
	paths := free.numbered(20)
	free.crawl()
	free.wantIndexed(append(paths, "/")...)
	close(release)
	stuck.await(crawljob.Done)
}
