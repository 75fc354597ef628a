package rank

import "time"

// Page is what a score needs to know of a page, whatever the query.
type Page struct {
	// Updated is when it last changed, or else when it was created.
	Updated Moment
	// Lengths is how many words each field has.
	Lengths [Fields]uint32
	// Links is the bit length of the number of pages that link to it, and Depth the number of parts in its path.
	Links, Depth uint8
	// Document reports a file such as a PDF, rather than a web page.
	Document bool
}

// Moment is a number of seconds since the start of the year 1. Zero stands for no date, and so sorts before all.
type Moment uint64

// Day is the length of a day.
const Day Moment = 24 * 60 * 60

// MomentOf converts a time. The zero time gives the zero Moment.
func MomentOf(t time.Time) Moment {
	return Moment(max(t.Unix()-time.Time{}.Unix(), 0))
}

// The priors are mild, so that they settle near ties and never bury a better match.

// abovePriors is more than any product of them.
const abovePriors = 1.201

func (p *Page) linksFactor() float64 { return 1 + float64(0.02*float64(min(p.Links, 10))) }

func (p *Page) depthFactor() float64 { return 1 - float64(0.01*float64(min(p.Depth, 8))) }

func (p *Page) typeFactor() float64 {
	if p.Document {
		return 0.85
	}
	return 1
}

// ageFactor falls from 1 toward 0.9, and is half way there at two years, which is what an undated page counts as.
func (p *Page) ageFactor(now Moment) float64 {
	const half = float64(730 * Day)
	if p.Updated == 0 {
		return 0.95
	}
	return 0.9 + 0.1*half/(half+float64(now-min(p.Updated, now)))
}
