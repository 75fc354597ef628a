package shard

import (
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
	"sort"

	"github.com/muster-search/muster/internal/analysis"
	"github.com/muster-search/muster/internal/sqlite"
)

// The lexicon maps a stemmer and a stem to the forms that the shard's pages of that language have,
// and counts those pages. So a word that a shard lacks costs no read of the index, nor does a count.
//
// Its entries are in key order, in blocks. English "run", on 300 pages as "run" or "running", is:
//
//	04 01 r u n      the key's size, the stemmer, the stem
//	ac 02            300 pages, as a varint
//	0b               the size of the forms, as a varint
//	03 00 fa 01      three bytes of the stem, and none more, on 250 pages
//	03 04 n i n g 50 three bytes of the stem, and four more, on 80 pages

// lexiconKey is a key with its xxhash.
type lexiconKey struct {
	text string
	hash uint64
}

func keyText(stemmer analysis.Stemmer, word string) string {
	return string([]byte{byte(stemmer)}) + stemmer.Stem(word)
}

// block is one block of the lexicon, with the offset of each entry.
type block struct {
	bytes   []byte
	entries []uint16
}

func (b *block) weight() int { return len(b.bytes) + 2*len(b.entries) }

// lexiconEntry is the zero value for a stem that the shard lacks.
type lexiconEntry struct {
	key   []byte
	pages uint64
	forms []byte
	// digested starts with its list, if it came from a digest.
	digested []byte
}

func parseBlock(bytes []byte) (*block, error) {
	b := &block{bytes: bytes}
	for at := 0; at < len(bytes); {
		_, size := parseEntry(bytes[at:])
		if size == 0 || at > blockSize {
			return nil, fmt.Errorf("%w: a lexicon entry is malformed", ErrDamaged)
		}
		b.entries = append(b.entries, uint16(at))
		at += size
	}
	b.entries = slices.Clone(b.entries)
	return b, nil
}

// parseEntry returns a size of zero for a malformed entry.
func parseEntry(bytes []byte) (entry lexiconEntry, size int) {
	at := 1 + int(bytes[0])
	if at < 2 || at >= len(bytes) {
		return entry, 0
	}
	pages, pagesSize := binary.Uvarint(bytes[at:])
	forms, formsSize := binary.Uvarint(bytes[at+max(pagesSize, 0):])
	start := at + pagesSize + formsSize
	if pagesSize <= 0 || formsSize <= 0 || forms > uint64(len(bytes)-start) {
		return entry, 0
	}
	end := start + int(forms)
	return lexiconEntry{key: bytes[1:at], pages: pages, forms: bytes[start:end]}, end
}

func (b *block) find(key string) lexiconEntry {
	keyAt := func(i int) []byte {
		entry := b.bytes[b.entries[i]:]
		return entry[1 : 1+int(entry[0])]
	}
	i := sort.Search(len(b.entries), func(i int) bool { return string(keyAt(i)) >= key })
	if i == len(b.entries) || string(keyAt(i)) != key {
		return lexiconEntry{}
	}
	entry, _ := parseEntry(b.bytes[b.entries[i]:])
	return entry
}

// eachForm spells out the entry's forms, each with its number of pages. A form lasts until the next.
func (e lexiconEntry) eachForm() iter.Seq2[[]byte, uint64] {
	return func(yield func([]byte, uint64) bool) {
		var buffer [analysis.MaxWord]byte
		for rest := e.forms; len(rest) >= 2; {
			shared, end := min(1+int(rest[0]), len(e.key)), min(2+int(rest[1]), len(rest))
			pages, size := binary.Uvarint(rest[end:])
			if size <= 0 || !yield(append(append(buffer[:0], e.key[1:shared]...), rest[2:end]...), pages) {
				return
			}
			rest = rest[end+size:]
		}
	}
}

// lookUp finds a key in the shard's lexicon.
func (r *Reader) lookUp(key lexiconKey) (lexiconEntry, error) {
	if entry, known := r.digest.Load().find(key); known {
		return entry, nil
	}
	firstKeys := r.summary.GetLexiconKeys()
	i := sort.Search(len(firstKeys), func(i int) bool { return string(firstKeys[i]) > key.text }) - 1
	if i < 0 {
		return lexiconEntry{}, nil
	}
	b, err := cached(r, cacheKey{kind: lexiconBlockKey, number: uint64(i)}, func() (*block, error) { return r.readBlock(i) })
	if err != nil {
		return lexiconEntry{}, err
	}
	return b.find(key.text), nil
}

func (r *Reader) readBlock(i int) (b *block, err error) {
	err = r.row("SELECT block FROM lexicon WHERE id = ?", int64(i), func(row sqlite.Row) error {
		b, err = parseBlock(slices.Clone(row[0]))
		return err
	})
	return b, err
}
