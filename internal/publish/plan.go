package publish

import (
	"cmp"
	"slices"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// A piece is a source of pages for the next generation.
type piece struct {
	// shard is nil for the pages that only the batch has.
	shard *musterv1.Shard
	// size is in bytes of text.
	size uint64
	// dirty pieces must be written whatever the plan.
	dirty bool
}

// plan groups the pieces that are to be written together. A clean piece that is alone stays as it is.
//
// Going from small to large, a piece joins those before it if they fit in one shard and it is cheap
// to rewrite: it must be anyway, it is tiny, or it is at most twice their size. So a domain that grows
// a little at a time has few part-filled shards, and rewrites each page a logarithmic number of times.
func plan(pieces []piece, shardSize uint64) [][]piece {
	pieces = slices.SortedStableFunc(slices.Values(pieces), func(a, b piece) int { return cmp.Compare(a.size, b.size) })
	var groups [][]piece
	var size uint64
	for _, p := range pieces {
		cheap := p.dirty || p.size <= shardSize/64 || p.size <= 2*size
		if len(groups) == 0 || !cheap || size+p.size > shardSize || len(groups[len(groups)-1]) == maxMerged {
			groups, size = append(groups, nil), 0
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], p)
		size += p.size
	}
	return groups
}

// maxMerged bounds the files that are open at once.
const maxMerged = 16
