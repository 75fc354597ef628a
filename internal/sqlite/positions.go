package sqlite

import (
	"encoding/binary"
	"iter"
)

// Positions says where a phrase starts in one row. It is a series of runs, so two joined are one.
// A run is a zero byte, a column's number, and a varint per occurrence: its distance from the one
// before, counting the first from -1. Offsets 0 and 5 of column 4 are 00 04 01 05.
type Positions []byte

// All yields the column and the offset, in words, of each occurrence.
func (p Positions) All() iter.Seq2[int, int] {
	return func(yield func(column, offset int) bool) {
		column, offset := 0, -1
		for rest := p; len(rest) > 0; {
			if rest[0] == 0 && len(rest) > 1 {
				column, offset, rest = int(rest[1]), -1, rest[2:]
				continue
			}
			step, size := binary.Uvarint(rest)
			if offset += int(step); size <= 0 || !yield(column, offset) {
				return
			}
			rest = rest[size:]
		}
	}
}
