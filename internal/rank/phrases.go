package rank

import (
	"cmp"
	"slices"
	"strings"

	"github.com/muster-search/muster/internal/analysis"
)

// BestPhrases returns at most limit phrases for type-ahead: the heaviest first, then the shortest. Of
// those that differ only in accents or punctuation it keeps the first.
func BestPhrases(weights map[string]uint64, limit int) []string {
	type phrase struct {
		text   string
		weight uint64
	}
	all := make([]phrase, 0, len(weights))
	for text, weight := range weights {
		all = append(all, phrase{text, weight})
	}
	slices.SortFunc(all, func(a, b phrase) int {
		if order := cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(len(a.text), len(b.text))); order != 0 {
			return order
		}
		return strings.Compare(a.text, b.text)
	})
	var best, keys []string
	for i := 0; i < len(all) && len(best) < limit; i++ {
		if key := strings.Join(analysis.Words(all[i].text), ""); !slices.Contains(keys, key) {
			best, keys = append(best, all[i].text), append(keys, key)
		}
	}
	return best
}
