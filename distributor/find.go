package distributor

import (
	"context"

	"github.com/muster-search/muster/internal/clusterpb"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// find is the work of a search. Only sums over all the droplets can say that nothing matches, so it is
// here that a query is corrected or relaxed. The first of these with a match is the answer: as typed,
// corrected, relaxed, and corrected and relaxed.
func (q *question) find(ctx context.Context, a *attempt) error {
	result := &a.result
	result.shed = q.shed
	best, err := a.rank(ctx, q.rankRequest(q.typed, q.typed.all))
	if err != nil {
		return err
	}
	fix, sure, err := q.correct(ctx, a, best.statistics)
	if err != nil {
		return err
	}
	try := func(w *wording, all bool) {
		if err != nil || best.counts.GetTotal() > 0 || !all && !w.relax {
			return
		}
		if best, err = a.rank(ctx, q.rankRequest(w, all && w.all)); err == nil && best.counts.GetTotal() > 0 {
			if result.relaxed = !all; w == fix {
				result.correction = &musterv1.Correction{Query: fix.text, Applied: true}
			}
		}
	}
	if sure && best.counts.GetTotal() == 0 {
		try(fix, true)
	} else if fix != nil {
		result.correction, err = q.offer(ctx, a, fix)
	}
	if try(q.typed, false); sure {
		try(fix, false)
	}
	if err != nil {
		return err
	}
	result.total, result.facets = best.counts.GetTotal(), publicFacets(best.counts.GetFacets())
	result.hits, err = a.fetch(ctx, best, q.start, q.bare)
	return err
}

func (q *question) rankRequest(w *wording, all bool) func() *clusterpb.RankRequest {
	return func() *clusterpb.RankRequest {
		return &clusterpb.RankRequest{
			Query: w.Query, Filter: w.Filter, All: all, Limit: uint32(q.end()), FetchFrom: new(uint32(q.start)), Now: q.token.GetNow(),
			ByDate: q.request.GetSort() == musterv1.Sort_SORT_DATE, Explain: q.request.GetExplain(), Facets: q.facets, NoSnippets: q.bare,
		}
	}
}
