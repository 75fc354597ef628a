// Package fts5 reads an FTS5 index from its leaves, which are rows of the table fts_data. Asking FTS5
// itself costs several times as much, most of it per query and per row rather than per byte. The layout is
// in SQLite's manual, under "FTS5 Data Structures". The index must have been optimized into one segment.
//
// A leaf has a header, then terms that are each followed by a doclist, then a footer:
//
//	00 00              where the first row is, if one comes before the first term
//	00 0f              where the footer is
//	04 '0' f o x       the first term, whole; a later one has the bytes it shares, then its own
//	03 08 01 04 02 07  row 3, four bytes of positions (doubled), and those: column 4, offsets 0 and 5
//	04                 the footer: where each term is, from the one before
//
// A doclist, and even one row's positions, may go on in the next leaf.
package fts5

import (
	"bytes"
	"encoding/binary"
	"errors"
	"iter"
	"sort"
)

// ErrMalformed reports bytes that FTS5 did not write.
var ErrMalformed = errors.New("the full-text index is malformed")

const headerSize = 4

// An Index is one segment. Its leaves are numbered from 1.
type Index struct {
	// Leaves has those on which a term starts, and Terms what sorts between the first term on each and
	// the one before. They are the table fts_idx.
	Leaves []uint32
	Terms  [][]byte
	Last   uint32
	// Read returns a leaf's bytes, which are never changed.
	Read func(leaf uint32) ([]byte, error)
}

// read returns a leaf, and its footer apart.
func (x *Index) read(leaf uint32) (body, footer []byte, _ error) {
	data, err := x.Read(leaf)
	if err != nil {
		return nil, nil, err
	}
	if len(data) >= headerSize {
		if end := int(binary.BigEndian.Uint16(data[2:])); end >= headerSize && end <= len(data) {
			return data[:end], data[end:], nil
		}
	}
	return nil, nil, ErrMalformed
}

// Find returns a term's doclist, which is empty if no row has it.
func (x *Index) Find(term string) (d Doclist) {
	x.scan(term, true, func(found Doclist) bool {
		d = found
		return false
	})
	return d
}

// WithPrefix yields the doclist of each term that has a prefix.
func (x *Index) WithPrefix(prefix string) iter.Seq[Doclist] {
	return func(yield func(Doclist) bool) { x.scan(prefix, false, yield) }
}

// scan gives a failure as a doclist that has it as its error.
func (x *Index) scan(text string, whole bool, yield func(Doclist) bool) {
	var buffers [2][80]byte
	// Each term starts with the number of its index, and the main one is 0.
	wanted, term := append(append(buffers[0][:0], '0'), text...), buffers[1][:0]
	i := sort.Search(len(x.Terms), func(i int) bool { return bytes.Compare(x.Terms[i], wanted) > 0 }) - 1
	for i = max(i, 0); i < len(x.Leaves); i++ {
		body, footer, err := x.read(x.Leaves[i])
		next, rest := varint(footer, 0)
		for first := true; err == nil && next != 0; first = false {
			at, shared, own, step := next, 0, 0, 0
			if !first {
				shared, at = varint(body, at)
			}
			own, at = varint(body, at)
			if step, rest = varint(footer, rest); step == 0 {
				next = 0
			} else {
				next += step
			}
			if shared > len(term) || at+own > len(body) || next > len(body) {
				err = ErrMalformed
				break
			}
			term = append(term[:shared], body[at:at+own]...)
			if bytes.Compare(term, wanted) < 0 {
				continue
			}
			if !bytes.HasPrefix(term, wanted) || whole && len(term) > len(wanted) ||
				!yield(Doclist{index: x, leaf: x.Leaves[i], body: body, at: at + own, end: next}) {
				return
			}
		}
		if err != nil {
			yield(Doclist{Err: err})
		}
		if err != nil || whole {
			return
		}
	}
}

// varint reads one of SQLite's, which has its highest seven bits first. Past the data it gives zero, and
// a place past the data. No number in an index of ours needs over five bytes.
func varint(data []byte, at int) (value, next int) {
	for stop := at + 5; at < stop && at < len(data); at++ {
		if value = value<<7 | int(data[at]&0x7f); data[at] < 0x80 {
			return value, at + 1
		}
	}
	return 0, len(data) + 1
}
