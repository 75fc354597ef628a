package rank

import (
	"fmt"
	"strings"

	"github.com/muster-search/muster/internal/clusterpb"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Explain takes a score apart. pairs has what each clause adds by standing with the one before.
func (s *Scorer) Explain(matches []Match, pairs []float64, page *Page, domainWeight float64) *musterv1.Explanation {
	e := &musterv1.Explanation{Factors: []*musterv1.Reason{
		{Description: "links to the page", Value: page.linksFactor()},
		{Description: "depth of its URL", Value: page.depthFactor()},
		{Description: "file type", Value: page.typeFactor()},
		{Description: "age", Value: page.ageFactor(s.now)},
		{Description: "weight of its domain", Value: domainWeight},
	}}
	add := func(description string, value float64) {
		if value > 0 {
			e.Parts = append(e.Parts, &musterv1.Reason{Description: description, Value: value})
		}
	}
	if len(matches) == 0 {
		add("passes the filters", s.Text(matches, page))
	}
	for i := range matches {
		add(s.describe(&matches[i]), matches[i].score)
	}
	for i := 1; i < len(matches); i++ {
		add(fmt.Sprintf("%s close to %s", s.name(&matches[i-1]), s.name(&matches[i])), pairs[i])
	}
	add("the title fits the query", s.title(matches, page))
	return e
}

func (s *Scorer) name(m *Match) string {
	term := s.query.GetTerms()[m.Term]
	if term.GetKind() == clusterpb.TermKind_TERM_KIND_PREFIX {
		return `"` + term.GetText() + `*"`
	}
	return `"` + term.GetText() + `"`
}

func (s *Scorer) describe(m *Match) string {
	var counts []string
	for field := range Field(Fields) {
		if count := m.Frequency.In(field); count > 0 {
			counts = append(counts, fmt.Sprintf("%d in the %s", count, fields[field].name))
		}
	}
	form := ""
	if m.Frequency&exactForm == 0 {
		form = " in other forms"
	}
	return fmt.Sprintf("%s%s, of rarity %.2f: %s", s.name(m), form, m.rarity, strings.Join(counts, ", "))
}
