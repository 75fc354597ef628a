package fts5

import (
	"cmp"
	"encoding/binary"
	"sort"
)

// A Doclist walks the rows that have a term, in order. The zero value has none.
type Doclist struct {
	Row uint32
	// Positions lasts until the next row.
	Positions Positions
	// Err is why it ended early, if it did.
	Err error

	index *Index
	leaf  uint32
	body  []byte
	// The next row is at at. The next term is at end, which is 0 if this leaf has no more.
	at, end int
	// base is what the next row is counted from: the last one, or 0 for the first on a leaf.
	base uint32
	// last is the way back to Row.
	last   mark
	joined []byte
}

// A mark is a place to come back to.
type mark struct {
	row, leaf uint32
	// at is just after the row's number.
	at, end uint16
}

// Next moves to the next row, and reports whether there is one.
func (d *Doclist) Next() bool {
	if d.at >= cmp.Or(d.end, len(d.body)) {
		if d.end != 0 || !d.turn() {
			return false
		}
		if d.at = int(binary.BigEndian.Uint16(d.body)); d.at == 0 {
			return d.stop(nil)
		}
	}
	step, at := varint(d.body, d.at)
	d.Row = d.base + uint32(step)
	return d.take(at)
}

// take reads the positions of the row.
func (d *Doclist) take(at int) bool {
	d.base, d.last = d.Row, mark{d.Row, d.leaf, uint16(at), uint16(d.end)}
	size, at := varint(d.body, at)
	if size /= 2; at+size <= len(d.body) {
		d.Positions, d.at = d.body[at:at+size], at+size
		return true
	}
	if at > len(d.body) {
		return d.stop(ErrMalformed)
	}
	for d.joined = append(d.joined[:0], d.body[at:]...); len(d.joined) < size; {
		if !d.turn() {
			return d.stop(cmp.Or(d.Err, ErrMalformed))
		}
		d.at = min(headerSize+size-len(d.joined), len(d.body))
		d.joined = append(d.joined, d.body[headerSize:d.at]...)
	}
	d.Positions = d.joined
	return true
}

// turn moves to the next leaf.
func (d *Doclist) turn() bool {
	if d.index == nil || d.leaf >= d.index.Last {
		return false
	}
	body, footer, err := d.index.read(d.leaf + 1)
	if err != nil {
		return d.stop(err)
	}
	d.leaf, d.body, d.base = d.leaf+1, body, 0
	d.end, _ = varint(footer, 0)
	return true
}

func (d *Doclist) stop(err error) bool {
	*d = Doclist{Err: err}
	return false
}

const (
	// markEvery is the most rows that a search steps over from a mark.
	markEvery = 32
	markSize  = 12
)

// Marks lead straight to any row of a doclist that has been walked. They are bytes, to be kept among others.
type Marks []byte

// Note is to be called at each row that may be wanted again, with the number of those before it.
func (m Marks) Note(d *Doclist, rows int) Marks {
	if rows%markEvery != 0 && m.at(len(m)/markSize-1).leaf == d.last.leaf {
		return m
	}
	order := binary.LittleEndian
	return order.AppendUint16(order.AppendUint16(order.AppendUint32(order.AppendUint32(m, d.last.row), d.last.leaf), d.last.at), d.last.end)
}

func (m Marks) at(i int) mark {
	order, b := binary.LittleEndian, m[i*markSize:][:markSize]
	return mark{order.Uint32(b), order.Uint32(b[4:]), order.Uint16(b[8:]), order.Uint16(b[10:])}
}

// Seek moves on to a row, and returns where the term is in it; nowhere if the row lacks it.
func (d *Doclist) Seek(row uint32) (Positions, error) {
	for d.Next() && d.Row <= row {
		if d.Row == row {
			return d.Positions, nil
		}
	}
	return nil, d.Err
}

// Positions returns where the marks' term is in a row; nowhere if the row lacks it.
func (x *Index) Positions(marks Marks, row uint32) (Positions, error) {
	i := sort.Search(len(marks)/markSize, func(i int) bool { return marks.at(i).row > row }) - 1
	if i < 0 {
		return nil, nil
	}
	from := marks.at(i)
	body, _, err := x.read(from.leaf)
	if err != nil {
		return nil, err
	}
	d := Doclist{index: x, Row: from.row, leaf: from.leaf, body: body, end: int(from.end)}
	if d.take(int(from.at)) && d.Row == row {
		return d.Positions, nil
	}
	return d.Seek(row)
}
