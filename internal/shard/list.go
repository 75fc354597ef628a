package shard

import (
	"errors"
	"math"
	"slices"

	"github.com/muster-search/muster/internal/analysis"
	"github.com/muster-search/muster/internal/rank"
	"github.com/muster-search/muster/internal/sqlite"
)

// list is the pages of one shard that hold a term, in order, with how often and where. Keeping the
// positions lets a snippet go straight to its passage.
type list struct {
	pages       []uint32
	frequencies []rank.Frequency
	// ends is where each page's positions end.
	ends      []uint32
	positions sqlite.Positions
}

func (l *list) weight() int { return 12*cap(l.pages) + cap(l.positions) }

// positionsOn returns where the term is on a page; nothing if it is not there.
func (l *list) positionsOn(page uint32) sqlite.Positions {
	i, found := slices.BinarySearch(l.pages, page)
	if !found {
		return nil
	}
	return l.positionsAt(i)
}

func (l *list) positionsAt(i int) sqlite.Positions {
	if i == 0 {
		return l.positions[:l.ends[0]]
	}
	return l.positions[l.ends[i-1]:l.ends[i]]
}

// inTitles keeps the pages that have the term in their title. Its other positions stay, for the snippet.
func (l *list) inTitles() *list {
	kept := &list{}
	for i, page := range l.pages {
		if f := l.frequencies[i].TitleOnly(); f != 0 {
			kept.positions = append(kept.positions, l.positionsAt(i)...)
			kept.pages, kept.frequencies = append(kept.pages, page), append(kept.frequencies, f)
			kept.ends = append(kept.ends, uint32(len(kept.positions)))
		}
	}
	return kept
}

// stemmerSet has a bit for each analysis.Stemmer.
type stemmerSet uint32

const everyStemmer = stemmerSet(1)<<analysis.Stemmers - 1

// spellings is what to ask FTS5 for a term: phrases, each counting on pages of some languages.
type spellings struct {
	phrases  []string
	stemmers []stemmerSet
	// exact is the phrase that is the very form typed.
	exact string
}

func (s *spellings) add(phrase string, stemmers stemmerSet) {
	if i := slices.Index(s.phrases, phrase); i >= 0 {
		s.stemmers[i] |= stemmers
		return
	}
	s.phrases, s.stemmers = append(s.phrases, phrase), append(s.stemmers, stemmers)
}

// load reads the spellings' lists from FTS5, and merges them. It needs to know the most pages that can result.
func (r *Reader) load(s *spellings, most int) (merged *list, err error) {
	table, err := r.pageTable()
	if err != nil {
		return nil, err
	}
	err = r.withConn(func(conn *sqlite.Conn) error {
		return conn.Postings(s.phrases, func(lists []sqlite.List) error {
			merged, err = mergeLists(lists, s, table.stemmers, most)
			return err
		})
	})
	return merged, err
}

func mergeLists(lists []sqlite.List, wanted *spellings, stemmers []analysis.Stemmer, most int) (*list, error) {
	postings, positionBytes := 0, 0
	for i := range lists {
		postings, positionBytes = postings+len(lists[i].Postings), positionBytes+lists[i].PositionBytes()
	}
	room := min(postings, most)
	merged := &list{
		pages: make([]uint32, 0, room), frequencies: make([]rank.Frequency, 0, room),
		ends: make([]uint32, 0, room), positions: make([]byte, 0, positionBytes),
	}
	next, typed := make([]int, len(lists)), slices.Index(wanted.phrases, wanted.exact)
	for postings > 0 {
		page := uint32(math.MaxUint32)
		for i := range lists {
			if next[i] < len(lists[i].Postings) {
				page = min(page, lists[i].Postings[next[i]].Row)
			}
		}
		if int(page) >= len(stemmers) {
			return nil, errors.New("the index names a page that is not there")
		}
		var counts [rank.Fields]uint32
		exact := false
		for i := range lists {
			if next[i] == len(lists[i].Postings) || lists[i].Postings[next[i]].Row != page {
				continue
			}
			if wanted.stemmers[i]>>stemmers[page]&1 != 0 {
				for field, count := range &lists[i].Postings[next[i]].Counts {
					counts[field] += uint32(count)
				}
				merged.positions = append(merged.positions, lists[i].Positions(next[i])...)
				exact = exact || i == typed
			}
			next[i]++
			postings--
		}
		if frequency := rank.NewFrequency(&counts, exact); frequency != 0 {
			merged.pages = append(merged.pages, page)
			merged.frequencies = append(merged.frequencies, frequency)
			merged.ends = append(merged.ends, uint32(len(merged.positions)))
		}
	}
	return merged, nil
}
