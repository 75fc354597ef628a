package shard

import "slices"

// cursor walks a term's list. Its list is nil where the shard lacks the term.
type cursor struct {
	*list
	at int
}

// seek moves to the first page at or after the given one, and reports whether it is that page.
func (c *cursor) seek(page uint32) bool {
	if c.list == nil {
		return false
	}
	pages, at := c.pages, c.at
	// The next match is mostly a few steps on, but may be far in the list of a common word.
	for stop := min(at+8, len(pages)); at < stop && pages[at] < page; {
		at++
	}
	if at < len(pages) && pages[at] < page {
		step := 16
		for ; at+step < len(pages) && pages[at+step] < page; step *= 2 {
			at += step
		}
		ahead, _ := slices.BinarySearch(pages[at:min(at+step, len(pages))], page)
		at += ahead
	}
	c.at = at
	return at < len(pages) && pages[at] == page
}
