package distributor

import (
	"testing"
	"time"
)

func TestTheLimitFollowsWhatTheDropletsCanDo(t *testing.T) {
	a := newAdmission(Limits{}.withDefaults())
	// round fills it, ends every search alike, and returns how many were let in.
	round := func(took time.Duration, partial bool) (n int) {
		for _, err := a.enter(); err == nil; _, err = a.enter() {
			n++
		}
		for range n {
			a.leave(took, partial)
		}
		return n
	}
	if first, second := round(time.Second, true), round(time.Second, false); first != 256 || second != 256 {
		t.Errorf("%d are let in at first, and %d after waits for a droplet that is out", first, second)
	}
	if n := round(time.Second, false); n != 32 {
		t.Errorf("after slow searches, %d are let in", n)
	}
	for range 20 {
		round(time.Millisecond, false)
	}
	if n := round(time.Millisecond, false); n != 256 {
		t.Errorf("after quick searches, %d are let in", n)
	}
}
