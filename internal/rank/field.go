package rank

import "math/bits"

// Field is a part of a page that is indexed and weighted by itself. It is also its FTS5 column.
type Field int

// The fields of a page.
const (
	Title Field = iota
	Headings
	Description
	URL
	Body

	Fields = int(Body) + 1
)

// fields has each field's weight, how far its length discounts a match (BM25's b), and where its
// count lies in a Frequency.
var fields = [Fields]struct {
	name             string
	weight, discount float64
	shift, most      uint32
}{
	Title:       {name: "title", weight: 2, discount: 0.75, shift: 0, most: 15},
	Headings:    {name: "headings", weight: 1, discount: 0.6, shift: 4, most: 255},
	Description: {name: "description", weight: 1.5, discount: 0.6, shift: 12, most: 15},
	URL:         {name: "URL", weight: 1, discount: 0.6, shift: 16, most: 15},
	Body:        {name: "body", weight: 1, discount: 0.85, shift: 20, most: 2047},
}

// Frequency is how often a term is in each field of a page, and whether in the very form typed. Counts
// stop at 15, at 255 in headings and at 2,047 in the body, well past where they stop moving the score.
// It is zero for a term that the page lacks.
type Frequency uint32

const (
	exactForm Frequency = 1 << 31
	// beforeBody has the bits of the other fields.
	beforeBody Frequency = 1<<20 - 1
)

// NewFrequency packs a count for each field.
func NewFrequency(counts *[Fields]uint32, exact bool) Frequency {
	var f Frequency
	for i := range fields {
		f |= Frequency(min(counts[i], fields[i].most) << fields[i].shift)
	}
	if exact && f != 0 {
		f |= exactForm
	}
	return f
}

// In returns the count for a field.
func (f Frequency) In(field Field) uint32 {
	return uint32(f) >> fields[field].shift & fields[field].most
}

// TitleOnly forgets the other fields.
func (f Frequency) TitleOnly() Frequency {
	return NewFrequency(&[Fields]uint32{Title: f.In(Title)}, f&exactForm != 0)
}

// Plus adds the counts of another form of the same word.
func (f Frequency) Plus(other Frequency) Frequency {
	var counts [Fields]uint32
	for field := range Field(Fields) {
		counts[field] = f.In(field) + other.In(field)
	}
	return NewFrequency(&counts, (f|other)&exactForm != 0)
}

// FieldSet has a bit for each field.
type FieldSet uint8

// EveryField has them all.
const EveryField = FieldSet(1)<<Fields - 1

// Fields returns those that have the term.
func (f Frequency) Fields() (set FieldSet) {
	for field := range Field(Fields) {
		set |= FieldSet(min(f.In(field), 1)) << field
	}
	return set
}

// packTurn brings the body's count to the lowest bits.
const packTurn = 12

// Pack returns the counts as a number that is small for a term that is only in the body.
func (f Frequency) Pack() uint32 { return bits.RotateLeft32(uint32(f&^exactForm), packTurn) }

// Unpack is the reverse of Pack.
func Unpack(packed uint32, exact bool) Frequency {
	f := Frequency(bits.RotateLeft32(packed, -packTurn))
	if exact {
		f |= exactForm
	}
	return f
}
