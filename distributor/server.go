// Package distributor answers searches by asking the droplets, and serves the APIs, the results page and the console.
package distributor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/distributor/internal/analytics"
	"github.com/muster-search/muster/distributor/internal/control"
	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/publish"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	defaultRetain       = 10 * time.Minute
	defaultRestoreAfter = 5 * time.Minute
	// stopGrace is how long requests in progress get to end when the distributor stops.
	stopGrace = 3 * time.Second
)

// Config describes a distributor.
type Config struct {
	// Name must be unique in the cluster, and the same after a restart.
	Name string
	// Dir holds the saved catalog and the scratch files of imports.
	Dir string
	// HTTP and GRPC are the public listeners. Once Start has succeeded, the server owns them.
	HTTP, GRPC net.Listener
	// Token guards every call but searches and health checks.
	Token string
	NATS  *nats.Conn
	// Gossip is its gossip address. Empty means a free loopback port, kept across restarts.
	Gossip string
	// Join has the gossip addresses of other members.
	Join []string
	// Credentials is the folder that `muster credentials` made. Without one, Gossip must be a loopback address.
	Credentials string

	// Replicas, unless zero, becomes the cluster's default number of copies of a shard.
	Replicas int
	// Agencies and Domains are stored in the catalog at the start. What they do not mention stays.
	Agencies []*musterv1.Agency
	Domains  []*musterv1.Domain
	// ShardSize is the text at which an import starts another shard; 128 MiB if zero.
	ShardSize uint64
	// Retain is how long a replaced shard is kept for paging; ten minutes if zero.
	Retain time.Duration
	// RestoreAfter is how long a droplet may be down before its copies are made elsewhere; five minutes if zero.
	RestoreAfter time.Duration
	// TransferRate is the most bytes a second in a transfer between droplets; no limit if zero.
	TransferRate uint64
	// Analytics is how long the counts of searches are kept; none are if zero.
	Analytics time.Duration
	Limits    Limits
	Logger    *slog.Logger
	// Metrics is where its metrics are registered, and what it serves at /metrics; a new registry if nil.
	Metrics *prometheus.Registry
}

// Server is a running distributor.
type Server struct {
	config    Config
	jetStream jetstream.JetStream
	catalog   *catalog.Catalog
	dialer    cluster.Dialer
	members   *cluster.Members
	publisher *publish.Publisher
	analytics *analytics.Recorder
	grpc      *grpc.Server
	http      *http.Server
	cancel    context.CancelFunc
	running   sync.WaitGroup
	declaring sync.Mutex
	// requests counts HTTP handlers, for which closing the server does not wait.
	requests sync.RWMutex
}

// Start returns once the distributor is serving. If NATS is down it starts from the saved catalog, and
// with none saved it waits. The context bounds only the start.
func Start(ctx context.Context, config Config) (*Server, error) {
	if config.Name == "" || config.Dir == "" || config.Token == "" || config.NATS == nil || config.HTTP == nil || config.GRPC == nil {
		return nil, errors.New("start distributor: it needs a name, a folder, a token, NATS and both listeners")
	}
	config.Logger = cmp.Or(config.Logger, slog.Default())
	config.Metrics = cmp.Or(config.Metrics, prometheus.NewRegistry())
	s := &Server{config: config}
	background, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s.cancel = cancel
	if err := s.start(ctx, background); err != nil {
		return nil, errors.Join(fmt.Errorf("start distributor: %w", err), s.Close())
	}
	return s, nil
}

func (s *Server) start(ctx, background context.Context) (err error) {
	config := s.config
	if err := os.MkdirAll(config.Dir, 0o750); err != nil {
		return err
	}
	if s.dialer.Credentials, err = cluster.LoadCredentials(config.Credentials); err != nil {
		return err
	}
	s.members, err = cluster.Join(cluster.MemberConfig{
		Name: config.Name, Role: cluster.RoleDistributor, Address: cluster.Reachable(config.GRPC.Addr()),
		Listen: config.Gossip, Dir: config.Dir, Seeds: config.Join, Credentials: s.dialer.Credentials, Logger: config.Logger,
	})
	if err != nil {
		return err
	}
	if s.jetStream, err = jetstream.New(config.NATS); err != nil {
		return err
	}
	if s.catalog, err = catalog.Open(ctx, catalog.Config{NATS: config.NATS, File: filepath.Join(config.Dir, "catalog"), Logger: config.Logger}); err != nil {
		return err
	}
	s.publisher = publish.New(publish.Config{
		Catalog: s.catalog, Dialer: &s.dialer, ScratchDir: filepath.Join(config.Dir, "scratch"), ShardSize: config.ShardSize, Logger: config.Logger,
	})
	controller := &control.Controller{
		Name: config.Name, JetStream: s.jetStream, Catalog: s.catalog, Members: s.members, Dialer: &s.dialer, Publisher: s.publisher,
		Retain: cmp.Or(config.Retain, defaultRetain), RestoreAfter: cmp.Or(config.RestoreAfter, defaultRestoreAfter), Rate: config.TransferRate, Logger: config.Logger,
	}
	controller.Measure(config.Metrics)

	// Droplets that are there already are recorded before the first request, which may be an import.
	if err = controller.Register(ctx); err == nil {
		err = s.declare(ctx)
	}
	if errors.Is(err, catalog.ErrUnavailable) {
		s.running.Go(func() { s.declareLater(background) })
	} else if err != nil {
		return err
	}
	s.analytics = analytics.New(analytics.Config{Name: config.Name, JetStream: s.jetStream, Retention: config.Analytics, Logger: config.Logger})
	s.running.Go(func() { s.analytics.Run(background) })
	if err := s.serve(background); err != nil {
		return err
	}
	s.running.Go(func() { controller.Run(background) })
	return nil
}

func (s *Server) declare(ctx context.Context) error {
	if s.config.Replicas != 0 {
		if err := s.catalog.SetReplicas(ctx, s.config.Replicas); err != nil {
			return err
		}
	}
	return s.Declare(ctx, s.config.Agencies, s.config.Domains)
}

// Declare stores agencies and domains as Start does with those of the Config. Controls and takedowns that
// were declared last time, and are not now, are removed.
func (s *Server) Declare(ctx context.Context, agencies []*musterv1.Agency, domains []*musterv1.Domain) error {
	s.declaring.Lock()
	defer s.declaring.Unlock()
	return control.Declare(ctx, s.catalog, s.jetStream, &musterv1.CatalogExport{Agencies: agencies, Domains: domains}, filepath.Join(s.config.Dir, "declared"))
}

func (s *Server) declareLater(ctx context.Context) {
	for cluster.Sleep(ctx, time.Second) == nil {
		if err := s.declare(ctx); !errors.Is(err, catalog.ErrUnavailable) {
			if err != nil && ctx.Err() == nil {
				s.config.Logger.Error("cannot store the configuration", "error", err)
			}
			return
		}
	}
}

// GossipAddress returns the address at which others can join.
func (s *Server) GossipAddress() string { return s.members.Address() }

// Close lets requests in progress end, for a few seconds, and stops. The NATS connection stays open.
func (s *Server) Close() error {
	s.stopServing()
	s.cancel()
	s.running.Wait()
	err := s.dialer.Close()
	if s.members != nil {
		err = errors.Join(err, s.members.Close())
	}
	if s.catalog != nil {
		err = errors.Join(err, s.catalog.Close())
	}
	return err
}
