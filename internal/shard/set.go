package shard

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/rank"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// ErrRequest reports a call that no distributor would make.
var ErrRequest = errors.New("malformed request")

// Fault is a failure of one shard. The others of its Set are unharmed.
type Fault struct {
	Shard string
	Err   error
}

func (f *Fault) Error() string { return fmt.Sprintf("shard %.12s: %v", f.Shard, f.Err) }
func (f *Fault) Unwrap() error { return f.Err }

// Set is open shards by id. Its methods are the three rounds of a search, as QueryService defines
// them, except that a shard's failure is returned as a *Fault.
type Set map[string]*Reader

// use runs work on one shard. A panic there, as from a file that is sound in its checksums but not
// in its content, costs that shard and not the process.
func (s Set) use(ctx context.Context, id string, work func(*Reader) error) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	r, ok := s[id]
	if !ok {
		return &Fault{id, errors.New("not held here")}
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = &Fault{id, fmt.Errorf("search failed: %v", cause)}
		}
	}()
	if err = work(r); err != nil && !errors.Is(err, ctx.Err()) {
		return &Fault{id, err}
	}
	return err
}

// Count sums the shards' statistics.
func (s Set) Count(ctx context.Context, request *clusterpb.CountRequest) (*clusterpb.CountResponse, error) {
	sum, _, err := s.count(ctx, request.GetShards(), newTerms(request.GetTerms()))
	if err != nil {
		return nil, err
	}
	return &clusterpb.CountResponse{Statistics: sum}, nil
}

// count also returns each shard's own pages per term, one shard after another.
func (s Set) count(ctx context.Context, ids []string, terms []term) (*clusterpb.Statistics, []uint64, error) {
	sum := rank.NewStatistics(len(terms))
	each := make([]uint64, len(ids)*len(terms))
	for i, id := range ids {
		err := s.use(ctx, id, func(r *Reader) (err error) {
			counts := each[i*len(terms):][:len(terms)]
			for t := 0; t < len(terms) && err == nil; t++ {
				if err = ctx.Err(); err == nil {
					counts[t], err = r.count(&terms[t])
				}
			}
			rank.Add(sum, &clusterpb.Statistics{Pages: uint64(r.summary.GetPages()), FieldWords: r.summary.GetFieldWords(), TermPages: counts})
			return err
		})
		if err != nil {
			return nil, nil, err
		}
	}
	return sum, each, nil
}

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
	own, counts, err := s.count(ctx, ids, terms)
	if err != nil {
		return nil, err
	}
	if statistics == nil {
		statistics = own
	}
	k := &ranker{
		terms: terms, clauses: query.GetClauses(), all: request.GetAll(), scorer: rank.NewScorer(statistics),
		best: best{limit: int(request.GetLimit())}, cursors: make([]cursor, len(terms)),
	}
	for i, scope := range request.GetScopes() {
		err := s.use(ctx, ids[i], func(r *Reader) error {
			return k.search(ctx, r, uint32(i), counts[i*len(terms):][:len(terms)], scope.GetUrlPrefixes())
		})
		if err != nil {
			return nil, err
		}
	}
	keys, err := s.keys(ctx, ids, &k.best)
	if err != nil {
		return nil, err
	}
	if request.FetchFrom == nil {
		return &clusterpb.RankResponse{Keys: keys, Total: uint32(k.total)}, nil
	}
	hits, err := s.hits(ctx, keys[min(int(request.GetFetchFrom()), len(keys)):], terms, query.GetClauses())
	return &clusterpb.RankResponse{Hits: hits, Total: uint32(k.total)}, err
}

// keys reads the candidates' URLs, and puts them in the order of hits.
func (s Set) keys(ctx context.Context, ids []string, b *best) ([]*clusterpb.Key, error) {
	b.trim()
	keys := make([]*clusterpb.Key, len(b.candidates))
	for i, c := range b.candidates {
		keys[i] = &clusterpb.Key{Score: c.score, Shard: ids[c.shard], Page: c.page}
		err := s.use(ctx, ids[c.shard], func(r *Reader) (err error) {
			keys[i].Url, err = r.url(c.page)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(keys, rank.Compare)
	return keys[:min(len(keys), b.limit)], nil
}

// Fetch makes a hit of each key.
func (s Set) Fetch(ctx context.Context, request *clusterpb.FetchRequest) (*clusterpb.FetchResponse, error) {
	query := request.GetQuery()
	strays := slices.ContainsFunc(request.GetKeys(), func(key *clusterpb.Key) bool {
		r, ok := s[key.GetShard()]
		return ok && key.GetPage() >= r.summary.GetPages()
	})
	if strays || !wellFormed(query) {
		return nil, ErrRequest
	}
	hits, err := s.hits(ctx, request.GetKeys(), newTerms(query.GetTerms()), query.GetClauses())
	return &clusterpb.FetchResponse{Hits: hits}, err
}

func (s Set) hits(ctx context.Context, keys []*clusterpb.Key, terms []term, clauses []*clusterpb.Clause) ([]*musterv1.Hit, error) {
	maker := newHitMaker(terms, clauses)
	hits := make([]*musterv1.Hit, len(keys))
	for i, key := range keys {
		err := s.use(ctx, key.GetShard(), func(r *Reader) (err error) {
			hits[i], err = maker.hit(r, key)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return hits, nil
}

func wellFormed(query *clusterpb.Query) bool {
	for _, clause := range query.GetClauses() {
		for _, t := range clause.GetTerms() {
			if int(t) >= len(query.GetTerms()) {
				return false
			}
		}
	}
	return true
}
