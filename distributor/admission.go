package distributor

import (
	"sync"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/muster-search/muster/distributor/internal/door"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// admission bounds the searches that are with the droplets. Nothing queues: a search that waited
// would use up its deadline and then be work for nothing.
//
// The limit follows what the droplets can do. It falls while searches take longer than the target, so that
// those let in end well within their deadline, and rises again once they do not.
type admission struct {
	least, most float64
	target      time.Duration

	mu              sync.Mutex
	limit, inFlight float64
}

// busy is the load from which a search does nothing optional.
const busy = 0.5

func newAdmission(limits Limits) *admission {
	most := float64(limits.InFlight)
	return &admission{least: max(most/8, 1), most: most, limit: most, target: limits.Deadline / 8}
}

// enter returns how full it is, from 0 to 1. Unless it refuses, leave must follow.
func (a *admission) enter() (load float64, _ error) {
	a.mu.Lock()
	load, limit := a.inFlight/a.limit, a.limit
	if load < 1 {
		a.inFlight++
	}
	a.mu.Unlock()
	if load >= 1 {
		return 0, overloaded("the server is busy with its limit of %.0f searches at once", limit)
	}
	return load, nil
}

// leave takes how long the search took. A partial answer waited for a droplet that is out, which says nothing of load.
func (a *admission) leave(took time.Duration, partial bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if took < a.target {
		a.limit = min(a.limit+0.25, a.most)
	} else if !partial && a.inFlight > a.least {
		a.limit = max(a.limit*0.98, a.least)
	}
	a.inFlight--
}

func (a *admission) load() float64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.inFlight / a.limit
}

func (a *admission) count() float64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.inFlight
}

// lighten leaves out optional work, the more the higher the load.
func (q *question) lighten(load float64) {
	if load >= busy && q.facets {
		q.facets, q.shed = false, append(q.shed, musterv1.Shed_SHED_FACETS)
	}
	// A later page of a corrected query cannot be found without the correction.
	if load >= busy && q.spell && !q.token.GetCorrected() {
		q.spell, q.shed = false, append(q.shed, musterv1.Shed_SHED_SPELLING)
	}
	if load >= 0.75 {
		q.bare, q.shed = true, append(q.shed, musterv1.Shed_SHED_SNIPPETS)
	}
}

func overloaded(format string, args ...any) error {
	// Only a status of OK can take no details.
	refusal, _ := status.Newf(codes.ResourceExhausted, format+"; try again in a second", args...).WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(door.RetryAfter)})
	return refusal.Err()
}
