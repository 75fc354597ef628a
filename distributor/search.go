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
// droplet fails, a new attempt goes without it. When one is slow, a new attempt goes without it
// beside the old one: soon if other copies make up for it (a hedge), and otherwise once it is late.
type search struct {
	work       work
	index      *index
	fleet      fleet
	statistics *statisticsCache
	vitals     *vitals
	seed       uint64
	// budget is the time for it all, and patience how long one call may take before it is late. A
	// droplet that has been silent gets only the grace.
	budget, patience, grace time.Duration
	// hedging is off under load, when every droplet is slow and more calls would only make them slower.
	hedging bool
	// update, if set, is given each answer that a better one may follow.
	update func(*result) error

	// hedges counts the hedges that run made.
	hedges int
}

// work runs the rounds of an attempt, and fills in its result.
type work func(context.Context, *attempt) error

// result is how an attempt ended: with an answer, or with the troubles that stopped it.
type result struct {
	covered *index
	missing []*musterv1.MissingDomain
	trouble troubles

	hits        []*musterv1.Hit
	total       uint32
	relaxed     bool
	correction  *musterv1.Correction
	facets      []*musterv1.Facet
	shed        []musterv1.Shed
	suggestions []string
}

func (r *result) coverage() *musterv1.Coverage {
	return &musterv1.Coverage{Complete: len(r.missing) == 0, Missing: r.missing}
}

// checksPerPatience is how often calls are checked for lateness. One counts as late a check early,
// so that it is acted on within the patience.
const checksPerPatience = 5

func (s *search) run(caller context.Context) (*result, error) {
	var attempts sync.WaitGroup
	defer attempts.Wait()
	// The calls get no deadline of their own, so those that are open when time is up can still be seen.
	ctx, cancel := context.WithCancel(caller)
	defer cancel()
	deadline := time.Now().Add(s.budget)
	step := max(min(s.patience, s.grace)/checksPerPatience, time.Millisecond)
	pause, hedgeDelay := step, s.budget
	if s.index.replicated && s.hedging {
		hedgeDelay = s.vitals.begin()
		pause = min(pause, hedgeDelay)
	}
	check := time.NewTimer(min(pause, s.budget))
	defer check.Stop()

	var calls openCalls
	var tried []*plan
	results := make(chan *result)
	untried := func(p *plan) bool { return !p.hopeless() && !slices.ContainsFunc(tried, p.equal) }
	try := func(p *plan) {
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
	ideal := s.without(failed, nil)
	for {
		switch {
		case best != nil && len(best.missing) <= len(ideal.missing):
			for _, outrun := range calls.openFor(hedgeDelay) {
				s.vitals.coolOff(outrun, false)
			}
			return best, nil
		case ideal.hopeless():
			return nil, unavailable("no domain can be searched", ideal.missing)
		case best != sent && s.update != nil:
			if err := s.update(best); err != nil {
				return nil, err
			}
			sent = best
		}
		if untried(ideal) {
			try(ideal)
		}
		select {
		case r := <-results:
			if r.trouble != nil {
				maps.Copy(failed, r.trouble)
				ideal = s.without(failed, nil)
			} else if best == nil || len(r.missing) < len(best.missing) {
				best = r
			}
		case <-check.C:
			if time.Now().After(deadline) {
				return s.timeUp(best, &calls)
			}
			if s.giveUpOnSilent(failed, &calls) {
				ideal = s.without(failed, nil)
			}
			if slow := calls.openFor(hedgeDelay * 3 / 4); len(slow) > 0 {
				if p := s.hedge(failed, slow, ideal); p != nil && untried(p) && s.vitals.mayHedge(slow) {
					s.hedges++
					try(p)
				}
			}
			if late := calls.openFor(s.patience - step*3/2); len(late) > 0 {
				if p := s.without(failed, late); untried(p) && (best == nil || len(p.missing) < len(best.missing)) {
					try(p)
				}
			}
			check.Reset(min(pause, time.Until(deadline)))
			pause = min(pause*3/2, step)
		case <-ctx.Done():
			return nil, status.FromContextError(ctx.Err()).Err()
		}
	}
}

// hedge returns a plan that covers as much as the ideal one without the slow droplets, or without the slowest.
func (s *search) hedge(failed troubles, slow []string, ideal *plan) *plan {
	for _, avoid := range [][]string{slow, slow[:1]} {
		if p := s.without(failed, avoid); len(p.missing) == len(ideal.missing) {
			return p
		}
	}
	return nil
}

// giveUpOnSilent keeps a frozen droplet from making every search wait out its deadline.
func (s *search) giveUpOnSilent(failed troubles, calls *openCalls) (gaveUp bool) {
	for _, droplet := range calls.openFor(s.grace) {
		if _, silent := s.vitals.state(droplet); silent {
			failed[replica{droplet: droplet}], gaveUp = lateReason, true
		}
	}
	return gaveUp
}

func (s *search) timeUp(best *result, calls *openCalls) (*result, error) {
	for _, droplet := range calls.openFor(max(s.budget/2, 2*s.grace)) {
		s.vitals.coolOff(droplet, true)
	}
	if best == nil {
		return nil, status.Errorf(codes.Unavailable, "no domain answered within the deadline of %v", s.budget.Round(time.Millisecond))
	}
	return best, nil
}

// without plans around both the copies that failed and the droplets that are late.
func (s *search) without(failed troubles, late []string) *plan {
	avoid := troubles{}
	for _, droplet := range late {
		avoid[replica{droplet: droplet}] = lateReason
	}
	maps.Copy(avoid, failed)
	return newPlan(s.index, avoid, s.seed, func(droplet string) bool {
		cooling, _ := s.vitals.state(droplet)
		return cooling || s.fleet.down(droplet)
	})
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
