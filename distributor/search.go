package distributor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// search gets the best answer to one question that the droplets can give in time.
//
// Every answer comes from one attempt, which runs all its rounds on one plan and so is exact over
// the domains that the plan covers. Nothing is carried from one attempt into another. When a
// droplet fails, a new attempt goes without it. When one is late, a new attempt goes without it
// beside the old one, which may yet give the better answer.
type search struct {
	question   *question
	index      *index
	fleet      fleet
	statistics *statisticsCache
	seed       uint64
	// budget is the time for it all, and patience how long one call may take before it is late.
	budget, patience time.Duration
	// update, if set, is given each answer that a better one may follow.
	update func(*result) error
}

// result is how an attempt ended: with an answer, or with the troubles that stopped it.
type result struct {
	plan    *plan
	hits    []*musterv1.Hit
	total   uint32
	relaxed bool
	trouble troubles
}

// checksPerPatience is how often calls are checked for lateness. One counts as late a check early,
// so that it is acted on within the patience.
const checksPerPatience = 5

func (s *search) run(caller context.Context) (*result, error) {
	if len(s.question.query.GetClauses()) == 0 {
		return &result{plan: &plan{covered: s.index}}, nil
	}
	var attempts sync.WaitGroup
	defer attempts.Wait()
	ctx, cancel := context.WithTimeout(caller, s.budget)
	defer cancel()
	step := max(s.patience/checksPerPatience, time.Millisecond)
	check := time.NewTicker(step)
	defer check.Stop()

	var calls openCalls
	var tried []*plan
	results := make(chan *result)
	try := func(p *plan) {
		if p.hopeless() || slices.ContainsFunc(tried, p.equal) {
			return
		}
		tried = append(tried, p)
		attempts.Go(func() {
			r := (&attempt{search: s, plan: p, calls: &calls}).run(ctx)
			select {
			case results <- r:
			case <-ctx.Done():
			}
		})
	}

	var best, sent *result
	failed := troubles{}
	ideal := newPlan(s.index, s.fleet, failed, s.seed)
	for {
		switch {
		case best != nil && len(best.plan.missing) <= len(ideal.missing):
			return best, nil
		case ideal.hopeless():
			return nil, unavailable("no domain can be searched", ideal.missing)
		case best != sent && s.update != nil:
			if err := s.update(best); err != nil {
				return nil, err
			}
			sent = best
		}
		try(ideal)
		select {
		case r := <-results:
			if r.trouble != nil {
				maps.Copy(failed, r.trouble)
				ideal = newPlan(s.index, s.fleet, failed, s.seed)
			} else if best == nil || len(r.plan.missing) < len(best.plan.missing) {
				best = r
			}
		case <-check.C:
			if p := s.without(failed, calls.openFor(s.patience-step*3/2)); best == nil || len(p.missing) < len(best.plan.missing) {
				try(p)
			}
		case <-ctx.Done():
			if err := caller.Err(); err != nil {
				return nil, status.FromContextError(err).Err()
			}
			if best == nil {
				return nil, status.Errorf(codes.Unavailable, "no domain answered within the deadline of %v", s.budget.Round(time.Millisecond))
			}
			return best, nil
		}
	}
}

// without plans around both the copies that failed and the droplets that are late.
func (s *search) without(failed troubles, late []string) *plan {
	avoid := troubles{}
	for _, droplet := range late {
		avoid[replica{droplet: droplet}] = lateReason
	}
	maps.Copy(avoid, failed)
	return newPlan(s.index, s.fleet, avoid, s.seed)
}

// unavailable names the first few missing domains, and why they are.
func unavailable(what string, missing []*musterv1.MissingDomain) error {
	const most = 5
	var causes []string
	for _, m := range missing[:min(len(missing), most)] {
		causes = append(causes, fmt.Sprintf("%s (%s)", m.GetDomain(), m.GetReason()))
	}
	if len(missing) > most {
		causes = append(causes, fmt.Sprintf("%d more", len(missing)-most))
	}
	return status.Errorf(codes.Unavailable, "%s: %s", what, strings.Join(causes, ", "))
}

// openCalls is the calls of one search that have not returned.
type openCalls struct {
	mu    sync.Mutex
	calls []*openCall
}

type openCall struct {
	droplet string
	began   time.Time
}

func (o *openCalls) begin(droplet string) (end func()) {
	call := &openCall{droplet, time.Now()}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.calls = append(o.calls, call)
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.calls = slices.DeleteFunc(o.calls, func(c *openCall) bool { return c == call })
	}
}

// openFor returns the droplets that have had a call for at least so long.
func (o *openCalls) openFor(age time.Duration) []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	var droplets []string
	for _, call := range o.calls {
		if time.Since(call.began) >= age {
			droplets = append(droplets, call.droplet)
		}
	}
	return droplets
}
