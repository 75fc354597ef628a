package shard

import (
	"context"
	"errors"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/rank"
)

// errNeedsRepeats stops a round that lacks the agency's repeated content hashes. It is no shard's fault.
var errNeedsRepeats = errors.New("the repeated contents are not cached")

// repeats tells which of a shard's pages have copies in an agency. The answer is cached by the
// agency's shards, so the hashes are seldom needed.
type repeats struct {
	id uint64
	// hashes returns those that the agency has more than once, in order.
	hashes func() ([]uint64, error)
}

// repeatsFor takes the hashes from the distributor, or from the shards if they are the whole agency.
func (s Set) repeatsFor(ctx context.Context, given *clusterpb.Repeats, ids []string) repeats {
	if given != nil {
		return repeats{given.GetId(), func() ([]uint64, error) {
			if given.GetContents() == nil {
				return nil, errNeedsRepeats
			}
			return given.GetContents().GetHashes(), nil
		}}
	}
	id := xxhash.New()
	for _, shard := range ids {
		_, _ = id.WriteString(shard)
	}
	var hashes []uint64
	known := false
	return repeats{id.Sum64(), func() ([]uint64, error) {
		if known {
			return hashes, nil
		}
		lists, err := s.contents(ctx, ids)
		hashes, known = rank.Repeated(lists...), err == nil
		return hashes, err
	}}
}

// contents returns each shard's content hashes, which must not be changed.
func (s Set) contents(ctx context.Context, ids []string) ([][]uint64, error) {
	lists := make([][]uint64, len(ids))
	for i, id := range ids {
		err := s.use(ctx, id, func(r *Reader) error {
			table, err := r.pageTable()
			lists[i] = table.contents
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return lists, nil
}

// in returns the shard's pages that have copies.
func (p repeats) in(r *Reader, table *pageTable) (pageSet, error) {
	return cached(r, cacheKey{kind: copiesKey, number: p.id}, func() (pageSet, error) {
		hashes, err := p.hashes()
		pages := pageSet(nil).reset(r.summary.GetPages())
		for page, content := range table.contents {
			if _, ok := slices.BinarySearch(hashes, content); ok {
				pages.add(uint32(page))
			}
		}
		return pages, err
	})
}
