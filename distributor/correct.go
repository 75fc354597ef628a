package distributor

import (
	"cmp"
	"context"
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/query"
	"github.com/muster-search/muster/internal/spelling"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	// A word is a suspect if it has at least shortestSuspect letters and is on at most fewPages.
	shortestSuspect, fewPages = 4, 5
	maxSuspects               = 4
	// longWord is the length from which an unknown word may be two slips away from the one meant.
	longWord = 7
	// commoner is how many times as many pages a word must be on, to be offered in place of one that some pages have.
	commoner = 8
)

// correct returns the query with its misspelt words corrected, or nil. It is sure if no page has one of
// those words in any form, and only then may the correction take the query's place.
func (q *question) correct(ctx context.Context, a *attempt, statistics *clusterpb.Statistics) (fix *wording, sure bool, _ error) {
	var suspects []*clusterpb.Suspect
	var terms []int
	rarestFirst := slices.SortedStableFunc(slices.Values(q.typed.Plain), func(a, b query.Word) int {
		return cmp.Compare(statistics.GetFormPages()[a.Term], statistics.GetFormPages()[b.Term])
	})
	for _, w := range rarestFirst {
		word := q.typed.Query.GetTerms()[w.Term].GetText()
		letters := utf8.RuneCountInString(word)
		if !q.spell || statistics.GetFormPages()[w.Term] > fewPages || letters < shortestSuspect || !spelling.Spellable(word) ||
			slices.Contains(terms, w.Term) || len(terms) == maxSuspects {
			continue
		}
		suspect := &clusterpb.Suspect{Word: word, Edits: 1}
		if letters >= longWord && statistics.GetTermPages()[w.Term] == 0 {
			suspect.Edits = 2
		}
		suspects, terms = append(suspects, suspect), append(terms, w.Term)
	}
	if len(suspects) == 0 {
		return nil, false, nil
	}
	neighbours, err := a.spell(ctx, suspects)
	if err != nil {
		return nil, false, err
	}
	words := map[int]string{}
	for i, term := range terms {
		least := uint64(1)
		if statistics.GetFormPages()[term] > 0 {
			least = commoner * statistics.GetTermPages()[term]
		}
		if word := spelling.Best(suspects[i].GetWord(), neighbours[i], least); word != "" {
			words[term], sure = word, sure || statistics.GetTermPages()[term] == 0
		}
	}
	if len(words) == 0 {
		return nil, false, nil
	}
	fix = q.word(q.typed.Replace(words))
	for _, word := range words {
		fix.corrected = append(fix.corrected, word)
	}
	return fix, sure, nil
}

// spell returns, for each suspect, the pages of every word that is near it.
func (a *attempt) spell(ctx context.Context, suspects []*clusterpb.Suspect) ([]map[string]uint64, error) {
	sums := make([]map[string]uint64, len(suspects))
	for i := range sums {
		sums[i] = map[string]uint64{}
	}
	return sums, round(ctx, a, a.plan.parts, func(ctx context.Context, client clusterpb.QueryServiceClient, p part) (*clusterpb.SpellResponse, error) {
		return client.Spell(ctx, &clusterpb.SpellRequest{Shards: p.shards(), Suspects: suspects})
	}, func(_ part, response *clusterpb.SpellResponse) error {
		if len(response.GetNeighbours()) != len(suspects) {
			return errMalformed
		}
		for i, neighbours := range response.GetNeighbours() {
			for word, pages := range neighbours.GetPages() {
				sums[i][word] += pages
			}
		}
		return nil
	})
}

// offer returns a correction that leads to a page with the corrected words, or nil. The dictionary also
// has the words of pages that are out of scope or taken down, and those must not be shown.
func (q *question) offer(ctx context.Context, a *attempt, fix *wording) (*musterv1.Correction, error) {
	strict := proto.CloneOf(fix.Query)
	for _, clause := range strict.GetClauses() {
		clause.Required = clause.Required || slices.Contains(fix.corrected, strict.GetTerms()[clause.GetTerms()[0]].GetText())
	}
	found, err := a.rank(ctx, func() *clusterpb.RankRequest {
		return &clusterpb.RankRequest{Query: strict, Filter: fix.Filter, All: fix.all, Limit: 1, Now: q.token.GetNow()}
	})
	if err != nil || found.counts.GetTotal() == 0 {
		return nil, err
	}
	return &musterv1.Correction{Query: fix.text}, nil
}
