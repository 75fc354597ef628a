package publish

import (
	"context"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// rewrite builds the groups that must be, and returns the next generation's shards. The released shards are
// those whose pages have joined the batch's own piece.
func (s *stage) rewrite(ctx context.Context, groups [][]piece, released []*musterv1.Shard) ([]*musterv1.Shard, error) {
	var size, uncommitted uint64
	for _, shard := range s.base.GetShards() {
		size += shard.GetBytes()
	}
	var shards []*musterv1.Shard
	for i, group := range groups {
		if len(group) == 1 && !group[0].dirty {
			shards = append(shards, group[0].shard)
			continue
		}
		if s.options.Interim != nil && uncommitted > max(size/4, s.config.ShardSize) {
			present := slices.Concat(shards, released)
			for _, p := range slices.Concat(groups[i:]...) {
				if p.shard != nil {
					present = append(present, p.shard)
				}
			}
			if err := s.commitInstalment(ctx, present); err != nil {
				return nil, err
			}
			uncommitted = 0
		}
		built, err := s.build(ctx, group)
		if err != nil {
			return nil, err
		}
		for _, shard := range built {
			uncommitted += shard.GetBytes()
		}
		if shards = append(shards, built...); slices.ContainsFunc(group, func(p piece) bool { return p.shard == nil }) {
			released = nil
		}
	}
	return sortedByID(shards), nil
}

// commitInstalment publishes what has been rewritten so far, so that the shards which it replaces can make room for the rest.
func (s *stage) commitInstalment(ctx context.Context, shards []*musterv1.Shard) error {
	if s.interim == nil {
		path, err := s.options.Interim()
		if err == nil {
			s.interim, err = s.storeGuestbook(ctx, path)
		}
		if err != nil {
			return err
		}
	}
	s.result.Generation = &musterv1.Generation{Number: s.base.GetNumber() + 1, Published: timestamppb.Now(), Shards: sortedByID(shards), Guestbook: s.interim}
	if err := s.commit(ctx); err != nil {
		return err
	}
	s.base = s.result.Generation
	return nil
}
