package shard

import (
	"encoding/binary"
	"iter"
	"maps"
	"math/bits"
	"slices"

	"github.com/muster-search/muster/internal/analysis"
)

// vocabulary gathers the lexicon while pages are added.
type vocabulary struct {
	forms [analysis.Stemmers]map[string]*formEntry
	stems map[string]*stemEntry
	size  int
}

type stemEntry struct {
	pageCount
	forms []string
}

type formEntry struct {
	pageCount
	stem *stemEntry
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
	entry := v.forms[stemmer][string(word)]
	if entry == nil {
		entry = v.addForm(stemmer, string(word))
	}
	if entry.count(page) {
		entry.stem.count(page)
	}
}

func (v *vocabulary) addForm(stemmer analysis.Stemmer, form string) *formEntry {
	if v.forms[stemmer] == nil {
		v.forms[stemmer] = map[string]*formEntry{}
	}
	key := keyText(stemmer, form)
	entry := v.stems[key]
	if entry == nil {
		entry = &stemEntry{}
		v.stems[key] = entry
	}
	entry.forms = append(entry.forms, form)
	added := &formEntry{stem: entry}
	v.forms[stemmer][form] = added
	v.size++
	return added
}

// blocks yields the lexicon's blocks in order, each with its first key. lexicon.go gives their layout.
func (v *vocabulary) blocks() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		var block, forms []byte
		var first string
		keys := slices.Sorted(maps.Keys(v.stems))
		for i, key := range keys {
			if len(block) == 0 {
				first = key
			}
			entry := v.stems[key]
			slices.Sort(entry.forms)
			forms = forms[:0]
			for _, form := range entry.forms {
				shared := sharedPrefix(key[1:], form)
				forms = append(append(forms, byte(shared), byte(len(form)-shared)), form[shared:]...)
				forms = binary.AppendUvarint(forms, uint64(v.forms[key[0]][form].pages))
			}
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
	for key, entry := range v.stems {
		i := bits.Len32(entry.pages) - 1
		for len(sizes) <= i {
			sizes = append(sizes, 0)
		}
		sizes[i] += uint64(len(key)+10+6*len(entry.forms)) + uint64(entry.pages)*15/4
	}
	return sizes
}
