package distributor

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/testenv"
	"github.com/muster-search/muster/internal/testenv/catalogtest"
	"github.com/muster-search/muster/internal/testenv/shardtest"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
	"github.com/muster-search/muster/shardd"
)

// patient limits keep a slow test machine from looking like a slow droplet.
var patient = Limits{Deadline: 10 * time.Minute, Grace: 5 * time.Minute}

// rig is a searcher with a real catalog and real droplets, named d0, d1 and so on.
type rig struct {
	*searcher
	t        *testing.T
	env      *catalogtest.Env
	droplets []*gate
}

// newRig starts a droplet for each memory budget.
func newRig(t *testing.T, limits Limits, memory ...uint64) *rig {
	t.Helper()
	r := &rig{t: t, env: catalogtest.New(t)}
	r.searcher = newSearcher(r.env.Catalog, r.env.Dialer, limits, testenv.Logger(t), nil)
	r.now = func() time.Time { return time.Date(2030, 6, 1, 12, 0, 0, 0, time.UTC) }
	for i, budget := range memory {
		name := fmt.Sprint("d", i)
		server, err := shardd.Start(t.Context(), shardd.Config{Name: name, Dir: t.TempDir(), Memory: budget, Logger: testenv.Logger(t)})
		r.check(err)
		t.Cleanup(func() { server.Close() })
		conn, err := r.env.Dialer.Conn(server.Address())
		r.check(err)
		g := &gate{name: name, store: clusterpb.NewStoreServiceClient(conn), query: clusterpb.NewQueryServiceClient(conn)}
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		r.check(err)
		front := cluster.NewServer()
		clusterpb.RegisterQueryServiceServer(front, g)
		var serving sync.WaitGroup
		serving.Go(func() { _ = front.Serve(listener) })
		g.stop = func() { front.Stop(); serving.Wait() }
		t.Cleanup(g.stop)
		r.env.AddDroplet(name, listener.Addr().String())
		r.droplets = append(r.droplets, g)
	}
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// shard puts the pages, as one shard, on the droplets with the given numbers.
func (r *rig) shard(pages []*musterv1.Page, droplets ...int) *musterv1.Shard {
	r.t.Helper()
	file := shardtest.Write(r.t, pages...)
	for _, i := range droplets {
		r.check(shardtest.Put(r.t.Context(), r.droplets[i].store, file.Header(1), file.Bytes(r.t)))
		file.Droplets = append(file.Droplets, r.droplets[i].name)
	}
	return file.Shard
}

func (r *rig) publish(domain string, shards ...*musterv1.Shard) {
	r.t.Helper()
	r.check(r.env.Catalog.PutDomain(r.t.Context(), domain, func(d *musterv1.Domain) error {
		d.Generation = &musterv1.Generation{Number: d.GetGeneration().GetNumber() + 1, Shards: shards}
		return nil
	}))
}

func (r *rig) agency(id string, scopes ...*musterv1.Scope) {
	r.t.Helper()
	r.check(r.env.Catalog.PutAgency(r.t.Context(), id, func(a *musterv1.Agency) error {
		a.Scopes = scopes
		return nil
	}))
}

func (r *rig) control(id string, controls *musterv1.Controls) {
	r.t.Helper()
	r.check(r.env.Catalog.PutAgency(r.t.Context(), id, func(a *musterv1.Agency) error {
		a.Controls = proto.CloneOf(controls)
		return nil
	}))
}

func (r *rig) takeDown(domain string, takedowns ...*musterv1.Takedown) {
	r.t.Helper()
	r.check(r.env.Catalog.PutDomain(r.t.Context(), domain, func(d *musterv1.Domain) error {
		d.Takedowns = takedowns
		return nil
	}))
}

func (r *rig) search(request *musterv1.SearchRequest) *musterv1.SearchResponse {
	r.t.Helper()
	response, err := r.Search(r.t.Context(), request)
	r.check(err)
	return response
}

// gate stands in front of a droplet, notes each call, and can hold it up or fail it.
type gate struct {
	clusterpb.UnimplementedQueryServiceServer
	name  string
	store clusterpb.StoreServiceClient
	query clusterpb.QueryServiceClient
	stop  func()

	mu     sync.Mutex
	rounds []string
	hooks  map[string]func(context.Context) error
}

var rounds = []string{"count", "rank", "fetch"}

func (g *gate) before(round string, hook func(context.Context) error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.hooks = map[string]func(context.Context) error{round: hook}
}

// stall holds up a round's calls until the result is called.
func (g *gate) stall(round string) (release func()) {
	released := make(chan struct{})
	g.before(round, func(ctx context.Context) error {
		select {
		case <-released:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	return sync.OnceFunc(func() { close(released) })
}

// calls returns the rounds called since it was last asked.
func (g *gate) calls() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	defer func() { g.rounds = nil }()
	return slices.Clone(g.rounds)
}

func (g *gate) enter(ctx context.Context, round string) error {
	g.mu.Lock()
	g.rounds = append(g.rounds, round)
	hook := g.hooks[round]
	g.mu.Unlock()
	if hook == nil {
		return nil
	}
	return hook(ctx)
}

func (g *gate) Count(ctx context.Context, request *clusterpb.CountRequest) (*clusterpb.CountResponse, error) {
	if err := g.enter(ctx, "count"); err != nil {
		return nil, err
	}
	return g.query.Count(ctx, request)
}

func (g *gate) Rank(ctx context.Context, request *clusterpb.RankRequest) (*clusterpb.RankResponse, error) {
	if err := g.enter(ctx, "rank"); err != nil {
		return nil, err
	}
	return g.query.Rank(ctx, request)
}

func (g *gate) Fetch(ctx context.Context, request *clusterpb.FetchRequest) (*clusterpb.FetchResponse, error) {
	if err := g.enter(ctx, "fetch"); err != nil {
		return nil, err
	}
	return g.query.Fetch(ctx, request)
}

func (g *gate) Spell(ctx context.Context, request *clusterpb.SpellRequest) (*clusterpb.SpellResponse, error) {
	if err := g.enter(ctx, "spell"); err != nil {
		return nil, err
	}
	return g.query.Spell(ctx, request)
}

func (g *gate) Complete(ctx context.Context, request *clusterpb.CompleteRequest) (*clusterpb.CompleteResponse, error) {
	if err := g.enter(ctx, "complete"); err != nil {
		return nil, err
	}
	return g.query.Complete(ctx, request)
}
