package shard

import (
	"cmp"
	"context"
	"slices"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/rank"
)

// ranker counts and scores the matches of one query in a call's shards.
//
// It makes two passes. The first gives each match the part of its score that needs no positions, and
// a bound on the whole. The second reads positions, for the pages with the best bounds first, until no
// other can be a hit.
type ranker struct {
	matcher
	set     Set
	scorer  *rank.Scorer
	repeats repeats

	shards     []searched
	counts     []*clusterpb.Counts
	floor      floor
	candidates []candidate
	// copies has every match that has copies, where facets are wanted.
	copies []candidate
	trimAt int

	// found is how the page in hand meets each clause, and pairs what each adds by standing with the one before.
	found  []rank.Match
	pairs  []float64
	places [2]rank.Places
}

// searched is a shard that has matches.
type searched struct {
	id      string
	table   *pageTable
	facets  *facetTable
	cursors []cursor
	weight  float64
	// counting is the scratch for counting its facets.
	counting []uint32
}

func (s Set) newRanker(request *clusterpb.RankRequest, terms []term, statistics *clusterpb.Statistics, repeats repeats) *ranker {
	clauses := len(request.GetQuery().GetClauses())
	return &ranker{
		matcher: newMatcher(request, terms), set: s, repeats: repeats, floor: floor{limit: int(request.GetLimit())},
		scorer: rank.NewScorer(request.GetQuery(), statistics, rank.Moment(request.GetNow())),
		counts: []*clusterpb.Counts{{}}, found: make([]rank.Match, clauses), pairs: make([]float64, clauses),
	}
}

// search makes the first pass over a shard. counts has its number of pages for each term.
func (k *ranker) search(ctx context.Context, r *Reader, scope *clusterpb.ShardScope, counts []uint64) (err error) {
	s := searched{id: scope.GetShard(), weight: cmp.Or(scope.GetWeight(), 1)}
	if s.cursors, err = k.match(ctx, r, counts); s.cursors == nil {
		return err
	}
	if s.table, err = r.pageTable(); err != nil {
		return err
	}
	if err := r.confine(k.matches, scope); err != nil {
		return err
	}
	if err := r.filter(k.matches, s.table, k.request.GetFilter()); err != nil {
		return err
	}
	copied, err := k.repeats.in(r, s.table)
	if err != nil {
		return err
	}
	for page := range k.matches.all() {
		k.offer(&s, page, copied.has(page))
	}
	k.matches.drop(copied)
	k.counts[0].Total += uint32(k.matches.count())
	if k.request.GetFacets() {
		if s.facets, err = r.facetTable(); err != nil {
			return err
		}
		s.counting = make([]uint32, len(s.facets.Texts))
		k.counts = append(k.counts, &clusterpb.Counts{Facets: s.facets.count(k.matches.all(), s.table, rank.Moment(k.request.GetNow()), s.counting)})
	}
	k.shards = append(k.shards, s)
	return nil
}

// offer keeps a match if it may be a hit.
func (k *ranker) offer(s *searched, page uint32, copied bool) {
	c := candidate{shard: uint32(len(k.shards)), page: page}
	traits := &s.table.pages[page]
	if k.request.ByDate {
		c.date = traits.Updated
	}
	if copied {
		c.content = s.table.contents[page]
		k.counts[0].RepeatedContents = append(k.counts[0].RepeatedContents, c.content)
		if k.request.Facets {
			k.copies = append(k.copies, c)
			return
		}
	}
	if c.date < k.floor.date {
		return
	}
	k.meet(s, page)
	text := k.scorer.Text(k.found, traits)
	if (place{c.date, k.scorer.Ceiling(text) * s.weight}).behind(k.floor.place) {
		return
	}
	factor := k.scorer.Prior(traits) * s.weight
	most := k.bound(text, 1, traits)
	if c.score, c.exact = most*factor, most == text; c.behind(k.floor.place) {
		return
	}
	// Copies would raise the floor several times for one hit.
	if !copied {
		k.floor.raise(place{c.date, text * factor})
	}
	if k.candidates = append(k.candidates, c); len(k.candidates) > k.trimAt {
		k.trim()
		k.trimAt = 2*len(k.candidates) + 64
	}
}

// bound adds to a sum the most that the pairs from a clause on could. It is summed as the score is, from parts
// that are no smaller, so rounding cannot put it below.
func (k *ranker) bound(sum float64, from int, traits *rank.Page) float64 {
	closest := rank.Closest()
	for i := from; i < len(k.found); i++ {
		if k.found[i-1].Frequency != 0 && k.found[i].Frequency != 0 {
			sum += k.scorer.Pair(&k.found[i-1], &k.found[i], &closest, traits)
		}
	}
	return sum
}

func (k *ranker) trim() {
	k.candidates = slices.DeleteFunc(k.candidates, func(c candidate) bool { return c.behind(k.floor.place) })
}

// meet finds how a page meets each clause, moving the shard's cursors on to it.
func (k *ranker) meet(s *searched, page uint32) {
	for i, choices := range k.scorer.Choices {
		k.found[i] = rank.Match{}
		for _, choice := range choices {
			if c := &s.cursors[choice.Term]; c.seek(page) {
				k.scorer.Offer(&k.found[i], choice, c.frequencies[c.at], &s.table.pages[page], s.table.bodies[page])
			}
		}
	}
}

// score gives a candidate its whole score. Once it is sure to be behind the cut-off, it gets only a bound that is too.
func (k *ranker) score(ctx context.Context, c *candidate, cutOff place) error {
	return k.set.use(ctx, k.shards[c.shard].id, func(r *Reader) error { return k.scoreIn(r, c, cutOff) })
}

func (k *ranker) scoreIn(r *Reader, c *candidate, cutOff place) error {
	s := &k.shards[c.shard]
	for i := range s.cursors {
		s.cursors[i].at = 0
	}
	k.meet(s, c.page)
	traits := &s.table.pages[c.page]
	sum, factor := k.scorer.Text(k.found, traits), k.scorer.Prior(traits)*s.weight
	for i, located := 1, -1; i < len(k.found); i++ {
		first, second := &k.found[i-1], &k.found[i]
		if k.pairs[i] = 0; first.Frequency == 0 || second.Frequency == 0 {
			continue
		}
		// One term that meets both clauses, such as a code or a synonym, has them side by side.
		closeness := rank.Closest()
		if first.Term != second.Term && first.Frequency.Fields()&second.Frequency.Fields() != 0 {
			if c.score = k.bound(sum, i, traits) * factor; c.behind(cutOff) {
				return nil
			}
			if located == first.Term {
				k.places[0], k.places[1] = k.places[1], k.places[0]
			} else if err := k.locate(r, &k.places[0], s, first.Term, traits); err != nil {
				return err
			}
			if err := k.locate(r, &k.places[1], s, second.Term, traits); err != nil {
				return err
			}
			located = second.Term
			closeness = rank.Measure(&k.places[0], &k.places[1], int32(k.request.GetQuery().GetClauses()[i].GetSkipped()))
		}
		k.pairs[i] = k.scorer.Pair(first, second, &closeness, traits)
		sum += k.pairs[i]
	}
	c.score, c.exact = sum*factor, true
	return nil
}

// locate reads a term's positions on the page that its cursor is at.
func (k *ranker) locate(r *Reader, to *rank.Places, s *searched, term int, traits *rank.Page) error {
	to.Words = int32(k.terms[term].words)
	err := r.locate(&to.Starts, s.cursors[term].list, s.cursors[term].at)
	// Codes stand after a field's words, where nothing is their neighbour.
	for field, run := range &to.Starts {
		words, _ := slices.BinarySearch(run, int32(traits.Lengths[field]))
		to.Starts[field] = run[:words]
	}
	return err
}

// finish makes the second pass, and returns the candidates that may be hits.
func (k *ranker) finish(ctx context.Context) ([]candidate, error) {
	// Facets count a set of copies under the one that is shown, so each must be scored.
	for i := range k.copies {
		if err := k.score(ctx, &k.copies[i], place{}); err != nil {
			return nil, err
		}
	}
	k.candidates = append(k.candidates, k.copies...)
	k.trim()
	slices.SortFunc(k.candidates, compareCandidates)
	k.floor.best = k.floor.best[:0]
	counted := map[uint64]bool{}
	for i := range k.candidates {
		c := &k.candidates[i]
		if c.behind(k.floor.place) {
			break
		}
		if !c.exact {
			if err := k.score(ctx, c, k.floor.place); err != nil {
				return nil, err
			}
		}
		if !counted[c.content] {
			k.floor.raise(c.place)
		}
		if c.content != 0 {
			counted[c.content] = true
		}
	}
	k.trim()
	return contenders(k.candidates, k.floor.limit), nil
}
