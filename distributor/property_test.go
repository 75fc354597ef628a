package distributor

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/testenv/shardtest"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// allPages follows the page tokens to the end, and returns the first answer with every hit.
func allPages(t *testing.T, request *musterv1.SearchRequest, search func(*musterv1.SearchRequest) *musterv1.SearchResponse) *musterv1.SearchResponse {
	t.Helper()
	request = proto.CloneOf(request)
	whole := proto.CloneOf(search(request))
	for request.PageToken = whole.GetNextPageToken(); request.GetPageToken() != ""; {
		next := search(request)
		if next.GetTotal() != whole.GetTotal() || next.GetIndexChanged() || len(next.GetHits()) == 0 {
			t.Fatalf("after %d hits of %d came %v", len(whole.GetHits()), whole.GetTotal(), next)
		}
		whole.Hits, request.PageToken = append(whole.Hits, next.GetHits()...), next.GetNextPageToken()
	}
	whole.NextPageToken = ""
	return whole
}

// randomAgency is an agency split and placed at random. One with controls also has folders and takedowns.
type randomAgency struct {
	*corpusMaker
	id      string
	domains []string
	hidden  map[string]bool
}

func (r *rig) randomAgency(seed uint64, controlled bool) randomAgency {
	m := &corpusMaker{Rand: rand.New(rand.NewPCG(seed, 0)), today: r.now().Truncate(24 * time.Hour)}
	a := randomAgency{corpusMaker: m, id: fmt.Sprint("agency", seed), hidden: map[string]bool{}}
	droplets, controls := m.Perm(3)[:1+min(m.IntN(4), 2)], &musterv1.Controls{}
	var scopes []*musterv1.Scope
	for d := range 1 + m.IntN(4) {
		name, weight := fmt.Sprintf("d%d.%s.gov", d, a.id), 1.0
		scope := &musterv1.Scope{Domain: name}
		if controlled {
			scope.Folder, weight = oneOf(m, "", "", "/park/"), oneOf(m, 1, 0.5, 3)
			controls.Weights, controls.Synonyms = append(controls.Weights, &musterv1.DomainWeight{Domain: name, Weight: weight}), synonymSets
		}
		var takedowns []*musterv1.Takedown
		folderDown := controlled && m.IntN(3) == 0
		if folderDown {
			takedowns = append(takedowns, &musterv1.Takedown{Path: "/zinc/", Folder: true})
		}
		split := make([][]*musterv1.Page, 1+m.IntN(3))
		for _, page := range m.domain(name, weight) {
			i := m.IntN(len(split))
			split[i] = append(split[i], page)
			_, path, _ := strings.Cut(page.GetUrl(), name)
			a.hidden[page.GetUrl()] = !strings.HasPrefix(path, scope.GetFolder()) || folderDown && strings.HasPrefix(path, "/zinc/")
			if controlled && m.IntN(10) == 0 {
				takedowns, a.hidden[page.GetUrl()] = append(takedowns, &musterv1.Takedown{Path: path}), true
			}
		}
		var shards []*musterv1.Shard
		for _, part := range slices.DeleteFunc(split, func(part []*musterv1.Page) bool { return part == nil }) {
			m.Shuffle(len(droplets), func(i, j int) { droplets[i], droplets[j] = droplets[j], droplets[i] })
			shards = append(shards, r.shard(part, droplets[:min(len(droplets), 1+m.IntN(2))]...))
		}
		r.publish(name, shards...)
		r.takeDown(name, takedowns...)
		scopes, a.domains = append(scopes, scope), append(a.domains, name)
	}
	r.agency(a.id, scopes...)
	r.control(a.id, controls)
	return a
}

func (a randomAgency) request(text string) *musterv1.SearchRequest {
	return &musterv1.SearchRequest{
		Agency: a.id, Query: text, Match: musterv1.Match(1 + a.IntN(3)), PageSize: int32(3 + a.IntN(60)), NoCache: a.IntN(2) == 0,
		Sort: oneOf(a.corpusMaker, 0, 0, musterv1.Sort_SORT_DATE), Facets: a.IntN(2) == 0, Explain: a.IntN(4) == 0,
	}
}

func TestShardingNeverChangesTheAnswer(t *testing.T) {
	t.Parallel()
	// One droplet can cache nothing, and one very little.
	r := newRig(t, patient, 0, 1, 200<<10)
	compared := 0
	for seed := range uint64(14) {
		var synonyms map[string][]oracleTerm
		if seed%2 == 1 {
			synonyms = synonymsOf
		}
		a := r.randomAgency(seed, synonyms != nil)
		oracle := newOracle(a.known)
		for range 25 {
			text, q := a.query(synonyms)
			request := a.request(text)
			request.Verbatim, q.byDate = true, request.GetSort() == musterv1.Sort_SORT_DATE
			narrowed := a.narrow(request, a.domains[0])
			passes := func(p *oraclePage) bool { return !a.hidden[p.url] && narrowed(p) }
			for i := range q.clauses {
				q.clauses[i].required = q.clauses[i].required && request.GetMatch() != musterv1.Match_MATCH_ANY
			}
			few := request.GetMatch() == musterv1.Match_MATCH_AUTO && len(q.clauses) <= 3
			want, relaxed := oracle.search(q, few || request.GetMatch() == musterv1.Match_MATCH_ALL, passes), false
			if few && len(want) == 0 {
				want = oracle.search(q, false, passes)
				relaxed = len(want) > 0
			}
			got := allPages(t, request, r.search)
			if problem := disagreement(request, got, want); problem != "" || got.GetRelaxed() != relaxed {
				t.Fatalf("seed %d, %v: %s (relaxed: %v, want %v)", seed, request, problem, got.GetRelaxed(), relaxed)
			}
			compared += len(want)
		}
	}
	if compared < 3000 {
		t.Errorf("only %d hits were compared", compared)
	}
}

// disagreement allows the oracle's scores to differ in their last digits, as it sums in its own order.
func disagreement(request *musterv1.SearchRequest, got *musterv1.SearchResponse, want []oracleHit) string {
	hits := got.GetHits()
	if len(hits) != len(want) || int(got.GetTotal()) != len(want) || !got.GetCoverage().GetComplete() {
		return fmt.Sprintf("%d hits of %d with coverage %v, want %d", len(hits), got.GetTotal(), got.GetCoverage(), len(want))
	}
	differ := func(a, b float64) bool { return math.Abs(a-b) > 1e-12*b }
	gotFacets, wantFacets := map[string]uint32{}, map[string]uint32{}
	for i, hit := range hits {
		// Where scores differ only in those digits, Muster's own decide the order.
		j := slices.IndexFunc(want, func(h oracleHit) bool { return h.url == hit.GetUrl() })
		tied := i > 0 && hits[i-1].GetScore() == hit.GetScore() && (request.GetSort() == 0 || want[i-1].age == want[i].age)
		if j < 0 || differ(hit.GetScore(), want[j].score) || differ(hit.GetScore(), want[i].score) || tied && hits[i-1].GetUrl() >= hit.GetUrl() {
			return fmt.Sprintf("hit %d is %s with %v, want %s with %v", i, hit.GetUrl(), hit.GetScore(), want[i].url, want[i].score)
		}
		var explained float64
		for _, part := range hit.GetExplanation().GetParts() {
			explained += part.GetValue()
		}
		for _, factor := range hit.GetExplanation().GetFactors() {
			explained *= factor.GetValue()
		}
		if request.GetExplain() && differ(explained, hit.GetScore()) {
			return fmt.Sprintf("the explanation of %v comes to %v", hit, explained)
		}
		for _, facet := range want[i].facets {
			wantFacets[facet]++
		}
	}
	for _, facet := range got.GetFacets() {
		for _, value := range facet.GetValues() {
			gotFacets[facet.GetName()+" "+value.GetValue()] = value.GetCount()
		}
	}
	if request.GetFacets() && !maps.Equal(gotFacets, wantFacets) {
		return fmt.Sprintf("the facets are %v, want %v", gotFacets, wantFacets)
	}
	return ""
}

// Here all of an answer is compared, bit for bit: snippets, corrections and suggestions too.
func TestShardsAnswerAsOneFileDoes(t *testing.T) {
	t.Parallel()
	r := newRig(t, patient, 0, 1, 200<<10)
	corrected, suggested := 0, 0
	for seed := range uint64(8) {
		a := r.randomAgency(100+seed, false)
		file, err := OpenFile(shardtest.Write(t, a.pages...).Path)
		r.check(err)
		defer file.Close()
		file.now = r.now
		for range 20 {
			text, _ := a.query(nil)
			word := oneOf(a.corpusMaker, plainWords...)
			at := a.IntN(len(word))
			request := a.request(cmp.Or(oneOf(a.corpusMaker, text, ""), word[:at]+"s"+word[at:]))
			a.narrow(request, a.domains[0])
			got := allPages(t, request, r.search)
			request.PageSize = 100
			want := allPages(t, request, func(request *musterv1.SearchRequest) *musterv1.SearchResponse {
				response, err := file.Search(t.Context(), request)
				r.check(err)
				return response
			})
			if !proto.Equal(got, want) {
				t.Fatalf("seed %d, %v: the shards gave\n%v\nand one file\n%v", seed, request, got, want)
			}
			if got.GetCorrection() != nil {
				corrected++
			}

			typing := &musterv1.SuggestRequest{Agency: a.id, Query: (word + " r")[:2+at], Limit: int32(1 + a.IntN(20))}
			fromShards, err := r.Suggest(t.Context(), typing)
			r.check(err)
			if fromFile, err := file.Suggest(t.Context(), typing); err != nil || !proto.Equal(fromShards, fromFile) {
				t.Fatalf("seed %d, %v: the shards gave %v, and one file %v, %v", seed, typing, fromShards, fromFile, err)
			}
			suggested += len(fromShards.GetSuggestions())
		}
	}
	if corrected < 30 || suggested < 300 {
		t.Errorf("only %d corrections and %d suggestions were compared", corrected, suggested)
	}
}
