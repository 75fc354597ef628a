package distributor

import (
	"context"
	"fmt"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"
	"google.golang.org/protobuf/proto"
)

const (
	resultBytes = 24 << 20
	// mergeStep is how far apart the budgets of two requests may be, for them to share one search.
	mergeStep = 100 * time.Millisecond
)

// resultKey names all that decides a result, so an entry is never stale.
type resultKey struct {
	// question is the text and settings of a search, or what was typed for suggestions.
	question               string
	index, rules, synonyms uint64
}

func (q *question) key(x *index) resultKey {
	// A filter has only valid text, and so always encodes.
	text, _ := proto.MarshalOptions{Deterministic: true}.Marshal(q.filter)
	text = fmt.Appendf(text, "\x00%d %d %d %d %d %t %t %t %s", len(text), q.start, q.end(), q.token.GetNow(), q.token.GetSearch(), q.facets, q.spell, q.request.GetExplain(), q.typed.text)
	return resultKey{string(text), x.hash, x.rulesHash, q.rules.synonyms}
}

// results keeps whole answers, and has identical requests share one search.
type results struct {
	cache   *otter.Cache[resultKey, *result]
	flights singleflight.Group
}

func newResults() *results {
	return &results{cache: otter.Must(&otter.Options[resultKey, *result]{MaximumWeight: resultBytes, Executor: runNow, Weigher: weigh})}
}

// weigh estimates an entry's memory. A message takes about three times its encoded size.
func weigh(key resultKey, r *result) uint32 {
	bytes := 500 + len(key.question) + 100*len(r.suggestions)
	for _, hit := range r.hits {
		bytes += 400 + 3*proto.Size(hit)
	}
	for _, facet := range r.facets {
		bytes += 100*len(facet.GetValues()) + proto.Size(facet)
	}
	return uint32(bytes)
}

// get returns a result over an index, if it has one.
func (rs *results) get(key resultKey, x *index) *result {
	kept, ok := rs.cache.GetIfPresent(key)
	if !ok {
		return nil
	}
	r := *kept
	r.covered = x
	return &r
}

func (rs *results) put(key resultKey, r *result) {
	if r != nil && len(r.missing) == 0 && len(r.shed) == 0 {
		kept := *r
		kept.covered = nil // An old index is not to stay in memory for this.
		rs.cache.Set(key, &kept)
	}
}

// share runs a search, or waits for the same one that is running. It goes on if its caller leaves, for the others.
func (rs *results) share(ctx context.Context, key resultKey, strict bool, budget time.Duration, run func(context.Context, time.Duration) (*result, error)) (*result, error) {
	if budget < 2*mergeStep {
		return run(ctx, budget)
	}
	budget = budget.Truncate(mergeStep)
	shared, err, _ := rs.flights.Do(fmt.Sprint(key, strict, budget), func() (any, error) { return run(context.WithoutCancel(ctx), budget) })
	if err != nil {
		return nil, err
	}
	return shared.(*result), nil
}
