package rank

import "math"

const (
	// nearWords is the most words that may stand between two that are near each other.
	nearWords = 4
	// nearWeight is what being near is worth, beside being side by side.
	nearWeight = 0.4
)

// Closeness is how often, in each field, two neighbouring clauses stand together.
type Closeness [Fields]float64

// Closest is a closeness that no page exceeds.
func Closest() Closeness {
	return Closeness{math.MaxFloat32, math.MaxFloat32, math.MaxFloat32, math.MaxFloat32, math.MaxFloat32}
}

// Places is where a term of so many words starts in each field of a page, in order.
type Places struct {
	Starts [Fields][]int32
	Words  int32
}

// Measure counts each occurrence of second that follows one of first with at most skipped words
// between, and a part of each other one that is near one of first, on either side.
func Measure(first, second *Places, skipped int32) Closeness {
	var c Closeness
	for field, firsts := range &first.Starts {
		var beside, near, next int
		for _, start := range second.Starts[field] {
			for next < len(firsts) && firsts[next] < start {
				next++
			}
			before, after := int32(math.MaxInt32), int32(math.MaxInt32)
			if next > 0 {
				before = start - firsts[next-1] - first.Words
			}
			if next < len(firsts) {
				after = firsts[next] - start - second.Words
			}
			if before <= skipped {
				beside++
			} else if min(before, after) <= nearWords {
				near++
			}
		}
		c[field] = float64(beside) + float64(nearWeight*float64(near))
	}
	return c
}

// Pair returns what it adds that two neighbouring clauses stand together. In no field does that count
// more often than either of them is there, so Closest gives a tight bound that needs no positions.
func (s *Scorer) Pair(first, second *Match, c *Closeness, page *Page) float64 {
	var weighted float64
	for field := range Field(Fields) {
		if most := min(first.Frequency.In(field), second.Frequency.In(field)); most > 0 {
			weighted += s.weigh(field, min(c[field], float64(most)), page.Lengths[field])
		}
	}
	return float64(pairWeight * min(first.rarity, second.rarity) * saturate(weighted))
}
