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

// Set is open shards by id. Its methods are the rounds of a search, as QueryService defines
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
	if err = work(r); err == nil || errors.Is(err, ctx.Err()) {
		return err
	}
	// The work may have had to read another shard.
	if _, ok := errors.AsType[*Fault](err); ok {
		return err
	}
	return &Fault{id, err}
}

// Count sums the shards' statistics.
func (s Set) Count(ctx context.Context, request *clusterpb.CountRequest) (*clusterpb.CountResponse, error) {
	sum, _, err := s.count(ctx, request.GetShards(), newTerms(request.GetTerms()))
	if err != nil {
		return nil, err
	}
	lists, err := s.contents(ctx, request.GetContentsOf())
	response := &clusterpb.CountResponse{Statistics: sum}
	for _, hashes := range lists {
		response.Contents = append(response.Contents, &clusterpb.Contents{Hashes: hashes})
	}
	return response, err
}

// count also returns each shard's own pages per term, one shard after another.
func (s Set) count(ctx context.Context, ids []string, terms []term) (*clusterpb.Statistics, []uint64, error) {
	sum := rank.NewStatistics(len(terms))
	each, exact := make([]uint64, len(ids)*len(terms)), make([]uint64, len(terms))
	for i, id := range ids {
		err := s.use(ctx, id, func(r *Reader) (err error) {
			if !r.searched.Load() {
				r.searched.Store(true)
			}
			counts := each[i*len(terms):][:len(terms)]
			for t := 0; t < len(terms) && err == nil; t++ {
				if err = ctx.Err(); err == nil {
					counts[t], exact[t], err = r.count(&terms[t])
				}
			}
			rank.Add(sum, &clusterpb.Statistics{Pages: uint64(r.summary.GetPages()), FieldWords: r.summary.GetFieldWords(), TermPages: counts, FormPages: exact})
			return err
		})
		if err != nil {
			return nil, nil, err
		}
	}
	return sum, each, nil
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
	terms := newTerms(query.GetTerms())
	defer lend(terms)()
	hits, err := s.hits(ctx, request.GetKeys(), newHitMaker(terms, query.GetClauses(), request.GetNoSnippets()))
	return &clusterpb.FetchResponse{Hits: hits}, err
}

func (s Set) hits(ctx context.Context, keys []*clusterpb.Key, maker *hitMaker) ([]*musterv1.Hit, error) {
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
	unknown := func(terms []uint32) bool {
		return slices.ContainsFunc(terms, func(t uint32) bool { return int(t) >= len(query.GetTerms()) })
	}
	return !unknown(query.GetExcluded()) && !slices.ContainsFunc(query.GetClauses(), func(c *clusterpb.Clause) bool {
		return len(c.GetTerms()) == 0 || unknown(c.GetTerms()) || unknown(c.GetSynonyms())
	})
}
