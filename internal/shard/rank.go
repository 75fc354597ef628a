package shard

import (
	"context"
	"errors"
	"slices"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/rank"
)

// Rank finds the best pages of the shards, and counts the matches.
func (s Set) Rank(ctx context.Context, request *clusterpb.RankRequest) (*clusterpb.RankResponse, error) {
	query, statistics := request.GetQuery(), request.GetStatistics()
	if !wellFormed(query) || request.GetLimit() == 0 || statistics != nil && !rank.Fits(statistics, len(query.GetTerms())) {
		return nil, ErrRequest
	}
	ids := make([]string, len(request.GetScopes()))
	for i, scope := range request.GetScopes() {
		ids[i] = scope.GetShard()
	}
	terms := newTerms(query.GetTerms())
	defer lend(terms)()
	own, counts, err := s.count(ctx, ids, terms)
	if err != nil {
		return nil, err
	}
	response := &clusterpb.RankResponse{}
	if statistics == nil {
		statistics, response.Statistics = own, own
	}
	k := s.newRanker(request, terms, statistics, s.repeatsFor(ctx, request.GetRepeats(), ids))
	for i, scope := range request.GetScopes() {
		err := s.use(ctx, ids[i], func(r *Reader) error { return k.search(ctx, r, scope, counts[i*len(terms):][:len(terms)]) })
		if errors.Is(err, errNeedsRepeats) {
			return &clusterpb.RankResponse{NeedsRepeats: true}, nil
		}
		if err != nil {
			return nil, err
		}
	}
	if response.Keys, err = s.keys(ctx, k); err != nil {
		return nil, err
	}
	if response.Counts, err = s.counts(ctx, k); err != nil || request.FetchFrom == nil {
		return response, err
	}
	shown := response.Keys[min(int(request.GetFetchFrom()), len(response.Keys)):]
	response.Keys = nil
	maker := newHitMaker(terms, query.GetClauses(), request.GetNoSnippets())
	for _, from := range k.shards {
		maker.lists[s[from.id]] = from.cursors
	}
	response.Hits, err = s.hits(ctx, shown, maker)
	return response, err
}

// keys returns the ranker's best pages, in the order of hits.
func (s Set) keys(ctx context.Context, k *ranker) ([]*clusterpb.Key, error) {
	candidates, err := k.finish(ctx)
	if err != nil {
		return nil, err
	}
	keys := make([]*clusterpb.Key, len(candidates))
	for i, c := range candidates {
		// A URL costs a read, and where there is no other droplet's page to meet, it only breaks ties.
		tied := i > 0 && candidates[i-1].place == c.place || i+1 < len(candidates) && candidates[i+1].place == c.place
		if keys[i], err = s.key(ctx, k, c, tied || k.request.GetRepeats() != nil); err != nil {
			return nil, err
		}
		if k.request.GetExplain() {
			if err := k.score(ctx, &c, place{}); err != nil {
				return nil, err
			}
			from := &k.shards[c.shard]
			keys[i].Explanation = k.scorer.Explain(k.found, k.pairs, &from.table.pages[c.page], from.weight)
		}
	}
	return rank.Best(keys, k.floor.limit), nil
}

func (s Set) key(ctx context.Context, k *ranker, c candidate, withURL bool) (*clusterpb.Key, error) {
	key := &clusterpb.Key{Score: c.score, Date: uint64(c.date), Content: c.content, Shard: k.shards[c.shard].id, Page: c.page}
	if !withURL {
		return key, nil
	}
	return key, s.use(ctx, key.GetShard(), func(r *Reader) (err error) {
		key.Url, err = r.url(c.page)
		return err
	})
}

// counts returns what a finished ranker counted. It leaves copies to the distributor, unless these
// shards are the whole agency.
func (s Set) counts(ctx context.Context, k *ranker) (*clusterpb.Counts, error) {
	slices.Sort(k.counts[0].RepeatedContents)
	open := &clusterpb.Counts{RepeatedContents: slices.Compact(k.counts[0].RepeatedContents)}
	k.counts[0].RepeatedContents = nil
	for _, c := range contenders(k.copies, len(k.copies)) {
		key, err := s.key(ctx, k, c, true)
		if err != nil {
			return nil, err
		}
		from := &k.shards[c.shard]
		facets := from.facets.count(slices.Values([]uint32{c.page}), from.table, rank.Moment(k.request.GetNow()), from.counting)
		open.Copies = append(open.Copies, &clusterpb.Copy{Key: key, Facets: facets})
	}
	if k.request.GetRepeats() == nil {
		return rank.Sum(append(k.counts, open)...), nil
	}
	sum := rank.Sum(k.counts...)
	sum.RepeatedContents, sum.Copies = open.GetRepeatedContents(), open.GetCopies()
	return sum, nil
}
