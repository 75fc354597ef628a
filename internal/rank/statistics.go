package rank

import "github.com/muster-search/muster/internal/clusterpb"

// NewStatistics returns the statistics of no pages, for so many terms.
func NewStatistics(terms int) *clusterpb.Statistics {
	return &clusterpb.Statistics{FieldWords: make([]uint64, Fields), TermPages: make([]uint64, terms), FormPages: make([]uint64, terms)}
}

// Fits reports whether statistics from another process have the shape for so many terms.
func Fits(statistics *clusterpb.Statistics, terms int) bool {
	return len(statistics.GetFieldWords()) == Fields && len(statistics.GetTermPages()) == terms && len(statistics.GetFormPages()) == terms
}

// Add counts more pages into sum. Both have the same shape.
func Add(sum, more *clusterpb.Statistics) {
	sum.Pages += more.GetPages()
	for i, words := range more.GetFieldWords() {
		sum.FieldWords[i] += words
	}
	for i, pages := range more.GetTermPages() {
		sum.TermPages[i] += pages
		sum.FormPages[i] += more.GetFormPages()[i]
	}
}
