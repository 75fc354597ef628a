package distributor

import (
	"sync"
	"time"
)

const (
	// A droplet that fails or is slow is asked last for a while, twice as long each time in a row.
	leastCoolOff, mostCoolOff = time.Second, 30 * time.Second
	// leastHedge is the soonest that a second copy is asked.
	leastHedge = 5 * time.Millisecond
	// Each search earns a part of a hedge, so hedges cannot add more than that to the load.
	hedgeShare, hedgeBurst = 0.05, 10
)

// vitals is what a distributor has seen of the droplets lately. It changes which copies are asked and how
// long they are waited for, and never an answer over the same domains.
type vitals struct {
	mu     sync.Mutex
	ailing map[string]ailment
	// mean and deviation are moving averages of a call's time.
	mean, deviation time.Duration
	spent           float64
}

type ailment struct {
	until   time.Time
	coolOff time.Duration
	// silent says that it let a whole search go by without an answer, and has given none since.
	silent bool
}

// heard notes the end of a call.
func (h *vitals) heard(droplet string, took time.Duration, err error) {
	if err != nil {
		h.coolOff(droplet, false)
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	usual := h.hedgeDelay()
	if a, ok := h.ailing[droplet]; ok {
		if a.silent = false; took < usual && time.Now().After(a.until) {
			delete(h.ailing, droplet)
		} else {
			h.ailing[droplet] = a
		}
	}
	// One slow droplet must not teach that slow is usual, though a fleet that is slow soon does.
	off := min(took, 2*usual) - h.mean
	h.mean, h.deviation = h.mean+off/32, h.deviation+(off.Abs()-h.deviation)/32
}

func (h *vitals) hedgeDelay() time.Duration { return max(h.mean+4*h.deviation, leastHedge) }

func (h *vitals) coolOff(droplet string, silent bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ailing == nil {
		h.ailing = map[string]ailment{}
	}
	a, now := h.ailing[droplet], time.Now()
	if now.After(a.until) {
		a.coolOff = min(max(2*a.coolOff, leastCoolOff), mostCoolOff)
		a.until = now.Add(a.coolOff)
	}
	a.silent = a.silent || silent
	h.ailing[droplet] = a
}

// state reports whether a droplet is cooling off, and whether for being silent.
func (h *vitals) state(droplet string) (cooling, silent bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	a, ok := h.ailing[droplet]
	cooling = ok && time.Now().Before(a.until)
	return cooling, cooling && a.silent
}

// begin notes a search that could hedge, and returns how long a call may take before it should.
func (h *vitals) begin() time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.spent = max(h.spent-hedgeShare, 0)
	return h.hedgeDelay()
}

// mayHedge takes a hedge from the budget. Going round droplets that are known to ail is free.
func (h *vitals) mayHedge(slow []string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, droplet := range slow {
		if _, known := h.ailing[droplet]; !known {
			if h.spent+1 > hedgeBurst {
				return false
			}
			h.spent++
			break
		}
	}
	return true
}
