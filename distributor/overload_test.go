package distributor

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/testenv"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func TestTheResultCacheFollowsShardsAndSettings(t *testing.T) {
	r := threeDomains(t, patient)
	request := &musterv1.SearchRequest{Agency: "a", Query: "permit"}
	for _, step := range []struct {
		name   string
		change func()
	}{
		{"at first", func() {}},
		{"a new generation", func() { r.publish("a.gov", r.shard(permits("a.gov", 9), 0)) }},
		{"a weight", func() {
			r.control("a", &musterv1.Controls{Weights: []*musterv1.DomainWeight{{Domain: "*.gov", Weight: 2}}})
		}},
		{"synonyms", func() { r.control("a", &musterv1.Controls{Synonyms: synonymSets}) }},
		{"facets", func() { request.Facets = true }},
		{"a filter", func() { request.Language = []string{"en"} }},
		{"another order", func() { request.Sort = musterv1.Sort_SORT_DATE }},
	} {
		step.change()
		first := r.search(request)
		asked := len(r.droplets[0].calls())
		if second := r.search(request); asked != 1 || len(r.droplets[0].calls()) != 0 || !proto.Equal(first, second) {
			t.Errorf("%s: %d calls gave %v, and then came %v", step.name, asked, first, second)
		}
	}
}

func TestIdenticalRequestsShareOneSearch(t *testing.T) {
	r := threeDomains(t, patient)
	release := r.droplets[0].stall("rank")
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() {
			if response, err := r.Search(t.Context(), &musterv1.SearchRequest{Agency: "a", Query: "permit"}); response.GetTotal() != 8 {
				t.Errorf("got %v, %v", response, err)
			}
		})
	}
	// However long they are given to arrive, no second search may start.
	time.AfterFunc(200*time.Millisecond, release)
	if callers.Wait(); len(r.droplets[0].calls()) != 1 {
		t.Error("the droplet was asked more than once")
	}
}

func TestLoadShedsOptionalWorkAndThenRefuses(t *testing.T) {
	limits := patient
	limits.InFlight = 4
	r := threeDomains(t, limits)
	release := r.droplets[1].stall("rank")
	var held sync.WaitGroup
	for busy, want := range []string{"[]", "[]", "[SHED_FACETS SHED_SPELLING]", "[SHED_FACETS SHED_SPELLING SHED_SNIPPETS]"} {
		got := r.search(&musterv1.SearchRequest{Agency: "a", Query: fmt.Sprint("permit OR x", busy), Facets: true})
		if fmt.Sprint(got.GetShed()) != want || got.GetTotal() != 8 || (got.GetFacets() == nil) != (busy >= 2) || (got.GetHits()[0].GetSnippet() == "") != (busy == 3) {
			t.Errorf("with %d in flight: got %v, want %s shed", busy, got, want)
		}
		held.Go(func() { _, _ = r.Search(t.Context(), permitsOf("b.gov")) })
		testenv.Eventually(t, "the search is in flight", func() bool { return r.admission.count() == float64(busy+1) })
	}
	_, err := r.Search(t.Context(), permitsOf("a"))
	wantCode(t, err, codes.ResourceExhausted, "limit of 4")
	response, err := http.Get(r.serve() + "/v1/search?agency=a&query=permit")
	r.check(err)
	if response.Body.Close(); response.StatusCode != http.StatusTooManyRequests || response.Header.Get("Retry-After") != "1" {
		t.Errorf("got %d with %v", response.StatusCode, response.Header)
	}
	release()
	held.Wait()
	if got := r.search(&musterv1.SearchRequest{Agency: "a", Query: "permit OR x3", Facets: true}); got.GetShed() != nil {
		t.Errorf("a shed answer was cached: %v", got)
	}
}

// The patience here is five minutes, so only a hedge can answer.
func TestAHedgeGoesRoundAStalledCopy(t *testing.T) {
	r := newRig(t, patient, 0, 0)
	r.publish("a.gov", r.shard(permits("a.gov", 8), 0, 1))
	r.droplets[0].stall("rank")
	// A call that is outrun by very little is not held against its droplet, so this may take several searches.
	testenv.Eventually(t, "the stalled droplet is asked, and cools off", func() bool {
		if got := r.search(permitsOf("a.gov")); got.GetTotal() != 8 || missing(got) != "" {
			t.Fatalf("got %v", got)
		}
		cooling, _ := r.vitals.state("d0")
		return cooling && slices.Contains(r.droplets[0].calls(), "rank")
	})
}

func TestHedgesHaveABudget(t *testing.T) {
	var h vitals
	hedges := 0
	for range 1000 {
		if h.begin(); h.mayHedge([]string{"d0"}) {
			hedges++
		}
	}
	if hedges < 55 || hedges > 60 {
		t.Errorf("%d hedges in 1,000 searches", hedges)
	}
}
