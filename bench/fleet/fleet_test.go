// Package fleet_test measures a fleet with a slow replica, and under overload. Run it through bench/run.
package fleet_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/bench/internal/corpus"
	"github.com/muster-search/muster/bench/internal/usage"
	"github.com/muster-search/muster/internal/e2e"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func TestMain(m *testing.M) { os.Exit(e2e.Main(m)) }

// A fleet has the corpus's smaller sites twice over three droplets.
type fleet struct {
	*e2e.Server
	members []*e2e.Server
	proxies []*e2e.Proxy
	client  musterv1.SearchServiceClient
	queries []string
}

func newFleet(b *testing.B, proxied bool, wrapper ...string) *fleet {
	b.ReportMetric(0, "ns/op")
	f := &fleet{}
	start := func(role string, flags ...string) *e2e.Server {
		s := e2e.New(b, role, flags...)
		s.Command.Wrapper = wrapper
		s.Start()
		f.members = append(f.members, s)
		return s
	}
	f.Server = start("distributor", "--replicas", "2")
	for range 3 {
		flags := []string{"--listen", e2e.Address(b), "--join", f.Gossip, "--memory", "100MB"}
		if proxied {
			proxy := e2e.NewProxy(b, flags[1])
			f.proxies, flags = append(f.proxies, proxy), append(flags, "--advertise", proxy.Address)
		}
		start("shardd", flags...)
	}
	f.AwaitDroplets(3)
	sites, err := corpus.Load(b.Context(), os.Getenv("MUSTER_BENCH_DIR"))
	f.Check(err)
	sites = slices.DeleteFunc(sites, func(s corpus.Site) bool { return len(s.Pages) > 1500 })
	for _, site := range sites {
		f.Import("bench", site.Pages...)
	}
	f.Must("rebalance")
	f.client, f.queries = musterv1.NewSearchServiceClient(f.Conn()), corpus.Queries(sites, 20_000, 1)
	f.closedLoop(b, 1, 10*time.Second)
	return f
}

func (f *fleet) search(ctx context.Context, n int) (*musterv1.SearchResponse, error) {
	return f.client.Search(ctx, &musterv1.SearchRequest{Agency: "bench", Query: f.queries[n%len(f.queries)], Facets: true, Strict: true, NoCache: true})
}

// closedLoop has each client ask again as soon as it is answered, and returns the times in order.
func (f *fleet) closedLoop(b *testing.B, clients int, span time.Duration) (times []time.Duration) {
	var mu sync.Mutex
	var asking sync.WaitGroup
	for client := range clients {
		asking.Go(func() {
			for n, end := client, time.Now().Add(span); time.Now().Before(end); n += clients {
				began := time.Now()
				if _, err := f.search(b.Context(), n); err != nil {
					b.Error(err)
					return
				}
				mu.Lock()
				times = append(times, time.Since(began))
				mu.Unlock()
			}
		})
	}
	asking.Wait()
	slices.Sort(times)
	return times
}

func p99(sorted []time.Duration) float64 { return sorted[len(sorted)*99/100].Seconds() * 1000 }

func BenchmarkSlowReplica(b *testing.B) {
	f := newFleet(b, true)
	normal := p99(f.closedLoop(b, 2, 20*time.Second))
	b.ReportMetric(normal, "normal-p99-ms")
	// Each droplet has a turn, since the queries need not use them all.
	worst := 0.0
	for _, proxy := range f.proxies {
		proxy.Meddle(func(_ string, phase e2e.Phase, _ []byte) {
			if phase == e2e.Before {
				time.Sleep(200 * time.Millisecond)
			}
		})
		worst = max(worst, p99(f.closedLoop(b, 2, 20*time.Second)))
		proxy.Meddle(nil)
	}
	b.ReportMetric(worst/normal, "slowed-p99-x-normal")
}

// An outcome is what came of one request of an open loop.
type outcome struct {
	sent, took time.Duration
	code       codes.Code
	shed       bool
}

// openLoop sends requests on a schedule, whatever becomes of them: each second at its rate.
func (f *fleet) openLoop(ctx context.Context, rates []float64, eachSecond func(int)) (outcomes []*outcome) {
	var asking sync.WaitGroup
	began := time.Now()
	for second, rate := range rates {
		for at := time.Duration(0); at < time.Second; at += time.Duration(float64(time.Second) / rate) {
			o, n := &outcome{sent: time.Duration(second)*time.Second + at}, len(outcomes)
			outcomes = append(outcomes, o)
			time.Sleep(o.sent - time.Since(began))
			asking.Go(func() {
				response, err := f.search(ctx, n)
				o.took, o.code, o.shed = time.Since(began)-o.sent, status.Code(err), len(response.GetShed()) > 0
			})
		}
		eachSecond(second)
	}
	asking.Wait()
	return outcomes
}

// The servers share one core, and the load comes from the other.
func BenchmarkOverload(b *testing.B) {
	pin := func(cores string) {
		if out, err := exec.Command("taskset", "--all-tasks", "--cpu-list", "--pid", cores, fmt.Sprint(os.Getpid())).CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
	}
	f := newFleet(b, false, "taskset", "--cpu-list", "0")
	pin("1")
	defer pin("0,1")
	peak := 0.0
	for _, clients := range []int{4, 12, 32} {
		peak = max(peak, float64(len(f.closedLoop(b, clients, 8*time.Second)))/8)
	}

	const calm, spike = 5, 30
	quiet := slices.Repeat([]float64{peak / 4}, calm)
	memory := make([]float64, calm+spike+calm)
	outcomes := f.openLoop(b.Context(), slices.Concat(quiet, slices.Repeat([]float64{5 * peak}, spike), quiet), func(second int) {
		for _, member := range f.members {
			used, err := usage.Of(member.PID())
			f.Check(err)
			memory[second] += used.MB
		}
	})
	var answered, failed float64
	var usual, recovery time.Duration
	for _, o := range outcomes {
		switch after := o.sent - (calm+spike)*time.Second; {
		case o.sent < calm*time.Second:
			usual = max(usual, o.took)
		case after >= 0 && (o.code != codes.OK || o.shed || o.took > 2*usual):
			recovery = after
		case after >= 0:
		case o.code == codes.OK:
			answered++
		case o.code != codes.ResourceExhausted:
			failed++
		}
	}
	b.ReportMetric(peak, "peak-answers/s")
	b.ReportMetric(100*answered/spike/peak, "spike-%-of-peak")
	b.ReportMetric(failed, "errors-but-429")
	b.ReportMetric(memory[calm-1], "MB-before")
	b.ReportMetric(memory[calm+4], "MB-at-5s")
	b.ReportMetric(memory[calm+spike-1], "MB-at-30s")
	b.ReportMetric(recovery.Seconds(), "recovery-s")
}
