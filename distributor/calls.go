package distributor

import (
	"slices"
	"sync"
	"time"
)

// openCalls is the calls of one search that have not returned.
type openCalls struct {
	mu    sync.Mutex
	calls []*openCall
}

type openCall struct {
	droplet string
	began   time.Time
}

func (c *openCall) age() time.Duration { return time.Since(c.began) }

func (o *openCalls) begin(droplet string) *openCall {
	call := &openCall{droplet, time.Now()}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.calls = append(o.calls, call)
	return call
}

func (o *openCalls) end(call *openCall) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.calls = slices.DeleteFunc(o.calls, func(c *openCall) bool { return c == call })
}

// openFor returns the droplets that have had a call for at least so long.
func (o *openCalls) openFor(age time.Duration) []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	var droplets []string
	for _, call := range o.calls {
		if call.age() >= age {
			droplets = append(droplets, call.droplet)
		}
	}
	return droplets
}
