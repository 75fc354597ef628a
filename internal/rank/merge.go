package rank

import (
	"cmp"
	"slices"
	"strings"

	"github.com/muster-search/muster/internal/clusterpb"
)

// Compare orders hits: the later date first where they are sorted by date, then the higher score, then by URL.
func Compare(a, b *clusterpb.Key) int {
	if order := cmp.Or(cmp.Compare(b.GetDate(), a.GetDate()), cmp.Compare(b.GetScore(), a.GetScore())); order != 0 {
		return order
	}
	return strings.Compare(a.GetUrl(), b.GetUrl())
}

// Best returns the first keys in the order of hits, at most limit, with only the first of any copies.
// It reuses the slice.
func Best(keys []*clusterpb.Key, limit int) []*clusterpb.Key {
	slices.SortFunc(keys, Compare)
	seen := map[uint64]bool{}
	keys = slices.DeleteFunc(keys, func(key *clusterpb.Key) bool {
		if key.GetContent() == 0 {
			return false
		}
		again := seen[key.GetContent()]
		seen[key.GetContent()] = true
		return again
	})
	return keys[:min(len(keys), limit)]
}
