package rank

import (
	"cmp"
	"strings"

	"github.com/muster-search/muster/internal/clusterpb"
)

// Compare orders hits: the higher score first, and equal scores by URL.
func Compare(a, b *clusterpb.Key) int {
	if order := cmp.Compare(b.GetScore(), a.GetScore()); order != 0 {
		return order
	}
	return strings.Compare(a.GetUrl(), b.GetUrl())
}

// Merge returns the best keys, at most limit, of two lists that are in order.
func Merge(a, b []*clusterpb.Key, limit int) []*clusterpb.Key {
	merged := make([]*clusterpb.Key, min(limit, len(a)+len(b)))
	for i := range merged {
		if len(b) == 0 || len(a) > 0 && Compare(a[0], b[0]) <= 0 {
			merged[i], a = a[0], a[1:]
		} else {
			merged[i], b = b[0], b[1:]
		}
	}
	return merged
}
