package fetch

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// maxPause is the longest Retry-After that is taken at its word.
const maxPause = 24 * time.Hour

// pace keeps the time between a host's requests.
type pace struct {
	mu    sync.Mutex
	delay time.Duration
	last  time.Time // when the host had last received a request
	held  time.Time // no request until then
}

// SetDelay sets the least time between requests. With any delay, the caller sends one request at a time.
func (p *pace) SetDelay(delay time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.delay = delay
}

// Delay returns the least time between requests.
func (p *pace) Delay() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.delay
}

// Hold leaves the host alone until the given time.
func (p *pace) Hold(until time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if until.After(p.held) {
		p.held = until
	}
}

// received starts the delay. The host is only known to have a request once it answers, so the delay
// runs from then. So that a slow host still gets 96% of its ceiling, a request is also taken to have
// arrived a 25th of the delay after it was sent, provided that this is well above a network's jitter.
func (p *pace) received(sent, answered time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.last = answered
	if transit := p.delay / 25; transit >= 40*time.Millisecond && !sent.IsZero() && answered.Sub(sent) > transit {
		p.last = sent.Add(transit)
	}
}

// Wait returns when the host may be asked again.
func (p *pace) Wait(ctx context.Context) error {
	for {
		p.mu.Lock()
		wait := max(time.Until(p.last.Add(p.delay)), time.Until(p.held))
		p.mu.Unlock()
		if wait <= 0 {
			return ctx.Err()
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// RetryAfter returns the pause that an answer asks for, or 0.
func RetryAfter(header http.Header, now time.Time) time.Duration {
	value := strings.TrimSpace(header.Get("Retry-After"))
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, maxPause.Seconds()) * float64(time.Second))
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// The date is by the host's clock.
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		now = date
	}
	return min(max(until.Sub(now), 0), maxPause)
}
