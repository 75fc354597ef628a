package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"google.golang.org/grpc"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/testenv/shardtest"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const agency = "bench"

// fleet is a distributor and droplets, each a process of the real binary.
type fleet struct {
	dir       string
	processes []*exec.Cmd
	droplets  []*exec.Cmd
	dialer    cluster.Dialer
	client    musterv1.SearchServiceClient
}

// startFleet deals the shards to so many droplets. It must be closed even if it fails.
func startFleet(ctx context.Context, f *fleet, muster string, droplets int, shards []packed) error {
	addresses, err := freeAddresses(3 + droplets)
	if err != nil {
		return err
	}
	api, nats, gossip, listeners := addresses[0], addresses[1], addresses[2], addresses[3:]
	if err := f.start(muster, "distributor", "front", "--http", "127.0.0.1:0", "--grpc", api, "--nats-listen", nats, "--gossip", gossip); err != nil {
		return err
	}
	for i, listener := range listeners {
		if err := f.start(muster, "shardd", dropletName(i), "--listen", listener, "--join", gossip, "--memory", "300MB"); err != nil {
			return err
		}
	}
	f.droplets = f.processes[1:]

	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	if err := f.publish(ctx, nats, listeners, shards); err != nil {
		return err
	}
	conn, err := f.dialer.Conn(api)
	if err != nil {
		return err
	}
	f.client = musterv1.NewSearchServiceClient(conn)
	for {
		// No page has this word, so waiting on it warms no posting list.
		_, err := f.client.Search(ctx, &musterv1.SearchRequest{Agency: agency, Query: "qqqzzzqqq", Strict: true}, grpc.WaitForReady(true))
		if err == nil || cluster.Sleep(ctx, 100*time.Millisecond) != nil {
			return err
		}
	}
}

func dropletName(i int) string { return fmt.Sprint("droplet-", i) }

func freeAddresses(n int) ([]string, error) {
	addresses := make([]string, n)
	for i := range addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addresses[i] = listener.Addr().String()
	}
	return addresses, nil
}

func (f *fleet) start(muster, role, name string, flags ...string) error {
	cmd := exec.Command(muster, append([]string{role, "--name", name, "--data", filepath.Join(f.dir, name), "--log-level", "error"}, flags...)...)
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	f.processes = append(f.processes, cmd)
	return nil
}

// publish places the very files that are searched in process, rather than packing them again.
func (f *fleet) publish(ctx context.Context, nats string, droplets []string, shards []packed) error {
	quiet := slog.New(slog.DiscardHandler)
	conn, err := cluster.Connect("nats://"+nats, nil, quiet)
	if err != nil {
		return err
	}
	defer conn.Close()
	c, err := catalog.Open(ctx, catalog.Config{NATS: conn, Logger: quiet})
	if err != nil {
		return err
	}
	defer c.Close()
	var domains []string
	for i, p := range shards {
		if err := f.put(ctx, droplets[i%len(droplets)], p); err != nil {
			return err
		}
		err := c.PutDomain(ctx, p.domain, func(d *musterv1.Domain) error {
			placed := &musterv1.Shard{Id: p.GetId(), Pages: p.GetPages(), Bytes: p.GetBytes(), Droplets: []string{dropletName(i % len(droplets))}}
			d.Generation = &musterv1.Generation{Number: 1, Shards: []*musterv1.Shard{placed}}
			return nil
		})
		if err != nil {
			return err
		}
		domains = append(domains, p.domain)
	}
	return c.Include(ctx, agency, domains...)
}

func (f *fleet) put(ctx context.Context, droplet string, p packed) error {
	conn, err := f.dialer.Conn(droplet)
	if err != nil {
		return err
	}
	store := clusterpb.NewStoreServiceClient(conn)
	if _, err := store.List(ctx, &clusterpb.ListRequest{}, grpc.WaitForReady(true)); err != nil {
		return err
	}
	content, err := os.ReadFile(p.path)
	if err != nil {
		return err
	}
	return shardtest.Put(ctx, store, shardtest.File{Shard: p.Shard}.Header(1), content)
}

func (f *fleet) search(ctx context.Context, query string) (int, error) {
	response, err := f.client.Search(ctx, &musterv1.SearchRequest{Agency: agency, Query: query, Match: musterv1.Match_MATCH_ALL, Strict: true, NoCache: true})
	return len(response.GetHits()), err
}

func (f *fleet) close() error {
	errs := []error{f.dialer.Close()}
	for _, cmd := range f.processes {
		errs = append(errs, cmd.Process.Signal(syscall.SIGTERM), cmd.Wait())
	}
	return errors.Join(append(errs, os.RemoveAll(f.dir))...)
}
