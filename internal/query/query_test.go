package query_test

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/query"
)

// spell writes clauses with spaces between, a clause's terms with bars, and phrases in brackets.
func spell(p query.Parsed) string {
	terms := func(numbers []uint32) (texts []string) {
		for _, i := range numbers {
			term := p.Query.GetTerms()[i]
			text := term.GetText()
			switch term.GetKind() {
			case clusterpb.TermKind_TERM_KIND_PHRASE:
				text = "[" + text + "]"
			case clusterpb.TermKind_TERM_KIND_PREFIX:
				text += "*"
			}
			texts = append(texts, map[bool]string{true: "title:"}[term.GetTitleOnly()]+text)
		}
		return texts
	}
	var parts []string
	for _, clause := range p.Query.GetClauses() {
		parts = append(parts, strings.Join(terms(clause.GetTerms()), "|"))
	}
	for _, text := range terms(p.Query.GetExcluded()) {
		parts = append(parts, "-"+text)
	}
	sign := map[bool]string{true: "-"}
	for _, filter := range p.Filter.GetSites() {
		for _, site := range filter.GetSites() {
			parts = append(parts, sign[filter.GetExcluded()]+"site:"+site.GetHost()+site.GetPath())
		}
	}
	for _, filter := range p.Filter.GetFacets() {
		parts = append(parts, sign[filter.GetExcluded()]+"type:"+strings.Join(filter.GetValues(), "|"))
	}
	return strings.Join(parts, " ")
}

func TestParse(t *testing.T) {
	for _, c := range []struct {
		text, want string
		words      int
	}{
		{"renew passport.", "renew passport", 2},
		{"How can I renew my passport?", "renew passport", 2},
		{"cómo renovar el pasaporte", "renovar pasaporte", 2},
		{"tax TAX tax", "tax", 1},
		{"to be", "to be", 2},
		{"vitamin a", "vitamin a", 2},
		{"Part A costs", "part a costs", 3},
		{"Portland OR", "portland or", 2},
		{"WHAT IS DIABETES", "diabetes", 1},
		{"“social security” office", "[social security] office", 2},
		{`social "security`, "social security", 2},
		{"I-9", "i9|[i 9]", 1},
		{"covid19", "covid19|[covid 19]", 1},
		{"covid 19", "covid|covid19 19|covid19", 2},
		{"10-10EZ", "1010ez|[10 10ez]|[10 10 ez]", 1},
		{"python 3.11", "python [3 11]", 2},
		{"申请护照", "[申 请] [请 护] [护 照]", 2},
		{"wildfire 🔥", "wildfire", 1},
		{`body:x NEAR(y) {z} ^w`, "body x near z w", 5},
		{` "" * - `, "", 0},
		{"flu OR influenza shot", "flu|influenza shot", 2},
		{"Immigra* im*", "immigra* im", 2},
		{`Intitle:fees intitle:"park hours"`, "title:fees title:[park hours]", 2},
		{`tax -draft -"old form"`, "tax -draft -[old form]", 1},
		{"-40", "40", 1},
		{"site:NIH.gov/news/ OR site:cancer.gov flu -site:x.nih.gov", "flu site:nih.gov/news site:cancer.gov -site:x.nih.gov", 1},
		{"filetype:.PDF budget -filetype:docx", "budget type:pdf -type:docx", 1},
		{"site: visit", "site visit", 2},
	} {
		parsed := query.Parse(c.text)
		if got := spell(parsed); got != c.want || parsed.Words != c.words {
			t.Errorf("%q: got %q of %d words, want %q of %d", c.text, got, parsed.Words, c.want, c.words)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`a "b c" 1-2.3 "`, "请W-2表 10 10 ez", "\xff\"\x00\"", "1.2-3-4 ¹:²"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		q := query.Parse(text).Query
		if _, err := proto.Marshal(q); err != nil {
			t.Fatal(err)
		}
		for _, term := range q.GetTerms() {
			if text := term.GetText(); strings.TrimSpace(text) == "" || strings.ContainsAny(text, "\"*\x00") {
				t.Fatalf("the term %q", text)
			}
		}
		for _, clause := range q.GetClauses() {
			if len(clause.GetTerms()) == 0 {
				t.Fatalf("an empty clause in %v", q)
			}
		}
	})
}
