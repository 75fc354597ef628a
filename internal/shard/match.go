package shard

import (
	"context"
	"slices"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/rank"
)

// ranker finds, counts and scores the matches of one query, in one shard after another.
type ranker struct {
	terms   []term
	clauses []*clusterpb.Clause
	all     bool
	scorer  *rank.Scorer
	best    best
	total   int

	// These belong to the shard in hand.
	cursors         []cursor
	matches, clause pageSet
}

// cursor walks a term's list. Its list is nil where the shard lacks the term.
type cursor struct {
	*list
	at int
}

// seek moves to the first page at or after the given one, and reports whether it is that page.
func (c *cursor) seek(page uint32) bool {
	if c.list == nil {
		return false
	}
	pages, at := c.pages, c.at
	// The next match is mostly a few steps on, but may be far in the list of a common word.
	for stop := min(at+8, len(pages)); at < stop && pages[at] < page; {
		at++
	}
	if at < len(pages) && pages[at] < page {
		step := 16
		for ; at+step < len(pages) && pages[at+step] < page; step *= 2 {
			at += step
		}
		ahead, _ := slices.BinarySearch(pages[at:min(at+step, len(pages))], page)
		at += ahead
	}
	c.at = at
	return at < len(pages) && pages[at] == page
}

// search adds a shard's matches. counts has its number of pages for each term.
func (k *ranker) search(ctx context.Context, r *Reader, shard uint32, counts []uint64, prefixes []string) error {
	found, err := k.match(ctx, r, counts)
	if err != nil || !found {
		return err
	}
	if err := r.narrow(k.matches, prefixes); err != nil {
		return err
	}
	k.total += k.matches.count()
	table, err := r.pageTable()
	if err != nil {
		return err
	}
	for page := range k.matches.all() {
		// Clauses are summed in the query's order, so a page's score is the same to the last bit in any shard.
		score := 0.0
		for _, clause := range k.clauses {
			most := 0.0
			for _, t := range clause.GetTerms() {
				if c := &k.cursors[t]; c.seek(page) {
					most = max(most, k.scorer.Score(int(t), c.frequencies[c.at], &table.lengths[page]))
				}
			}
			score += most
		}
		if score >= k.best.floor {
			k.best.offer(candidate{score, shard, page})
		}
	}
	return nil
}

// match sets the matches and the cursors, unless it reports that no page matches.
func (k *ranker) match(ctx context.Context, r *Reader, counts []uint64) (bool, error) {
	pagesOf := func(clause *clusterpb.Clause) (pages uint64) {
		for _, t := range clause.GetTerms() {
			pages += counts[t]
		}
		return pages
	}
	// Rarest first: when all must match, the long lists are often not needed.
	order := slices.Clone(k.clauses)
	slices.SortFunc(order, func(a, b *clusterpb.Clause) int { return int(pagesOf(a)) - int(pagesOf(b)) })
	if len(order) == 0 || pagesOf(order[len(order)-1]) == 0 {
		return false, nil
	}
	clear(k.cursors)
	k.matches = k.matches.reset(r.summary.GetPages())
	for i, clause := range order {
		into := k.matches
		if k.all && i > 0 {
			k.clause = k.clause.reset(r.summary.GetPages())
			into = k.clause
		}
		for _, t := range clause.GetTerms() {
			if counts[t] == 0 {
				continue
			}
			if err := ctx.Err(); err != nil {
				return false, err
			}
			l, err := r.list(&k.terms[t])
			if err != nil {
				return false, err
			}
			k.cursors[t].list = l
			into.add(l.pages)
		}
		if k.all {
			if k.matches.keep(into); k.matches.count() == 0 {
				return false, nil
			}
		}
	}
	return true, nil
}
