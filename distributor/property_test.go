package distributor

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/testenv/shardtest"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// spelling is some text, with the words and the code that it stands for.
type spelling struct {
	text  string
	words []string
	code  string
}

var (
	plainWords = strings.Fields("tax taxes run running runs form forms vacuna vacunas casa casas casos park flood permit zinc")
	spellings  = func() []spelling {
		all := []spelling{{"W-2", []string{"w", "2"}, "w2"}, {"w2", []string{"w2"}, ""}, {"Cásas", []string{"casas"}, ""}, {"the", []string{"the"}, ""}}
		for _, word := range plainWords {
			all = append(all, spelling{text: word, words: []string{word}})
		}
		return all
	}()
)

// corpusMaker makes pages for Muster and the same for the oracle.
type corpusMaker struct {
	*rand.Rand
	// favourites gives each domain its own common words, which per-shard statistics would get wrong.
	favourites []int
}

func (m corpusMaker) text(mostWords int) (string, oracleField) {
	var text strings.Builder
	var field oracleField
	for range m.IntN(mostWords + 1) {
		s := spellings[m.favourites[m.IntN(1+m.IntN(len(spellings)))]]
		text.WriteString(s.text + []string{" ", " ", ", ", ".\n"}[m.IntN(4)])
		field.words = append(field.words, s.words...)
		if s.code != "" {
			field.codes = append(field.codes, s.code)
		}
	}
	return text.String(), field
}

func (m corpusMaker) domain(name string) (pages []*musterv1.Page, known []*oraclePage) {
	m.favourites = m.Perm(len(spellings))
	for i := range 1 + m.IntN(40) {
		page, truth := &musterv1.Page{Headings: []string{""}}, &oraclePage{}
		if i > 0 && m.IntN(4) == 0 {
			// A copy of the page before, for ties.
			page, *truth = proto.CloneOf(pages[i-1]), *known[i-1]
		} else {
			page.Language = []string{"en", "en", "es", "vi"}[m.IntN(4)]
			page.Title, truth.fields[0] = m.text([]int{3, 3, 3, 80}[m.IntN(4)])
			page.Headings[0], truth.fields[1] = m.text(3)
			page.Description, truth.fields[2] = m.text(5)
			page.Body, truth.fields[4] = m.text([]int{4, 20, 400}[m.IntN(3)])
		}
		folder := []string{"park", "parks2", "zinc"}[m.IntN(3)]
		page.Url = fmt.Sprintf("%s://%s/%s/p%d.html", []string{"http", "https"}[m.IntN(2)], name, folder, i)
		truth.url, truth.language, truth.fields[3] = page.Url, page.Language, oracleField{words: []string{folder, fmt.Sprint("p", i)}}
		pages, known = append(pages, page), append(known, truth)
	}
	return pages, known
}

// query returns a query's text and its clauses, which are all different.
func (m corpusMaker) query() (string, [][]oracleTerm) {
	var typed []string
	var clauses [][]oracleTerm
	for _, i := range m.Perm(len(plainWords))[:1+m.IntN(5)] {
		word, next := plainWords[i], plainWords[m.IntN(len(plainWords))]
		switch m.IntN(8) {
		case 0:
			typed, clauses = append(typed, `"`+word+" "+next+`"`), append(clauses, []oracleTerm{{phrase: []string{word, next}}})
		case 1:
			typed, clauses = append(typed, "the "+word+"q"), append(clauses, []oracleTerm{{word: word + "q"}})
		default:
			typed, clauses = append(typed, word), append(clauses, []oracleTerm{{word: word}})
		}
	}
	if m.IntN(5) == 0 {
		typed, clauses = append(typed, "w-2"), append(clauses, []oracleTerm{{word: "w2"}, {phrase: []string{"w", "2"}}})
	}
	return strings.Join(typed, " "), clauses
}

// allPages follows the page tokens to the end, and returns the first answer with every hit.
func allPages(t *testing.T, request *musterv1.SearchRequest, search func(*musterv1.SearchRequest) *musterv1.SearchResponse) *musterv1.SearchResponse {
	t.Helper()
	request = proto.CloneOf(request)
	whole := search(request)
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

func TestShardingNeverChangesTheAnswer(t *testing.T) {
	// One droplet can cache nothing, and one very little.
	r := newRig(t, patient, 0, 1, 200<<10)
	compared := 0
	for seed := range uint64(16) {
		m := corpusMaker{Rand: rand.New(rand.NewPCG(seed, 0))}
		agency, droplets := fmt.Sprint("agency", seed), m.Perm(3)[:1+min(m.IntN(4), 2)]
		var scopes []*musterv1.Scope
		var pages []*musterv1.Page
		var known []*oraclePage
		outside := map[string]bool{}
		for d := range 1 + m.IntN(4) {
			scope := &musterv1.Scope{Domain: fmt.Sprintf("d%d.%s.gov", d, agency)}
			if seed%3 == 2 && m.IntN(2) == 0 {
				scope.Folder = "/park/"
			}
			domainPages, domainKnown := m.domain(scope.GetDomain())
			split := make([][]*musterv1.Page, 1+m.IntN(3))
			for _, page := range domainPages {
				i := m.IntN(len(split))
				split[i] = append(split[i], page)
				outside[page.GetUrl()] = !strings.Contains(page.GetUrl(), scope.GetDomain()+scope.GetFolder())
			}
			var shards []*musterv1.Shard
			for _, part := range slices.DeleteFunc(split, func(part []*musterv1.Page) bool { return part == nil }) {
				m.Shuffle(len(droplets), func(i, j int) { droplets[i], droplets[j] = droplets[j], droplets[i] })
				shards = append(shards, r.shard(part, droplets[:min(len(droplets), 1+m.IntN(2))]...))
			}
			r.publish(scope.GetDomain(), shards...)
			scopes, pages, known = append(scopes, scope), append(pages, domainPages...), append(known, domainKnown...)
		}
		r.agency(agency, scopes...)
		single := shardtest.Write(t, pages...)

		for range 15 {
			text, clauses := m.query()
			request := &musterv1.SearchRequest{Agency: agency, Query: text, Match: musterv1.Match(1 + m.IntN(3)), PageSize: int32(3 + m.IntN(40))}
			got := allPages(t, request, r.search)

			inScope := func(all bool) map[string]float64 {
				scores := oracleScores(known, clauses, all)
				maps.DeleteFunc(scores, func(url string, _ float64) bool { return outside[url] })
				return scores
			}
			few := request.GetMatch() == musterv1.Match_MATCH_AUTO && len(clauses) <= 3
			want, relaxed := inScope(few || request.GetMatch() == musterv1.Match_MATCH_ALL), false
			if few && len(want) == 0 {
				want = inScope(false)
				relaxed = len(want) > 0
			}
			if problem := disagreement(got, want); problem != "" || got.GetRelaxed() != relaxed {
				t.Fatalf("seed %d, %v: %s (relaxed: %v, want %v)", seed, request, problem, got.GetRelaxed(), relaxed)
			}
			compared += len(want)

			if seed%3 != 2 {
				request.PageSize = 100
				fromFile := allPages(t, request, func(request *musterv1.SearchRequest) *musterv1.SearchResponse {
					response, err := SearchFile(t.Context(), single.Path, request)
					r.check(err)
					return response
				})
				if !proto.Equal(got, fromFile) {
					t.Fatalf("seed %d, %v: the shards gave\n%v\nand one file\n%v", seed, request, got, fromFile)
				}
			}
		}
	}
	if compared < 3000 {
		t.Errorf("only %d hits were compared", compared)
	}
}

// disagreement allows the oracle's scores to differ in their last digits, as it sums in its own order.
func disagreement(got *musterv1.SearchResponse, want map[string]float64) string {
	hits := got.GetHits()
	if len(hits) != len(want) || int(got.GetTotal()) != len(want) || !got.GetCoverage().GetComplete() {
		return fmt.Sprintf("%d hits of %d with coverage %v, want %d", len(hits), got.GetTotal(), got.GetCoverage(), len(want))
	}
	for i, hit := range hits {
		if score, ok := want[hit.GetUrl()]; !ok || math.Abs(hit.GetScore()-score) > 1e-12*score {
			return fmt.Sprintf("%s scores %v, want %v", hit.GetUrl(), hit.GetScore(), score)
		}
		if i == 0 {
			continue
		}
		if last := hits[i-1]; last.GetScore() < hit.GetScore() || last.GetScore() == hit.GetScore() && last.GetUrl() >= hit.GetUrl() {
			return fmt.Sprintf("%s is out of order", hit.GetUrl())
		}
	}
	return ""
}
