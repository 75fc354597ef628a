package distributor

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// written is some text, with the words and the code that it stands for.
type written struct {
	text  string
	words []string
	code  string
}

var (
	plainWords = strings.Fields("tax taxes run running runs form forms vacuna vacunas casa casas casos park flood permit zinc")
	vocabulary = func() []written {
		all := []written{{"W-2", []string{"w", "2"}, "w2"}, {"w2", []string{"w2"}, ""}, {"Cásas", []string{"casas"}, ""}, {"the", []string{"the"}, ""}}
		for _, word := range plainWords {
			all = append(all, written{text: word, words: []string{word}})
		}
		return all
	}()
	synonymSets = []*musterv1.Synonyms{{Phrases: []string{"flood", "permit"}}, {Phrases: []string{"zinc", "park park"}}}
	synonymsOf  = map[string][]oracleTerm{"flood": {{word: "permit"}}, "permit": {{word: "flood"}}, "zinc": {{phrase: "park park"}}}
)

// corpusMaker makes pages and queries for Muster, and the same for the oracle.
type corpusMaker struct {
	*rand.Rand
	today time.Time
	pages []*musterv1.Page
	known []*oraclePage
	// favourites gives each domain its own common words, which per-shard statistics would get wrong.
	favourites []int
}

func oneOf[T any](m *corpusMaker, choices ...T) T { return choices[m.IntN(len(choices))] }

func (m *corpusMaker) text(mostWords int) (string, oracleField) {
	var text strings.Builder
	var field oracleField
	for range m.IntN(mostWords + 1) {
		w := vocabulary[m.favourites[m.IntN(1+m.IntN(len(vocabulary)))]]
		text.WriteString(w.text + oneOf(m, " ", " ", ", ", ".\n"))
		field.words = append(field.words, w.words...)
		if w.code != "" {
			field.codes = append(field.codes, w.code)
		}
	}
	return text.String(), field
}

// domain adds a domain's pages, and returns them.
func (m *corpusMaker) domain(name string, weight float64) []*musterv1.Page {
	first := len(m.pages)
	m.favourites = m.Perm(len(vocabulary))
	for i := range 1 + m.IntN(60) {
		page, truth := &musterv1.Page{Headings: []string{""}}, &oraclePage{age: -1}
		if len(m.pages) > 0 && m.IntN(3) == 0 {
			// A copy of a page of any domain, or a near one that ties with it.
			other := m.IntN(len(m.pages))
			page, *truth = proto.CloneOf(m.pages[other]), *m.known[other]
			page.Title += oneOf(m, "", "", "!")
		} else {
			page.Language = oneOf(m, "en", "en", "es", "vi")
			page.Title, truth.fields[0] = m.text(oneOf(m, 3, 3, 3, 80))
			page.Headings[0], truth.fields[1] = m.text(3)
			page.Description, truth.fields[2] = m.text(5)
			page.Body, truth.fields[4] = m.text(oneOf(m, 4, 20, 200))
		}
		if m.IntN(2) == 0 {
			truth.age, page.LinkBucket, page.MimeType = oneOf(m, 0., 20, 20, 3000), uint32(m.IntN(13)), oneOf(m, "", "", "application/pdf")
			page.Updated = timestamppb.New(m.today.AddDate(0, 0, -int(truth.age)))
		}
		folder, tag := oneOf(m, "park", "parks2", "zinc"), oneOf(m, "news", "form")
		page.Url, page.Tags = fmt.Sprintf("%s://%s/%s/p%d.html", oneOf(m, "http", "https"), name, folder, i), []string{strings.ToUpper(tag)}
		truth.url, truth.language, truth.fields[3] = page.Url, page.Language, oracleField{words: []string{folder, fmt.Sprint("p", i)}}
		truth.links, truth.depth, truth.pdf, truth.weight = float64(page.LinkBucket), 2, page.MimeType != "", weight
		if truth.content = ""; page.Body != "" {
			truth.content = page.Title + "\x00" + page.Body
		}
		truth.facets = []string{"domain " + name, "language " + page.Language, "tags " + tag, "file_type " + map[bool]string{true: "pdf", false: "html"}[truth.pdf]}
		for span, days := range map[string]float64{"last_week": 7, "last_month": 30, "last_year": 365} {
			if 0 <= truth.age && truth.age <= days {
				truth.facets = append(truth.facets, "updated "+span)
			}
		}
		m.pages, m.known = append(m.pages, page), append(m.known, truth)
	}
	return m.pages[first:]
}

// query returns a query's text and its clauses, which are all different.
func (m *corpusMaker) query(synonyms map[string][]oracleTerm) (string, oracleQuery) {
	var typed []string
	var q oracleQuery
	order := m.Perm(len(plainWords))
	for n, i := range order[:1+m.IntN(4)] {
		word, other := plainWords[i], plainWords[order[len(order)-1-n]]
		text, clause := word, oracleClause{terms: []oracleTerm{{word: word}}, synonyms: synonyms[word]}
		switch q.words++; m.IntN(14) {
		case 0:
			text, clause = `"`+word+" "+other+`"`, oracleClause{terms: []oracleTerm{{phrase: word + " " + other}}, required: true}
			q.words++
		case 1:
			text, clause = word+"q", oracleClause{terms: []oracleTerm{{word: word + "q"}}}
		case 2:
			text, clause.skipped = "the "+word, 1
			q.words++
		case 3:
			text, clause = word+"*", oracleClause{terms: []oracleTerm{{prefix: word}}}
		case 4:
			text, clause = "intitle:"+word, oracleClause{terms: []oracleTerm{{word: word, titleOnly: true}}, required: true}
		case 5:
			text += " OR " + other
			clause.terms, clause.synonyms = append(clause.terms, oracleTerm{word: other}), slices.Concat(clause.synonyms, synonyms[other])
		case 6:
			text, q.excluded = word+" -"+other, append(q.excluded, oracleTerm{word: other})
		}
		typed, q.clauses = append(typed, text), append(q.clauses, clause)
	}
	if m.IntN(5) == 0 {
		typed, q.words = append(typed, "w-2"), q.words+2
		q.clauses = append(q.clauses, oracleClause{terms: []oracleTerm{{word: "w2"}, {phrase: "w 2"}}})
	}
	return strings.Join(typed, " "), q
}

// narrow may add a filter to the request, and returns what passes it.
func (m *corpusMaker) narrow(request *musterv1.SearchRequest, domain string) func(*oraclePage) bool {
	has := func(facet string) func(*oraclePage) bool {
		return func(p *oraclePage) bool { return slices.Contains(p.facets, facet) }
	}
	switch m.IntN(16) {
	case 0:
		request.Query += " filetype:PDF"
		return has("file_type pdf")
	case 1:
		request.Query += " -site:" + domain + "/park"
		return func(p *oraclePage) bool { return !strings.Contains(p.url, domain+"/park/") }
	case 2:
		request.Site = []string{domain}
		return has("domain " + domain)
	case 3:
		request.Tags = []string{"News"}
		return has("tags news")
	case 4:
		request.Language = []string{"es"}
		return has("language es")
	case 5:
		request.UpdatedSince = m.today.AddDate(0, 0, -20).Format(time.DateOnly)
		return has("updated last_month")
	}
	return func(*oraclePage) bool { return true }
}
