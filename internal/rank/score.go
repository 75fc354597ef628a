// Package rank defines the score and the order of hits. Droplets and distributors share it, so
// neither can rank by rules of its own.
package rank

import (
	"math"

	"github.com/muster-search/muster/internal/clusterpb"
)

// Field is a part of a page that is indexed and weighted by itself. It is also its FTS5 column.
type Field int

// The fields of a page.
const (
	Title Field = iota
	Headings
	Description
	URL
	Body

	Fields = int(Body) + 1
)

// saturation is BM25's k1: how soon more occurrences stop mattering.
const saturation = 1.6

// fields has each field's weight, how far its length discounts a match (BM25's b), and where its
// count lies in a Frequency.
var fields = [Fields]struct {
	weight, discount float64
	shift, most      uint32
}{
	Title:       {weight: 6, discount: 0.75, shift: 0, most: 15},
	Headings:    {weight: 1, discount: 0.6, shift: 4, most: 255},
	Description: {weight: 1.5, discount: 0.6, shift: 12, most: 15},
	URL:         {weight: 1.5, discount: 0.6, shift: 16, most: 15},
	Body:        {weight: 1, discount: 0.75, shift: 20, most: 4095},
}

// Frequency is how often a term is in each field of a page. Counts stop at 15, at 255 in headings
// and at 4,095 in the body, well past where they stop moving the score.
type Frequency uint32

// NewFrequency packs a count for each field.
func NewFrequency(counts *[Fields]uint32) Frequency {
	var f uint32
	for i := range fields {
		f |= min(counts[i], fields[i].most) << fields[i].shift
	}
	return Frequency(f)
}

// Lengths is how many words each field of a page has.
type Lengths [Fields]uint32

// Scorer computes BM25F from the statistics of a whole agency. A score depends on those and on the
// page alone, never on the shard that the page is in.
type Scorer struct {
	rarity  []float64
	perWord [Fields]float64
}

// NewScorer needs statistics with a count for each field.
func NewScorer(statistics *clusterpb.Statistics) *Scorer {
	pages := float64(statistics.GetPages())
	s := &Scorer{rarity: make([]float64, len(statistics.GetTermPages()))}
	for i, n := range statistics.GetTermPages() {
		// Unlike FTS5's own, this stays useful for a word that is on most pages.
		s.rarity[i] = math.Log(1 + (pages-float64(n)+0.5)/(float64(n)+0.5))
	}
	for i, words := range statistics.GetFieldWords()[:Fields] {
		s.perWord[i] = fields[i].discount * pages / float64(max(words, 1))
	}
	return s
}

// Score returns what a term adds to the score of a page.
func (s *Scorer) Score(term int, f Frequency, lengths *Lengths) float64 {
	var weighted float64
	for i := range fields {
		field := &fields[i]
		if count := uint32(f) >> field.shift & field.most; count > 0 {
			// The conversion forbids a fused multiply-add, which only some processors would use.
			weighted += field.weight * float64(count) / (1 - field.discount + float64(s.perWord[i]*float64(lengths[i])))
		}
	}
	return s.rarity[term] * weighted * (saturation + 1) / (saturation + weighted)
}

// Bound returns a score that the term reaches on no page.
func (s *Scorer) Bound(term int) float64 {
	return s.rarity[term] * (saturation + 1)
}

// NewStatistics returns the statistics of no pages, for so many terms.
func NewStatistics(terms int) *clusterpb.Statistics {
	return &clusterpb.Statistics{FieldWords: make([]uint64, Fields), TermPages: make([]uint64, terms)}
}

// Fits reports whether statistics from another process have the shape for so many terms.
func Fits(statistics *clusterpb.Statistics, terms int) bool {
	return len(statistics.GetFieldWords()) == Fields && len(statistics.GetTermPages()) == terms
}

// Add counts more pages into sum. Both have the same shape.
func Add(sum, more *clusterpb.Statistics) {
	sum.Pages += more.GetPages()
	for i, words := range more.GetFieldWords() {
		sum.FieldWords[i] += words
	}
	for i, pages := range more.GetTermPages() {
		sum.TermPages[i] += pages
	}
}
