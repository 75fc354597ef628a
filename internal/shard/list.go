package shard

import (
	"slices"
	"unsafe"

	"github.com/muster-search/muster/internal/analysis"
	"github.com/muster-search/muster/internal/fts5"
	"github.com/muster-search/muster/internal/rank"
)

// list is the pages of one shard that hold a term, in order, with how often. Positions would take most
// of the cache and are needed for few pages, so a word's list has only the way back to them.
type list struct {
	pages       []uint32
	frequencies []rank.Frequency

	// A word has its forms. If it has several, each page has the set of those that it holds.
	forms []form
	held  []formSet

	// A phrase or a prefix is too costly to work out again, and keeps each page's positions.
	positions fts5.Positions
	spans     []span32
}

// formSet has a bit for each of a word's forms. Past formBits they share bits.
type formSet uint16

const formBits = 16

type span32 struct{ start, end uint32 }

// form is one spelling of a word. It counts on the pages of some languages.
type form struct {
	text string
	// marks is empty for a short doclist, which is as quick to look up again.
	marks    fts5.Marks
	stemmers stemmerSet
}

// shortDoclist is the most rows for which no marks are kept.
const shortDoclist = 24

func (f *form) positions(index *fts5.Index, page uint32) (fts5.Positions, error) {
	if len(f.marks) > 0 {
		return index.Positions(f.marks, page)
	}
	d := index.Find(f.text)
	return d.Seek(page)
}

// stemmerSet has a bit for each analysis.Stemmer.
type stemmerSet uint32

const everyStemmer = stemmerSet(1)<<analysis.Stemmers - 1

func (s stemmerSet) has(stemmer analysis.Stemmer) bool { return s>>stemmer&1 != 0 }

func (l *list) weight() int {
	bytes := int(unsafe.Sizeof(*l)) + 8*cap(l.pages) + 2*cap(l.held) + cap(l.positions) + 8*cap(l.spans)
	for _, f := range l.forms {
		bytes += int(unsafe.Sizeof(f)) + len(f.text) + cap(f.marks)
	}
	return bytes
}

// starts is where a term starts in each field of a page, in words and in order.
type starts = [rank.Fields][]int32

// locate finds a term on the page at an index of its list.
func (r *Reader) locate(to *starts, l *list, i int) error {
	for field := range to {
		to[field] = to[field][:0]
	}
	runs := 0
	if l.spans != nil {
		l.positions[l.spans[i].start:l.spans[i].end].Decode(to[:])
		runs = 2 // A prefix has one for each word.
	}
	for n, f := range l.forms {
		if l.held != nil && l.held[i]>>(n%formBits)&1 == 0 {
			continue
		}
		if len(l.forms) > formBits {
			if table, err := r.pageTable(); err != nil {
				return err
			} else if !f.stemmers.has(table.stemmers[l.pages[i]]) {
				continue
			}
		}
		positions, err := f.positions(&r.index, l.pages[i])
		if err != nil {
			return err
		}
		positions.Decode(to[:])
		runs++
	}
	for field := 0; runs > 1 && field < rank.Fields; field++ {
		slices.Sort(to[field])
	}
	return nil
}

// inTitles keeps the pages that have the term in their title. Its other positions stay, for the snippet.
func (l *list) inTitles() *list {
	kept := &list{forms: l.forms}
	for i, page := range l.pages {
		f := l.frequencies[i].TitleOnly()
		if f == 0 {
			continue
		}
		if l.held != nil {
			kept.held = append(kept.held, l.held[i])
		}
		if kept.add(page, f); l.spans != nil {
			kept.keep(append(kept.positions, l.positions[l.spans[i].start:l.spans[i].end]...))
		}
	}
	return kept
}

func (l *list) add(page uint32, f rank.Frequency) {
	l.pages, l.frequencies = append(l.pages, page), append(l.frequencies, f)
}

// keep takes the list's positions with those of its last page added.
func (l *list) keep(positions fts5.Positions) {
	l.spans, l.positions = append(l.spans, span32{uint32(len(l.positions)), uint32(len(positions))}), positions
}

// reset empties a list that is used as scratch.
func (l *list) reset() *list {
	*l = list{pages: l.pages[:0], frequencies: l.frequencies[:0], held: l.held[:0]}
	return l
}
