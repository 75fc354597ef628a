package shardd

import (
	"context"
	"errors"

	"golang.org/x/sync/semaphore"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/shard"
)

type queryService struct {
	clusterpb.UnimplementedQueryServiceServer
	store *store
	// turns bounds the rounds that run at once. More would end no sooner, and each holds memory.
	turns *semaphore.Weighted
}

func (q *queryService) Count(ctx context.Context, request *clusterpb.CountRequest) (response *clusterpb.CountResponse, _ error) {
	faults, err := q.search(ctx, request.GetShards(), func(set shard.Set) (err error) {
		response, err = set.Count(ctx, request)
		return err
	})
	if faults != nil {
		response = &clusterpb.CountResponse{Faults: faults}
	}
	return response, err
}

func (q *queryService) Rank(ctx context.Context, request *clusterpb.RankRequest) (response *clusterpb.RankResponse, _ error) {
	faults, err := q.search(ctx, shardsOf(request.GetScopes()), func(set shard.Set) (err error) {
		response, err = set.Rank(ctx, request)
		return err
	})
	if faults != nil {
		response = &clusterpb.RankResponse{Faults: faults}
	}
	return response, err
}

func (q *queryService) Fetch(ctx context.Context, request *clusterpb.FetchRequest) (response *clusterpb.FetchResponse, _ error) {
	faults, err := q.search(ctx, shardsOf(request.GetKeys()), func(set shard.Set) (err error) {
		response, err = set.Fetch(ctx, request)
		return err
	})
	if faults != nil {
		response = &clusterpb.FetchResponse{Faults: faults}
	}
	return response, err
}

func (q *queryService) Spell(ctx context.Context, request *clusterpb.SpellRequest) (response *clusterpb.SpellResponse, _ error) {
	faults, err := q.search(ctx, request.GetShards(), func(set shard.Set) (err error) {
		response, err = set.Spell(ctx, request)
		return err
	})
	if faults != nil {
		response = &clusterpb.SpellResponse{Faults: faults}
	}
	return response, err
}

func (q *queryService) Complete(ctx context.Context, request *clusterpb.CompleteRequest) (response *clusterpb.CompleteResponse, _ error) {
	faults, err := q.search(ctx, shardsOf(request.GetScopes()), func(set shard.Set) (err error) {
		response, err = set.Complete(ctx, request)
		return err
	})
	if faults != nil {
		response = &clusterpb.CompleteResponse{Faults: faults}
	}
	return response, err
}

func shardsOf[T interface{ GetShard() string }](items []T) []string {
	ids := make([]string, len(items))
	for i, item := range items {
		ids[i] = item.GetShard()
	}
	return ids
}

// search runs a round on exactly the named shards, keeping them open meanwhile, or says which it cannot.
func (q *queryService) search(ctx context.Context, ids []string, round func(shard.Set) error) ([]*clusterpb.ShardFault, error) {
	if err := q.turns.Acquire(ctx, 1); err != nil {
		return nil, toStatus(err)
	}
	defer q.turns.Release(1)
	set := make(shard.Set, len(ids))
	files := make([]*file, 0, len(ids))
	var faults []*clusterpb.ShardFault
	for _, id := range ids {
		f, err := q.store.takeShard(id)
		if err != nil {
			faults = append(faults, &clusterpb.ShardFault{Shard: id, Reason: err.Error()})
			continue
		}
		set[id], files = f.reader, append(files, f)
	}
	defer func() {
		for _, f := range files {
			f.users.Done()
		}
	}()
	if faults != nil {
		return faults, nil
	}

	err := round(set)
	fault, ok := errors.AsType[*shard.Fault](err)
	if !ok {
		return nil, toStatus(err)
	}
	if !errors.Is(fault, shard.ErrDamaged) {
		q.store.logger.ErrorContext(ctx, "a search failed in one shard", "shard", fault.Shard, "error", fault.Err)
	}
	for _, f := range files {
		if f.id == fault.Shard && errors.Is(fault, shard.ErrDamaged) {
			q.store.condemn(f, fault.Err)
		}
	}
	return []*clusterpb.ShardFault{{Shard: fault.Shard, Reason: fault.Err.Error()}}, nil
}
