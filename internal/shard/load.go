package shard

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/muster-search/muster/internal/analysis"
	"github.com/muster-search/muster/internal/fts5"
	"github.com/muster-search/muster/internal/rank"
)

var errStrayPage = errors.New("the index names a page that is not there")

// loadWord merges the doclists of a word's forms. typed is the one that counts as exact.
func (r *Reader) loadWord(index *fts5.Index, typed string, forms []form) (*list, error) {
	table, err := r.pageTable()
	if err != nil {
		return nil, err
	}
	scratch := r.cache.scratch.Get().(*[3]list)
	defer r.cache.scratch.Put(scratch)
	merged, one, spare := scratch[0].reset(), &scratch[1], &scratch[2]
	for n := range forms {
		one.reset()
		f := &forms[n]
		d, exact, bit, rows := index.Find(f.text), f.text == typed, formSet(1)<<(n%formBits), 0
		for ; d.Next(); rows++ {
			if int(d.Row) >= len(table.stemmers) {
				return nil, errStrayPage
			}
			if f.stemmers.has(table.stemmers[d.Row]) {
				f.marks = f.marks.Note(&d, len(one.pages))
				one.add(d.Row, frequencyOf(d.Positions, exact))
				one.held = append(one.held, bit)
			}
		}
		if rows <= shortDoclist {
			f.marks = nil
		}
		if d.Err != nil {
			return nil, d.Err
		}
		if n == 0 {
			merged, one = one, merged
		} else {
			merged, spare = spare.merge(merged, one), merged
		}
	}
	l := &list{pages: slices.Clone(merged.pages), frequencies: slices.Clone(merged.frequencies), forms: forms}
	if len(forms) > 1 {
		l.held = slices.Clone(merged.held)
	}
	return l, nil
}

func frequencyOf(positions fts5.Positions, exact bool) rank.Frequency {
	var counts [rank.Fields]uint32
	positions.Count(counts[:])
	return rank.NewFrequency(&counts, exact)
}

// merge fills a list with the pages of two others.
func (l *list) merge(a, b *list) *list {
	most := len(a.pages) + len(b.pages)
	pages, frequencies, held := slices.Grow(l.pages[:0], most)[:most], slices.Grow(l.frequencies[:0], most)[:most], slices.Grow(l.held[:0], most)[:most]
	i, j, n := 0, 0, 0
	for ; i < len(a.pages) && j < len(b.pages); n++ {
		switch {
		case a.pages[i] < b.pages[j]:
			pages[n], frequencies[n], held[n], i = a.pages[i], a.frequencies[i], a.held[i], i+1
		case a.pages[i] > b.pages[j]:
			pages[n], frequencies[n], held[n], j = b.pages[j], b.frequencies[j], b.held[j], j+1
		default:
			pages[n], frequencies[n], held[n], i, j = a.pages[i], a.frequencies[i].Plus(b.frequencies[j]), a.held[i]|b.held[j], i+1, j+1
		}
	}
	if i == len(a.pages) {
		a, i = b, j
	}
	copy(frequencies[n:], a.frequencies[i:])
	copy(held[n:], a.held[i:])
	n += copy(pages[n:], a.pages[i:])
	l.pages, l.frequencies, l.held = pages[:n], frequencies[:n], held[:n]
	return l
}

// loadPrefix merges the doclists of every word with a prefix. There may be thousands.
func (r *Reader) loadPrefix(prefix string) (*list, error) {
	type piece struct {
		page uint32
		span32
	}
	var pieces []piece
	var all fts5.Positions
	for d := range r.index.WithPrefix(prefix) {
		for d.Next() {
			if d.Row >= r.summary.GetPages() {
				return nil, errStrayPage
			}
			start := len(all)
			all = all.Join(d.Positions)
			pieces = append(pieces, piece{d.Row, span32{uint32(start), uint32(len(all))}})
		}
		if d.Err != nil {
			return nil, d.Err
		}
	}
	slices.SortFunc(pieces, func(a, b piece) int { return cmp.Compare(a.page, b.page) })
	l := &list{positions: make(fts5.Positions, 0, len(all))}
	for len(pieces) > 0 {
		var counts [rank.Fields]uint32
		page, positions := pieces[0].page, l.positions
		for ; len(pieces) > 0 && pieces[0].page == page; pieces = pieces[1:] {
			run := all[pieces[0].start:pieces[0].end]
			run.Count(counts[:])
			positions = append(positions, run...)
		}
		l.add(page, rank.NewFrequency(&counts, true))
		l.keep(positions)
	}
	return l, nil
}

// exactly returns the list of one form, on pages of any language.
func (r *Reader) exactly(word string) (*list, error) {
	return cached(r, cacheKey{kind: formKey, text: word}, func() (*list, error) { return r.loadWord(&r.index, word, []form{{text: word, stemmers: everyStemmer}}) })
}

// loadPhrase reads positions only for the pages that have all the words in one field.
func (r *Reader) loadPhrase(phrase string) (*list, error) {
	type word struct {
		cursor
		text   string
		offset int32
	}
	var words []word
	for i, text := range strings.Split(phrase, " ") {
		words = append(words, word{text: text, offset: int32(i)})
	}
	// A long word is the likeliest to be absent, and then the lists of "of" and "the" are not needed.
	slices.SortFunc(words, func(a, b word) int { return len(b.text) - len(a.text) })
	for i := range words {
		var err error
		if words[i].list, err = r.exactly(words[i].text); err != nil || len(words[i].pages) == 0 {
			return &list{}, err
		}
	}
	slices.SortFunc(words, func(a, b word) int { return len(a.pages) - len(b.pages) })

	l := &list{}
	var found, other starts
	for _, page := range words[0].pages {
		fields := rank.EveryField
		for i := 0; i < len(words) && fields != 0; i++ {
			if !words[i].seek(page) {
				fields = 0
				break
			}
			fields &= words[i].frequencies[words[i].at].Fields()
		}
		var counts [rank.Fields]uint32
		for i := 0; i < len(words) && fields != 0; i++ {
			if err := r.locate(&other, words[i].list, words[i].at); err != nil {
				return nil, err
			}
			for field := range found {
				found[field] = narrow(found[field], other[field], words[i].offset, i == 0)
				if counts[field] = uint32(len(found[field])); counts[field] == 0 {
					fields &^= 1 << field
				}
			}
		}
		if fields != 0 {
			l.add(page, rank.NewFrequency(&counts, true))
			l.keep(l.positions.Encode(found[:]))
		}
	}
	return l, nil
}

// narrow keeps the starts of a phrase that have one of its words at its offset. For the first word, any start will do.
func narrow(starts, word []int32, offset int32, first bool) []int32 {
	kept := starts[:0]
	for _, at := range word {
		for at -= offset; !first && len(starts) > 0 && starts[0] < at; {
			starts = starts[1:]
		}
		if first && at >= 0 || !first && len(starts) > 0 && starts[0] == at {
			kept = append(kept, at)
		}
	}
	return kept
}

// addForms adds those of a lexicon entry.
func addForms(wanted []form, stemmer analysis.Stemmer, entry lexiconEntry) []form {
	for text := range entry.eachForm() {
		i := slices.IndexFunc(wanted, func(w form) bool { return w.text == string(text) })
		if i < 0 {
			i, wanted = len(wanted), append(wanted, form{text: string(text)})
		}
		wanted[i].stemmers |= 1 << stemmer
	}
	return wanted
}
