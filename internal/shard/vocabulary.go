package shard

import (
	"cmp"
	"encoding/binary"
	"iter"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/muster-search/muster/internal/analysis"
)

// vocabulary gathers the lexicon while pages are added. Its entries are in slices and its words in large
// chunks: as separate objects, tracing them took a third of the time of a pack.
type vocabulary struct {
	formNumbers [analysis.Stemmers]map[string]uint32
	stemNumbers map[string]uint32
	forms       []formEntry
	stems       []stemEntry
	chunk       strings.Builder
}

type stemEntry struct {
	pageCount
	forms uint32
}

type formEntry struct {
	pageCount
	stem uint32
}

type pageCount struct {
	pages uint32
	// counted is the number of the last page counted, plus one.
	counted uint32
}

// count reports whether the page is a new one.
func (c *pageCount) count(page uint32) bool {
	if c.counted == page+1 {
		return false
	}
	c.counted, c.pages = page+1, c.pages+1
	return true
}

func (v *vocabulary) add(stemmer analysis.Stemmer, word []byte, page uint32) {
	number, known := v.formNumbers[stemmer][string(word)]
	if !known {
		number = v.addForm(stemmer, v.keep(string(word)))
	}
	if form := &v.forms[number]; form.count(page) {
		v.stems[form.stem].count(page)
	}
}

// keep returns a copy of the word in a chunk.
func (v *vocabulary) keep(word string) string {
	if v.chunk.Cap()-v.chunk.Len() < len(word) {
		size := min(2*v.chunk.Cap()+1024, 256<<10)
		v.chunk.Reset()
		v.chunk.Grow(size)
	}
	v.chunk.WriteString(word)
	return v.chunk.String()[v.chunk.Len()-len(word):]
}

func (v *vocabulary) addForm(stemmer analysis.Stemmer, form string) uint32 {
	if v.formNumbers[stemmer] == nil {
		v.formNumbers[stemmer] = map[string]uint32{}
	}
	key := keyText(stemmer, form)
	stem, known := v.stemNumbers[key]
	if !known {
		stem = uint32(len(v.stems))
		v.stemNumbers[v.keep(key)], v.stems = stem, append(v.stems, stemEntry{})
	}
	v.stems[stem].forms++
	v.formNumbers[stemmer][form], v.forms = uint32(len(v.forms)), append(v.forms, formEntry{stem: stem})
	return uint32(len(v.forms) - 1)
}

type listedForm struct {
	text string
	// place is its stem's among the sorted keys.
	place, pages uint32
}

// sortedForms returns the forms of the first key in order, then those of the second, and so on.
func (v *vocabulary) sortedForms(keys []string) []listedForm {
	places := make([]uint32, len(keys))
	for place, key := range keys {
		places[v.stemNumbers[key]] = uint32(place)
	}
	forms := make([]listedForm, 0, len(v.forms))
	for _, numbers := range v.formNumbers {
		for text, number := range numbers {
			forms = append(forms, listedForm{text, places[v.forms[number].stem], v.forms[number].pages})
		}
	}
	slices.SortFunc(forms, func(a, b listedForm) int {
		if a.place != b.place {
			return cmp.Compare(a.place, b.place)
		}
		return strings.Compare(a.text, b.text)
	})
	return forms
}

// blocks yields the lexicon's blocks in order, each with its first key. lexicon.go gives their layout.
func (v *vocabulary) blocks() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		var block, forms []byte
		var first string
		keys := slices.AppendSeq(make([]string, 0, len(v.stems)), maps.Keys(v.stemNumbers))
		slices.Sort(keys)
		rest := v.sortedForms(keys)
		for i, key := range keys {
			if len(block) == 0 {
				first = key
			}
			entry := v.stems[v.stemNumbers[key]]
			forms = forms[:0]
			for _, form := range rest[:entry.forms] {
				shared := sharedPrefix(key[1:], form.text)
				forms = append(append(forms, byte(shared), byte(len(form.text)-shared)), form.text[shared:]...)
				forms = binary.AppendUvarint(forms, uint64(form.pages))
			}
			rest = rest[entry.forms:]
			block = append(append(block, byte(len(key))), key...)
			block = binary.AppendUvarint(block, uint64(entry.pages))
			block = append(binary.AppendUvarint(block, uint64(len(forms))), forms...)
			if len(block) >= blockSize || i == len(keys)-1 {
				if !yield(first, block) {
					return
				}
				block = nil
			}
		}
	}
}

func sharedPrefix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// digestSizes estimates a digest's parts, by the bit length of a stem's number of pages.
func (v *vocabulary) digestSizes() (sizes []uint64) {
	for key, number := range v.stemNumbers {
		entry := v.stems[number]
		i := bits.Len32(entry.pages) - 1
		for len(sizes) <= i {
			sizes = append(sizes, 0)
		}
		sizes[i] += uint64(len(key)+10+6*int(entry.forms)) + uint64(entry.pages)*15/4
	}
	return sizes
}
