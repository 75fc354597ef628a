package distributor

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/muster-search/muster/internal/clusterpb"
)

var errMalformed = errors.New("its answer does not fit the question")

// attempt runs the rounds of a search on one plan, with one call to each droplet in each round.
type attempt struct {
	search *search
	plan   *plan
	calls  *openCalls
	// totals is set by the first count, unless one droplet has everything.
	totals *totals

	// mu guards the result, and whatever the calls of a round add to as they return.
	mu     sync.Mutex
	result result
}

// run returns an answer, or a result whose trouble is not nil. That is empty if the context ended.
func (a *attempt) run(ctx context.Context) *result {
	a.result.covered, a.result.missing = a.plan.covered, a.plan.missing
	if len(a.plan.parts) == 0 {
		return &a.result
	}
	if err := a.search.work(ctx, a); err != nil && a.result.trouble == nil {
		a.result.trouble = troubles{}
	}
	return &a.result
}

// alone reports that one droplet has everything. It can then count, rank and fetch in one call.
func (a *attempt) alone() bool { return len(a.plan.parts) == 1 }

// reply is any droplet's response.
type reply interface {
	GetFaults() []*clusterpb.ShardFault
}

// round calls the droplets in parallel, and gives take each reply as it arrives, one at a time. The first
// failure ends the round, and is noted as trouble.
func round[R reply](ctx context.Context, a *attempt, parts []part, call func(context.Context, clusterpb.QueryServiceClient, part) (R, error), take func(part, R) error) error {
	ask := func(ctx context.Context, p part) error {
		open := a.calls.begin(p.droplet)
		var response R
		client, err := a.search.fleet.client(p.droplet)
		if err == nil {
			response, err = call(ctx, client, p)
		}
		a.calls.end(open)
		// A call that was called off says nothing about its droplet.
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		a.search.vitals.heard(p.droplet, open.age(), err)
		a.mu.Lock()
		defer a.mu.Unlock()
		if err == nil && len(response.GetFaults()) == 0 {
			err = take(p, response)
		}
		return a.note(p.droplet, response.GetFaults(), err)
	}
	if len(parts) == 1 {
		return ask(ctx, parts[0])
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, p := range parts {
		group.Go(func() error { return ask(ctx, p) })
	}
	return group.Wait()
}

func (a *attempt) note(droplet string, faults []*clusterpb.ShardFault, err error) error {
	if err == nil && len(faults) == 0 {
		return nil
	}
	if a.result.trouble == nil {
		a.result.trouble = troubles{}
	}
	if err != nil {
		a.result.trouble[replica{droplet: droplet}] = describe(err)
		return err
	}
	for _, fault := range faults {
		a.result.trouble[replica{droplet, fault.GetShard()}] = fmt.Sprintf("cannot search shard %.12s: %s", fault.GetShard(), fault.GetReason())
	}
	return errors.New("a shard cannot be searched")
}
