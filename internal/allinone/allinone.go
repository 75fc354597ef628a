// Package allinone puts roles together into a process: all of them for `muster up` and for tests, or
// one for a member of a fleet. It owns the data folder, and gives each role a folder inside it.
package allinone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"google.golang.org/grpc"

	"github.com/muster-search/muster/crawlerd"
	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/config"
	"github.com/muster-search/muster/shardd"
)

// Config describes a process. Only Dir is needed, and each role ignores what is not its own.
type Config struct {
	Dir string
	// Name is the process's name in the cluster. It is made up at the first start if empty, and cannot change.
	Name string

	// HTTP and GRPC are the public listeners. Empty means a free loopback port.
	HTTP, GRPC string
	// Token is the admin token. It is made up and kept in Dir if empty.
	Token string
	// NATS is the URL of the cluster's NATS. If it is empty, a distributor embeds a server at NATSListen.
	NATS string
	// These are internal listeners; Listen is a lone droplet's. Empty means a loopback port that Dir remembers.
	NATSListen, Gossip, Listen string
	// Advertise is where others reach a lone droplet, if not at Listen.
	Advertise string
	// Credentials is the folder of the cluster's, if it has any.
	Credentials string
	// TLSCert and TLSKey are the files with which the public listeners speak TLS, if they do.
	TLSCert, TLSKey string
	// Metrics is a listener for /metrics alone, if one is wanted.
	Metrics string
	// Join has the gossip addresses of other members.
	Join []string

	// Droplets is how many Start runs, or more if Dir has more.
	Droplets int
	// Replicas, unless zero, becomes the cluster's default.
	Replicas  int
	ShardSize uint64
	// Retain is how long replaced shards are kept, and Analytics the counts of searches.
	Retain, Analytics time.Duration
	// RestoreAfter is how long a droplet may be down, and TransferRate the most bytes a second between droplets.
	RestoreAfter time.Duration
	TransferRate uint64
	// Memory and Disk are the budgets of the whole process: DefaultMemory and the free space if zero.
	Memory, Disk uint64
	// Crawler has the crawler's own settings. Its name, folder, NATS, budgets and limits come from the process.
	Crawler crawlerd.Config
	// File is what the config file says.
	File   config.File
	Logger *slog.Logger
}

// A Process is running roles.
type Process struct {
	cluster.Contact
	Name string
	// Conn reaches the distributor's gRPC API with the admin token. It is nil without a distributor.
	Conn *grpc.ClientConn
	// Droplets are named droplet-1, droplet-2 and so on, when Start made them.
	Droplets []*shardd.Server

	config      Config
	credentials *cluster.Credentials
	registry    *prometheus.Registry
	nats        *nats.Conn
	doors       *doors
	closers     []func() error
}

// Start runs every role, and returns once what Dir holds is searchable. The context bounds only the start.
func Start(ctx context.Context, config Config) (*Process, error) {
	return start(ctx, config, "up", true, func(p *Process) error {
		count, err := p.dropletCount()
		if err != nil {
			return err
		}
		budget := divide(p.config.Memory, p.config.Disk, count)
		join := slices.Clone(config.Join)
		// Whoever can reach the process's gossip must reach its droplets too.
		var beside string
		if host, _, err := net.SplitHostPort(config.Gossip); err == nil {
			beside = net.JoinHostPort(host, "")
		}
		for i := range count {
			name := fmt.Sprint("droplet-", i+1)
			droplet, err := p.startDroplet(ctx, shardd.Config{
				Name: name, Dir: p.path(dropletsDir, name), Listen: beside, Gossip: beside, Memory: budget.dropletMemory, Disk: budget.dropletDisk,
			})
			if err != nil {
				return err
			}
			join = append(join, droplet.GossipAddress())
		}
		if err := p.startDistributor(ctx, join); err != nil {
			return err
		}
		return p.startCrawler(ctx, budget.crawlerMemory)
	})
}

// StartDistributor runs a distributor, and NATS too unless the config names one.
func StartDistributor(ctx context.Context, config Config) (*Process, error) {
	return start(ctx, config, "distributor", true, func(p *Process) error { return p.startDistributor(ctx, config.Join) })
}

// StartDroplet runs one droplet.
func StartDroplet(ctx context.Context, config Config) (*Process, error) {
	return start(ctx, config, "shardd", false, func(p *Process) error {
		droplet, err := p.startDroplet(ctx, shardd.Config{
			Name: p.Name, Dir: p.path("droplet"), Listen: config.Listen, Advertise: config.Advertise, Gossip: config.Gossip, Join: config.Join,
			Memory: p.config.Memory, Disk: config.Disk,
		})
		if err == nil {
			p.Gossip = droplet.GossipAddress()
		}
		return err
	})
}

// StartCrawler runs one crawler. The config must name the cluster's NATS.
func StartCrawler(ctx context.Context, config Config) (*Process, error) {
	if config.NATS == "" {
		return nil, errors.New("a crawler needs the URL of the cluster's NATS")
	}
	return start(ctx, config, "crawlerd", false, func(p *Process) error {
		if err := p.connectNATS(); err != nil {
			return err
		}
		return p.startCrawler(ctx, p.config.Memory)
	})
}

// start claims the ports and the folder, in that order so that a busy port changes nothing stored,
// and then starts the roles. The process shows itself to clients only once they all run.
func start(ctx context.Context, config Config, command string, public bool, roles func(*Process) error) (_ *Process, err error) {
	config.Logger = cmp.Or(config.Logger, slog.Default())
	config.Memory = cmp.Or(config.Memory, DefaultMemory)
	p := &Process{config: config, registry: prometheus.NewRegistry()}
	p.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if p.credentials, err = cluster.LoadCredentials(config.Credentials); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, p.Close())
		}
	}()
	if err := p.claimPorts(public); err != nil {
		return nil, err
	}
	if err := p.claimFolder(ctx, command); err != nil {
		return nil, err
	}
	if err := roles(p); err != nil {
		return nil, err
	}
	if err := p.Publish(config.Dir); err != nil {
		return nil, err
	}
	p.onClose(func() error { return cluster.Withdraw(config.Dir) })
	p.doors.open()
	return p, nil
}

func (p *Process) onClose(closer func() error) { p.closers = append(p.closers, closer) }

// Close stops the roles, the last to start first, and gives up the data folder.
func (p *Process) Close() error {
	p.doors.open()
	var errs []error
	for _, closer := range slices.Backward(p.closers) {
		errs = append(errs, closer())
	}
	p.closers = nil
	return errors.Join(errs...)
}
