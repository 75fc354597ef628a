package distributor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/rank"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

var errMalformed = errors.New("its answer does not fit the question")

// attempt runs the rounds of a search on one plan, with one call to each droplet in each round.
type attempt struct {
	search *search
	plan   *plan
	calls  *openCalls

	// mu guards the rest, which the calls of a round add to as they return.
	mu         sync.Mutex
	statistics *clusterpb.Statistics
	keys       []*clusterpb.Key
	result     result
}

// run returns an answer, or a result whose trouble is not nil. That is empty if the context ended.
func (a *attempt) run(ctx context.Context) *result {
	a.result.plan = a.plan
	q := a.search.question
	err := a.count(ctx)
	if err == nil {
		err = a.rank(ctx, q.all)
	}
	// Only the sum over all droplets can say that nothing matches.
	if err == nil && q.relax && a.result.total == 0 {
		err = a.rank(ctx, false)
		a.result.relaxed = a.result.total > 0
	}
	if err == nil {
		err = a.fetch(ctx)
	}
	if err != nil && a.result.trouble == nil {
		a.result.trouble = troubles{}
	}
	return &a.result
}

// alone reports that one droplet has everything. It can then count, rank and fetch in one call.
func (a *attempt) alone() bool { return len(a.plan.parts) <= 1 }

func (a *attempt) count(ctx context.Context) error {
	terms := a.search.question.query.GetTerms()
	if a.alone() {
		return nil
	}
	if a.statistics = a.search.statistics.get(a.plan.covered, terms); a.statistics != nil {
		return nil
	}
	a.statistics = rank.NewStatistics(len(terms))
	err := a.round(ctx, a.plan.parts, func(ctx context.Context, client clusterpb.QueryServiceClient, p part) ([]*clusterpb.ShardFault, error) {
		request := &clusterpb.CountRequest{Terms: terms, Shards: make([]string, len(p.scopes))}
		for i, scope := range p.scopes {
			request.Shards[i] = scope.GetShard()
		}
		response, err := client.Count(ctx, request)
		if err != nil || len(response.GetFaults()) > 0 {
			return response.GetFaults(), err
		}
		if !rank.Fits(response.GetStatistics(), len(terms)) {
			return nil, errMalformed
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		rank.Add(a.statistics, response.GetStatistics())
		return nil, nil
	})
	if err == nil {
		a.search.statistics.put(a.plan.covered, terms, a.statistics)
	}
	return err
}

func (a *attempt) rank(ctx context.Context, all bool) error {
	q := a.search.question
	return a.round(ctx, a.plan.parts, func(ctx context.Context, client clusterpb.QueryServiceClient, p part) ([]*clusterpb.ShardFault, error) {
		request := &clusterpb.RankRequest{Scopes: p.scopes, Query: q.query, All: all, Statistics: a.statistics, Limit: uint32(q.end())}
		if a.alone() {
			request.FetchFrom = new(uint32(q.start()))
		}
		response, err := client.Rank(ctx, request)
		if err != nil || len(response.GetFaults()) > 0 {
			return response.GetFaults(), err
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		a.keys = rank.Merge(a.keys, response.GetKeys(), q.end())
		a.result.total += response.GetTotal()
		a.result.hits = response.GetHits()
		return nil, nil
	})
}

func (a *attempt) fetch(ctx context.Context) error {
	shown := a.keys[min(a.search.question.start(), len(a.keys)):]
	if len(shown) == 0 {
		return nil
	}
	// places has, for each droplet, where on the page its hits go.
	places := map[string][]int{}
	var parts []part
	for _, p := range a.plan.parts {
		for i, key := range shown {
			if slices.ContainsFunc(p.scopes, func(scope *clusterpb.ShardScope) bool { return scope.GetShard() == key.GetShard() }) {
				places[p.droplet] = append(places[p.droplet], i)
			}
		}
		if places[p.droplet] != nil {
			parts = append(parts, p)
		}
	}
	a.result.hits = make([]*musterv1.Hit, len(shown))
	return a.round(ctx, parts, func(ctx context.Context, client clusterpb.QueryServiceClient, p part) ([]*clusterpb.ShardFault, error) {
		request := &clusterpb.FetchRequest{Query: a.search.question.query}
		for _, place := range places[p.droplet] {
			request.Keys = append(request.Keys, shown[place])
		}
		response, err := client.Fetch(ctx, request)
		if err != nil || len(response.GetFaults()) > 0 {
			return response.GetFaults(), err
		}
		if len(response.GetHits()) != len(request.GetKeys()) {
			return nil, errMalformed
		}
		for i, hit := range response.GetHits() {
			a.result.hits[places[p.droplet][i]] = hit
		}
		return nil, nil
	})
}

type call func(context.Context, clusterpb.QueryServiceClient, part) ([]*clusterpb.ShardFault, error)

// round calls the droplets in parallel. The first failure ends it, and is noted as trouble.
func (a *attempt) round(ctx context.Context, parts []part, do call) error {
	if len(parts) == 1 {
		return a.ask(ctx, parts[0], do)
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, p := range parts {
		group.Go(func() error { return a.ask(ctx, p, do) })
	}
	return group.Wait()
}

func (a *attempt) ask(ctx context.Context, p part, do call) error {
	defer a.calls.begin(p.droplet)()
	var faults []*clusterpb.ShardFault
	client, err := a.search.fleet.client(p.droplet)
	if err == nil {
		faults, err = do(ctx, client, p)
	}
	if err == nil && len(faults) == 0 {
		return nil
	}
	// A call that was called off says nothing about its droplet.
	if ctx.Err() != nil {
		return ctx.Err()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.result.trouble == nil {
		a.result.trouble = troubles{}
	}
	if err != nil {
		a.result.trouble[replica{droplet: p.droplet}] = describe(err)
		return err
	}
	for _, fault := range faults {
		a.result.trouble[replica{p.droplet, fault.GetShard()}] = fmt.Sprintf("cannot search shard %.12s: %s", fault.GetShard(), fault.GetReason())
	}
	return errors.New("a shard cannot be searched")
}
