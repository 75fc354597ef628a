// Package shardd is a droplet: it holds shards, and searches those that a distributor names.
package shardd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"

	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/cpu"
	"github.com/muster-search/muster/internal/requestid"
	"github.com/muster-search/muster/internal/shard"
)

const (
	defaultMemory = 300 << 20
	// stopGrace is how long calls in progress get to end when the droplet stops.
	stopGrace = 2 * time.Second
)

// Config describes a droplet.
type Config struct {
	// Name is how the catalog knows the droplet. It must be unique, and the same after a restart.
	Name string
	// Dir holds all its state.
	Dir string
	// Listen and Gossip are its gRPC and gossip addresses. Empty means a free loopback port, kept across restarts.
	Listen, Gossip string
	// Advertise is the address at which others reach Listen, where that is another, as behind a NAT.
	Advertise string
	// Credentials is the folder that `muster credentials` made. Without one, only loopback addresses may be listened on.
	Credentials string
	// Join has the gossip addresses of other members.
	Join []string
	// Memory is the budget from which its caches are sized; 300 MiB if zero.
	Memory uint64
	// Disk is the most that its files may take; the free space if zero.
	Disk   uint64
	Logger *slog.Logger
	// Metrics, if set, is where its metrics are registered.
	Metrics prometheus.Registerer
}

// Server is a running droplet.
type Server struct {
	listener net.Listener
	store    *store
	grpc     *grpc.Server
	members  *cluster.Members
	cancel   context.CancelFunc
	running  sync.WaitGroup
}

// Start returns once the stored shards are searchable and the droplet has announced itself.
// The context bounds only the start.
func Start(ctx context.Context, config Config) (*Server, error) {
	if config.Name == "" || config.Dir == "" {
		return nil, errors.New("start droplet: it needs a name and a folder")
	}
	config.Logger = cmp.Or(config.Logger, slog.Default()).With("droplet", config.Name)
	s, err := start(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("start droplet %s: %w", config.Name, err)
	}
	return s, nil
}

func start(ctx context.Context, config Config) (*Server, error) {
	// The rest of the budget is for queries in progress, SQLite, and the garbage collector's slack.
	cache, err := shard.NewCache(cmp.Or(config.Memory, defaultMemory) / 2)
	if err != nil {
		return nil, err
	}
	credentials, err := cluster.LoadCredentials(config.Credentials)
	if err == nil {
		err = credentials.Permit(config.Listen)
	}
	if err != nil {
		return nil, err
	}
	s := &Server{}
	if s.listener, err = cluster.Listen(config.Dir, "grpc", config.Listen); err != nil {
		return nil, err
	}
	if s.store, err = openStore(ctx, config, cache); err != nil {
		return nil, errors.Join(err, s.listener.Close())
	}
	s.members, err = cluster.Join(cluster.MemberConfig{
		Name: config.Name, Role: cluster.RoleDroplet, Address: cmp.Or(config.Advertise, s.listener.Addr().String()), Credentials: credentials, DiskBudget: config.Disk,
		Listen: config.Gossip, Dir: config.Dir, Seeds: config.Join, Logger: config.Logger,
	})
	if err != nil {
		return nil, errors.Join(err, s.listener.Close(), s.store.close())
	}

	// Workers keep the stacks that searching grows.
	s.grpc = cluster.NewServer(credentials.ServerOption(), grpc.NumStreamWorkers(uint32(cpu.Cores())),
		grpc.ChainUnaryInterceptor(requestid.Receive(config.Logger), measure(config.Metrics, config.Name, s.store)))
	queries := &queryService{store: s.store, turns: semaphore.NewWeighted(4 * int64(cpu.Cores()))}
	clusterpb.RegisterQueryServiceServer(s.grpc, queries)
	clusterpb.RegisterStoreServiceServer(s.grpc, &storeService{store: s.store})
	ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	s.running.Go(func() {
		if err := s.grpc.Serve(s.listener); err != nil && !errors.Is(err, grpc.ErrServerStopped) {
			config.Logger.Error("the droplet stopped serving", "error", err)
		}
	})
	s.running.Go(func() { s.store.scrub(ctx) })
	s.running.Go(func() { queries.preload(ctx) })
	return s, nil
}

// Address returns the address of the droplet's gRPC listener.
func (s *Server) Address() string { return cluster.Reachable(s.listener.Addr()) }

// GossipAddress returns the address at which others can join.
func (s *Server) GossipAddress() string { return s.members.Address() }

// Close leaves the cluster, lets calls in progress end, and closes the shards.
func (s *Server) Close() error {
	err := s.members.Close()
	s.cancel()
	force := time.AfterFunc(stopGrace, s.grpc.Stop)
	s.grpc.GracefulStop()
	force.Stop()
	s.running.Wait()
	return errors.Join(err, s.store.close())
}
