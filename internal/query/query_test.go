package query_test

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/query"
)

// spell writes clauses with spaces between, a clause's terms with bars, and phrases in brackets.
func spell(q *clusterpb.Query) string {
	var clauses []string
	for _, clause := range q.GetClauses() {
		var terms []string
		for _, i := range clause.GetTerms() {
			text := q.GetTerms()[i].GetText()
			if q.GetTerms()[i].GetKind() == clusterpb.TermKind_TERM_KIND_PHRASE {
				text = "[" + text + "]"
			}
			terms = append(terms, text)
		}
		clauses = append(clauses, strings.Join(terms, "|"))
	}
	return strings.Join(clauses, " ")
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
	} {
		parsed := query.Parse(c.text)
		if got := spell(parsed.Query); got != c.want || parsed.Words != c.words {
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
				t.Fatalf("an empty clause in %q", spell(q))
			}
		}
	})
}
