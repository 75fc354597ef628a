package distributor

import (
	"sync/atomic"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const retryAfter = time.Second

// admission bounds the searches that are with the droplets. Nothing queues: a search that waited
// would use up its deadline and then be work for nothing.
type admission struct {
	limit    int64
	inFlight atomic.Int64
}

// enter returns how full it is, from 0 to 1. Unless it refuses, leave must follow.
func (a *admission) enter() (load float64, _ error) {
	n := a.inFlight.Add(1)
	if n > a.limit {
		a.leave()
		return 0, overloaded("the server is busy with its limit of %d searches at once", a.limit)
	}
	return float64(n-1) / float64(a.limit), nil
}

func (a *admission) leave() { a.inFlight.Add(-1) }

// lighten leaves out optional work, the more the higher the load.
func (q *question) lighten(load float64) {
	if load >= 0.5 && q.facets {
		q.facets, q.shed = false, append(q.shed, musterv1.Shed_SHED_FACETS)
	}
	// A later page of a corrected query cannot be found without the correction.
	if load >= 0.5 && q.spell && !q.token.GetCorrected() {
		q.spell, q.shed = false, append(q.shed, musterv1.Shed_SHED_SPELLING)
	}
	if load >= 0.75 {
		q.bare, q.shed = true, append(q.shed, musterv1.Shed_SHED_SNIPPETS)
	}
}

func overloaded(format string, args ...any) error {
	// Only a status of OK can take no details.
	refusal, _ := status.Newf(codes.ResourceExhausted, format+"; try again in a second", args...).WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(retryAfter)})
	return refusal.Err()
}
