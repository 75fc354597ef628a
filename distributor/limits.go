package distributor

import (
	"cmp"
	"context"
	"time"
)

// Limits bound a search. A zero field takes its default.
type Limits struct {
	// QueryLength is the most characters in a query: 2,000.
	QueryLength int
	// QueryTerms is the most words in a query: 256.
	QueryTerms int
	// PagingDepth is how many hits can be reached by paging: 10,000.
	PagingDepth int
	// Deadline is how long a search may take: 2 s.
	Deadline time.Duration
	// Grace is how long a stream waits for a droplet before it answers without it: 250 ms.
	Grace time.Duration
	// InFlight is the most searches that are with the droplets at once: 256. Past half of that, facets and
	// spelling are left out, and past three quarters, snippets. While searches take over an eighth of the
	// deadline, it is lowered, to an eighth at least.
	InFlight int
}

func (l Limits) withDefaults() Limits {
	return Limits{
		QueryLength: cmp.Or(l.QueryLength, 2000),
		QueryTerms:  cmp.Or(l.QueryTerms, 256),
		PagingDepth: cmp.Or(l.PagingDepth, 10_000),
		Deadline:    cmp.Or(l.Deadline, 2*time.Second),
		Grace:       cmp.Or(l.Grace, 250*time.Millisecond),
		InFlight:    cmp.Or(l.InFlight, 256),
	}
}

// budget returns how long a search has. It ends before the caller's own deadline, so that a partial
// answer can still arrive.
func budget(ctx context.Context, limit time.Duration) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return min(limit, time.Until(deadline)*9/10)
	}
	return limit
}
