package fts5

import (
	"encoding/binary"
	"math/bits"
)

// Positions says where a term is in one row. Each varint is two more than the distance from the offset
// before, or from 0 at the start of a column. It starts in column 0, and a 1 is followed by another column.
type Positions []byte

const newColumn = 1

// Count adds the number of occurrences in each column.
func (p Positions) Count(counts []uint32) {
	for at, column := 0, 0; at < len(p) && column < len(counts); {
		switch {
		case p[at] == newColumn && at+1 < len(p):
			column, at = int(p[at+1]), at+2
		case column == len(counts)-1:
			counts[column] += varints(p[at:])
			return
		default:
			_, at = varint(p, at)
			counts[column]++
		}
	}
}

// varints counts the bytes that end one.
func varints(data []byte) uint32 {
	n := len(data)
	for ; len(data) >= 8; data = data[8:] {
		n -= bits.OnesCount64(binary.LittleEndian.Uint64(data) & 0x8080808080808080)
	}
	for _, b := range data {
		n -= int(b >> 7)
	}
	return uint32(n)
}

// Decode appends each occurrence's offset, in words, to its column's.
func (p Positions) Decode(offsets [][]int32) {
	for at, column, offset := 0, 0, 0; at < len(p) && column < len(offsets); {
		var value int
		if value, at = varint(p, at); value == newColumn {
			column, at = varint(p, at)
			offset = 0
			continue
		}
		offset += value - 2
		offsets[column] = append(offsets[column], int32(offset))
	}
}

// Join appends other positions, whose offsets then follow those of p in their columns.
func (p Positions) Join(other Positions) Positions {
	return append(append(p, newColumn, 0), other...)
}

// Encode is the reverse of Decode, for offsets that are in order.
func (p Positions) Encode(offsets [][]int32) Positions {
	for column, run := range offsets {
		if len(run) > 0 {
			p = append(p, newColumn, byte(column))
		}
		last := int32(0)
		for _, offset := range run {
			value := uint32(offset - last + 2)
			for shift := (bits.Len32(value) - 1) / 7 * 7; shift > 0; shift -= 7 {
				p = append(p, byte(value>>shift)|0x80)
			}
			p, last = append(p, byte(value)&0x7f), offset
		}
	}
	return p
}
