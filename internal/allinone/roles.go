package allinone

import (
	"context"
	"sync"
	"time"

	"github.com/muster-search/muster/crawlerd"
	"github.com/muster-search/muster/distributor"
	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/config"
	"github.com/muster-search/muster/shardd"
)

func (p *Process) startDroplet(ctx context.Context, config shardd.Config) (*shardd.Server, error) {
	config.Logger, config.Credentials, config.Metrics = p.config.Logger, p.config.Credentials, p.registry
	droplet, err := shardd.Start(ctx, config)
	if err != nil {
		return nil, err
	}
	p.onClose(droplet.Close)
	p.Droplets = append(p.Droplets, droplet)
	return droplet, nil
}

func (p *Process) startCrawler(ctx context.Context, memory uint64) error {
	config, limits := p.config.Crawler, p.config.File.Limits
	config.Name, config.Dir, config.NATS, config.Logger = p.Name, p.path("crawler"), p.nats, p.config.Logger
	config.Memory, config.ShardSize, config.Credentials, config.Metrics = memory, p.config.ShardSize, p.config.Credentials, p.registry
	config.Limits = crawlerd.Limits{
		PageBytes: uint64(limits.PageSize), DocumentBytes: uint64(limits.DocumentSize), TextBytes: uint64(limits.TextSize),
		SitemapBytes: uint64(limits.SitemapSize), SitemapURLs: int(limits.SitemapURLs),
		URLLength: int(limits.URLLength), Redirects: int(limits.Redirects),
		FetchTime: time.Duration(limits.FetchTime), ExtractTime: time.Duration(limits.ExtractTime),
	}
	crawler, err := crawlerd.Start(ctx, config)
	if err == nil {
		p.onClose(crawler.Close)
	}
	return err
}

// connectNATS connects to the cluster's NATS, or to one that it starts.
func (p *Process) connectNATS() (err error) {
	if p.NATS = p.config.NATS; p.NATS == "" {
		server, err := cluster.StartNATS(p.path(natsDir), p.config.NATSListen, p.credentials, p.config.Logger)
		if err != nil {
			return err
		}
		p.onClose(server.Close)
		p.NATS = server.URL()
	}
	if p.nats, err = cluster.Connect(p.NATS, p.credentials, p.config.Logger); err != nil {
		return err
	}
	p.onClose(func() error { p.nats.Close(); return nil })
	return nil
}

func (p *Process) startDistributor(ctx context.Context, join []string) (err error) {
	if p.Token, err = p.token(); err != nil {
		return err
	}
	if err := p.connectNATS(); err != nil {
		return err
	}
	config, limits := p.config, p.config.File.Limits
	server, err := distributor.Start(ctx, distributor.Config{
		Name: p.Name, Dir: p.path("distributor"), HTTP: p.doors, GRPC: p.doors.grpc, Token: p.Token,
		NATS: p.nats, Gossip: config.Gossip, Join: join, Credentials: config.Credentials, Metrics: p.registry,
		Replicas: config.Replicas, Agencies: config.File.Agencies, Domains: config.File.Domains, Analytics: config.Analytics,
		ShardSize: config.ShardSize, Retain: config.Retain, RestoreAfter: config.RestoreAfter, TransferRate: config.TransferRate, Logger: config.Logger,
		Limits: distributor.Limits{
			QueryLength: int(limits.QueryLength), QueryTerms: int(limits.QueryTerms), PagingDepth: int(limits.PagingDepth),
			Deadline: time.Duration(limits.Deadline), Grace: time.Duration(limits.Grace), InFlight: int(limits.InFlight),
		},
	})
	if err != nil {
		return err
	}
	p.onClose(server.Close)
	p.Gossip = server.GossipAddress()
	p.watchConfig(server)
	if p.Conn, err = p.Dial(); err != nil {
		return err
	}
	p.onClose(p.Conn.Close)
	return nil
}

// watchConfig has changes to the config file take effect as it is saved.
func (p *Process) watchConfig(server *distributor.Server) {
	if p.config.File.Path == "" {
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	var watcher sync.WaitGroup
	watcher.Go(func() {
		p.config.File.Watch(ctx, p.config.Logger, func(f config.File) error { return server.Declare(ctx, f.Agencies, f.Domains) })
	})
	p.onClose(func() error { stop(); watcher.Wait(); return nil })
}
