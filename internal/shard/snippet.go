package shard

import (
	"math/bits"
	"slices"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/rank"
)

const (
	// snippetBytes is about how long a snippet is. In two fragments it is a third longer.
	snippetBytes = 220
	// windowWords is how far apart matches may be and still be shown together.
	windowWords = 20
)

// window is a stretch of words that a snippet should show, from the first match to the last.
type window struct {
	start, end int32
	clauses    clauseSet
	// passage is the index of the passage that it lies in.
	passage int
}

func (s clauseSet) count() int { return bits.OnesCount64(uint64(s)) }

// bestWindow returns the earliest window with the most of the wanted clauses, preferring one where
// they stand side by side. No window crosses the end of a passage. With no occurrence of a wanted
// clause, it is the start of the text.
func bestWindow(found []occurrence, wanted clauseSet, passageEnds []int32) window {
	var best window
	bestMerit, passage := 0, 0
	for i, first := range found {
		if first.clauses&wanted == 0 {
			continue
		}
		for passage < len(passageEnds)-1 && passageEnds[passage] <= first.start {
			passage++
		}
		w := window{start: first.start, passage: passage}
		stop := min(first.start+windowWords, passageEnds[passage])
		for _, o := range found[i:] {
			if o.start >= stop {
				break
			}
			if o.clauses&wanted&^w.clauses != 0 {
				w.clauses, w.end = w.clauses|o.clauses&wanted, max(w.end, o.end)
			}
		}
		merit := 2 * w.clauses.count()
		if int(w.end-w.start) <= 2*w.clauses.count() {
			merit++
		}
		if merit > bestMerit {
			best, bestMerit = w, merit
		}
		if merit > 2*wanted.count() {
			break
		}
	}
	return best
}

// snippet shows the description where it says as much as the body does. Otherwise it shows the
// body's best window, and a second for matches that neither that one nor the title shows.
func (m *hitMaker) snippet(to *excerpt, r *Reader, record *clusterpb.PageRecord, inTitle clauseSet) error {
	ends := make([]int32, len(record.GetPassageWords()))
	words := int32(0)
	for i, n := range record.GetPassageWords() {
		words += int32(n)
		ends[i] = words
	}
	inBody := settle(m.found[rank.Body], int(words), unpackCodes(record.GetCodes()))
	met := clausesOf(inBody)
	windows := []window{bestWindow(inBody, met, ends)}

	if description := m.analyze(record.GetPage().GetDescription(), 0); len(description.words) > 0 {
		found := settle(m.found[rank.Description], m.analyzer.Words, m.analyzer.Codes)
		w := bestWindow(found, clausesOf(found), []int32{int32(m.analyzer.Words)})
		if w.clauses.count() >= windows[0].clauses.count() {
			to.add(description, w, found, snippetBytes)
			return nil
		}
	}
	if len(ends) == 0 {
		return nil
	}
	size := snippetBytes
	if unseen := met &^ (windows[0].clauses | inTitle); unseen != 0 {
		windows, size = append(windows, bestWindow(inBody, unseen, ends)), snippetBytes*2/3
		slices.SortFunc(windows, func(a, b window) int { return int(a.start - b.start) })
	}
	for _, w := range windows {
		text, err := r.passage(record.GetFirstPassage() + uint32(w.passage))
		if err != nil {
			return err
		}
		passage := m.analyze(text, ends[w.passage]-int32(record.GetPassageWords()[w.passage]))
		passage.continues = w.passage < len(ends)-1
		to.add(passage, w, inBody, size)
	}
	return nil
}
