package terminal

import (
	"fmt"
	"io"
	"time"
)

// Progress reports on long work: in one redrawn line on a terminal, and in a line every few seconds
// elsewhere. Work that ends quickly prints nothing.
type Progress struct {
	w     io.Writer
	live  bool
	drawn bool
	last  time.Time
}

// NewProgress starts the clock.
func NewProgress(w io.Writer) *Progress { return &Progress{w: w, live: Is(w), last: time.Now()} }

// Set says where the work has got to. It may be called as often as is convenient.
func (p *Progress) Set(format string, args ...any) {
	switch waited := time.Since(p.last); {
	case p.live && waited > 100*time.Millisecond:
		fmt.Fprint(p.w, "\r\x1b[K", Line(fmt.Sprintf(format, args...)))
		p.drawn, p.last = true, time.Now()
	case waited > 5*time.Second:
		fmt.Fprintln(p.w, Line(fmt.Sprintf(format, args...)))
		p.last = time.Now()
	}
}

// Note prints a line that stays.
func (p *Progress) Note(text string) {
	p.Clear()
	fmt.Fprintln(p.w, Line(text))
}

// Clear makes way for other output.
func (p *Progress) Clear() {
	if p.drawn {
		fmt.Fprint(p.w, "\r\x1b[K")
		p.drawn = false
	}
}
