package distributor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/clusterpb"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// permits makes pages whose scores for "permit" interleave with those of other domains.
func permits(domain string, n int) []*musterv1.Page {
	pages := make([]*musterv1.Page, n)
	for i := range pages {
		pages[i] = &musterv1.Page{Url: fmt.Sprintf("https://%s/%d", domain, i), Title: domain, Body: "A permit. " + strings.Repeat("More words. ", i)}
	}
	return pages
}

// threeDomains has a.gov on d0, b.gov on d1, and c.gov in two shards, on d0 and d2. The agencies
// are named for their domains: abc, ab, ac and a.
func threeDomains(t *testing.T, limits Limits) *rig {
	t.Helper()
	r := newRig(t, limits, 0, 0, 0)
	r.publish("a.gov", r.shard(permits("a.gov", 8), 0))
	r.publish("b.gov", r.shard(permits("b.gov", 12), 1))
	c := permits("c.gov", 15)
	r.publish("c.gov", r.shard(c[5:], 0), r.shard(c[:5], 2))
	for _, id := range []string{"abc", "ab", "ac", "a"} {
		var scopes []*musterv1.Scope
		for _, letter := range id {
			scopes = append(scopes, &musterv1.Scope{Domain: string(letter) + ".gov"})
		}
		r.agency(id, scopes...)
	}
	return r
}

func permitsOf(agency string) *musterv1.SearchRequest {
	return &musterv1.SearchRequest{Agency: agency, Query: "permit", NoCache: true}
}

// exactAnswers returns each agency's answer with every droplet well, and leaves nothing cached.
func (r *rig) exactAnswers() map[string]*musterv1.SearchResponse {
	other := newSearcher(r.catalog, r.dialer, patient, r.logger, nil)
	other.now = r.now
	answers := map[string]*musterv1.SearchResponse{}
	for _, agency := range r.catalog.Snapshot().Agencies() {
		response, err := other.Search(r.t.Context(), permitsOf(agency.GetId()))
		r.check(err)
		answers[agency.GetId()] = response
	}
	return answers
}

func missing(response *musterv1.SearchResponse) string {
	var domains []string
	for _, m := range response.GetCoverage().GetMissing() {
		domains = append(domains, m.GetDomain())
	}
	return strings.Join(domains, " ")
}

// wantExact checks that an answer lacks just those domains, and is otherwise the one wanted.
func wantExact(t *testing.T, got, want *musterv1.SearchResponse, lacking string) {
	t.Helper()
	sameHits := slices.EqualFunc(got.GetHits(), want.GetHits(), func(a, b *musterv1.Hit) bool { return proto.Equal(a, b) })
	if missing(got) != lacking || got.GetCoverage().GetComplete() != (lacking == "") || !sameHits || got.GetTotal() != want.GetTotal() {
		t.Fatalf("got %v\nwant %v\nlacking %q", got, want, lacking)
	}
}

func wantCode(t *testing.T, err error, code codes.Code, mention string) {
	t.Helper()
	if status.Code(err) != code || !strings.Contains(status.Convert(err).Message(), mention) {
		t.Errorf("got %v, want %v naming %q", err, code, mention)
	}
}

func TestOneCallPerDropletPerRound(t *testing.T) {
	r := threeDomains(t, patient)
	for _, step := range []struct{ agency, want string }{
		{"abc", "[count rank fetch] [count rank fetch] [count rank fetch]"},
		{"abc", "[rank fetch] [rank fetch] [rank fetch]"},
		{"a", "[rank] [] []"},
		{"B.GOV", "[] [rank] []"},
	} {
		r.search(permitsOf(step.agency))
		if got := fmt.Sprint(r.droplets[0].calls(), r.droplets[1].calls(), r.droplets[2].calls()); got != step.want {
			t.Errorf("%s: got %s, want %s", step.agency, got, step.want)
		}
	}
}

// The stalled droplet is released only once the others' hits have arrived, so they cannot have waited for it.
func TestAStreamGoesOnWithoutAStalledDroplet(t *testing.T) {
	for _, round := range rounds {
		t.Run(round, func(t *testing.T) {
			r := threeDomains(t, Limits{Deadline: patient.Deadline, Grace: 50 * time.Millisecond})
			exact := r.exactAnswers()
			release := r.droplets[2].stall(round)
			var last *musterv1.SearchResponse
			partial := false
			r.check(r.stream(t.Context(), permitsOf("abc"), func(update *musterv1.SearchResponse) error {
				if last.GetFinal() {
					t.Error("an update followed the final one")
				}
				// On a busy machine other droplets may be late too, for a while.
				if last = update; missing(update) == "c.gov" {
					wantExact(t, update, exact["ab"], "c.gov")
					partial = !update.GetFinal() && update.GetCoverage().GetMissing()[0].GetReason() == "droplet d2 has not answered in time"
					release()
				}
				return nil
			}))
			if !partial || !proto.Equal(last, exact["abc"]) {
				t.Errorf("a partial update came: %v; the last is %v\nwant %v", partial, last, exact["abc"])
			}
		})
	}
}

func TestAStreamImprovesAsEachLateDropletArrives(t *testing.T) {
	r := threeDomains(t, Limits{Deadline: patient.Deadline, Grace: 50 * time.Millisecond})
	exact := r.exactAnswers()
	releaseB, releaseC := r.droplets[1].stall("rank"), r.droplets[2].stall("count")
	var seen []string
	r.check(r.stream(t.Context(), permitsOf("abc"), func(update *musterv1.SearchResponse) error {
		switch seen = append(seen, missing(update)); len(seen) {
		case 1:
			wantExact(t, update, exact["a"], "b.gov c.gov")
			releaseC()
		case 2:
			wantExact(t, update, exact["ac"], "b.gov")
			releaseB()
		default:
			wantExact(t, update, exact["abc"], "")
		}
		return nil
	}))
	if len(seen) != 3 {
		t.Errorf("the updates lacked %q", seen)
	}
}

func TestADropletThatNeverAnswersIsLeftOutAtTheDeadline(t *testing.T) {
	r := threeDomains(t, patient)
	exact := r.exactAnswers()
	r.droplets[1].stall("rank")
	// A busy machine may itself miss a short deadline, so the deadline grows until it does not.
	for r.limits.Deadline = 200 * time.Millisecond; r.limits.Deadline < time.Minute; r.limits.Deadline *= 2 {
		if response, err := r.Search(t.Context(), permitsOf("abc")); err == nil && missing(response) == "b.gov" {
			wantExact(t, response, exact["ac"], "b.gov")
			_, err = r.Search(t.Context(), permitsOf("b.gov"))
			wantCode(t, err, codes.Unavailable, "deadline")
			return
		}
	}
	t.Error("no partial answer came")
}

func TestAFailureInAnyRoundLeavesAnExactAnswer(t *testing.T) {
	for _, round := range rounds {
		t.Run(round, func(t *testing.T) {
			r := threeDomains(t, patient)
			exact := r.exactAnswers()
			r.droplets[2].before(round, func(context.Context) error { return status.Error(codes.Internal, "out of order") })
			response := r.search(permitsOf("abc"))
			wantExact(t, response, exact["ab"], "c.gov")
			if reason := response.GetCoverage().GetMissing()[0].GetReason(); reason != "droplet d2 failed: out of order" || !response.GetFinal() {
				t.Errorf("got the reason %q in %v", reason, response)
			}

			// With a second copy of that shard, the failure costs nothing.
			c := permits("c.gov", 15)
			r.publish("c.gov", r.shard(c[:7], 2, 1), r.shard(c[7:], 2, 0))
			for range 8 {
				r.statistics = newStatisticsCache()
				wantExact(t, r.search(permitsOf("abc")), exact["abc"], "")
			}
		})
	}
}

func TestALostShardCostsOnlyItsDomain(t *testing.T) {
	r := threeDomains(t, patient)
	exact := r.exactAnswers()
	domain, _ := r.catalog.Snapshot().Domain("c.gov")
	_, err := r.droplets[0].store.Delete(t.Context(), &clusterpb.DeleteRequest{Id: domain.GetGeneration().GetShards()[0].GetId(), Revision: &clusterpb.Revision{Epoch: 2}})
	r.check(err)
	wantExact(t, r.search(permitsOf("abc")), exact["ab"], "c.gov")
	r.check(r.ready(t.Context()))

	strict := permitsOf("abc")
	strict.Strict = true
	_, err = r.Search(t.Context(), strict)
	wantCode(t, err, codes.Unavailable, "c.gov (droplet d0 cannot search shard")

	r.droplets[1].stop()
	_, err = r.Search(t.Context(), permitsOf("b.gov"))
	wantCode(t, err, codes.Unavailable, "b.gov (droplet d1 is unreachable)")
	if err := r.ready(t.Context()); err == nil {
		t.Error("ready while a droplet that should be up is not")
	}
}

func TestPagingOutlastsANewGeneration(t *testing.T) {
	r := threeDomains(t, patient)
	old, _ := r.catalog.Snapshot().Domain("b.gov")
	second := permitsOf("abc")
	second.PageToken = r.search(permitsOf("abc")).GetNextPageToken()
	want := r.search(second)

	r.publish("b.gov", r.shard(permits("b.gov", 30), 1))
	if got := r.search(second); !proto.Equal(got, want) {
		t.Errorf("while the old shard lasts: got %v\nwant %v", got, want)
	}
	_, err := r.droplets[1].store.Delete(t.Context(), &clusterpb.DeleteRequest{Id: old.GetGeneration().GetShards()[0].GetId(), Revision: &clusterpb.Revision{Epoch: 2}})
	r.check(err)
	if got := r.search(second); !got.GetIndexChanged() || got.GetTotal() != 8+30+15 || len(got.GetHits()) != 10 || missing(got) != "" {
		t.Errorf("once it is gone: got %v", got)
	}
}

func TestBadRequests(t *testing.T) {
	r := threeDomains(t, Limits{Deadline: patient.Deadline, PagingDepth: 15})
	token := r.search(permitsOf("abc")).GetNextPageToken()
	for mention, request := range map[string]*musterv1.SearchRequest{
		"agency is missing":       {Query: "permit"},
		"limit is 2000":           {Agency: "abc", Query: strings.Repeat("é", 2001)},
		"limit is 256":            {Agency: "abc", Query: strings.Repeat("x ", 257)},
		"page_size is 101":        {Agency: "abc", PageSize: 101},
		"page_size is -1":         {Agency: "abc", PageSize: -1},
		"offset is 15":            {Agency: "abc", Offset: 15},
		"sort is 9":               {Agency: "abc", Sort: 9},
		"is not a host":           {Agency: "abc", Site: []string{"a b"}},
		"updated_since is":        {Agency: "abc", UpdatedSince: "June"},
		"created_until is before": {Agency: "abc", CreatedSince: "2030-02-01", CreatedUntil: "2030-01-31"},
		"have 257 values":         {Agency: "abc", Tags: make([]string, 257)},
		"match is 9":              {Agency: "abc", Match: 9},
		"page_token is not":       {Agency: "abc", Query: "permit", PageToken: "???"},
		"page_token is from":      {Agency: "ab", Query: "permit", PageToken: token},
	} {
		_, err := r.Search(t.Context(), request)
		wantCode(t, err, codes.InvalidArgument, mention)
	}
	_, err := r.Search(t.Context(), permitsOf("nasa\xff"))
	wantCode(t, err, codes.NotFound, "nasa")

	last := r.search(&musterv1.SearchRequest{Agency: "abc", Query: "permit", PageToken: token})
	if len(last.GetHits()) != 5 || last.GetNextPageToken() != "" || last.GetTotal() != 35 {
		t.Errorf("at the paging limit: got %v", last)
	}
}

func TestAnyTextIsAQuery(t *testing.T) {
	r := threeDomains(t, patient)
	r.agency("new")
	if got := r.search(permitsOf("new")); got.GetTotal() != 0 || !got.GetCoverage().GetComplete() {
		t.Errorf("an agency with no pages: got %v", got)
	}
	for text, want := range map[string]uint32{
		"": 0, "   ": 0, `""`: 0, "*": 0, "-1040": 0, "🔥": 0, "\x00\xff": 0, "'; DROP TABLE page; --": 0, `" + "`: 0,
		"permit.": 35, "permit 🔥": 35, `"permit`: 35, "permit AND NOT (": 35, "body:permit": 35, "NEAR(permit, 2)": 35, "^permit\xff": 35,
		strings.Repeat("permit ", 256): 35, `"` + strings.Repeat("more words ", 128) + `"`: 0,
	} {
		if got := r.search(&musterv1.SearchRequest{Agency: "abc", Query: text}); got.GetTotal() != want || !got.GetFinal() || missing(got) != "" {
			t.Errorf("%.40q: got %v, want a total of %d", text, got, want)
		}
	}
}
