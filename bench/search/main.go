// Search measures Muster beside stock FTS5 on the 26-site corpus. Run it through bench/run.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster-search/muster/bench/internal/corpus"
	"github.com/muster-search/muster/bench/internal/usage"
)

// settle is the pause after the first queries, in which any engine may finish what it does in the background.
const settle = 15 * time.Second

type options struct {
	work, muster, profile string
	queries, droplets     int
	seed                  uint64
	reuse                 bool
}

func main() {
	var o options
	flag.StringVar(&o.work, "work", "", "the folder with html/, where the indexes are built")
	flag.StringVar(&o.muster, "muster", "", "the muster binary")
	flag.StringVar(&o.profile, "profile", "", "write a CPU profile of ranking in process to this file, and measure nothing else")
	flag.IntVar(&o.queries, "queries", 1000, "how many queries to time, after as many others")
	flag.IntVar(&o.droplets, "droplets", 1, "how many droplets share the shards")
	flag.Uint64Var(&o.seed, "seed", 1, "the seed of the queries")
	flag.BoolVar(&o.reuse, "reuse", false, "use the last run's pages and indexes")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// indexes is the corpus in each engine's form, and the queries.
type indexes struct {
	shards        []packed
	peer          *stockFTS5
	warmUp, timed []string
}

func build(ctx context.Context, o options) (*indexes, error) {
	dir := filepath.Join(o.work, "built")
	if !o.reuse {
		if err := os.RemoveAll(dir); err != nil {
			return nil, err
		}
	}
	sites, err := corpus.Load(ctx, o.work)
	if err != nil {
		return nil, err
	}
	queries := corpus.Queries(sites, 2*o.queries, o.seed)
	x := &indexes{warmUp: queries[:o.queries], timed: queries[o.queries:]}
	if x.shards, err = packSites(dir, sites); err != nil {
		return nil, err
	}
	peerPath := filepath.Join(dir, "fts5.db")
	if x.peer, err = openFTS5(peerPath, sites); err != nil {
		return nil, err
	}
	info, err := os.Stat(peerPath)
	if err != nil {
		return nil, err
	}
	var pages, text, size uint64
	for _, p := range x.shards {
		pages, text, size = pages+uint64(p.GetPages()), text+p.GetTextBytes(), size+p.GetBytes()
	}
	fmt.Printf("%d sites, %d pages, %d MB of text. On disk: Muster %d MB, stock FTS5 %d MB.\n", len(sites), pages, text/1e6, size/1e6, info.Size()/1e6)
	return x, nil
}

func run(ctx context.Context, o options) (err error) {
	if o.work == "" || o.queries < 1 || o.droplets < 1 {
		return errors.New("give -work, and at least one query and one droplet")
	}
	x, err := build(ctx, o)
	if err != nil {
		return err
	}
	// The corpus is garbage now, and collecting it is no engine's cost.
	debug.FreeOSMemory()
	rank, err := inProcess(x.shards)
	if err != nil {
		return err
	}
	if o.profile != "" {
		return profile(ctx, o.profile, x, &contender{name: "Muster", search: rank})
	}

	f := &fleet{}
	if f.dir, err = os.MkdirTemp(o.work, "fleet-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.close()) }()
	if err := startFleet(ctx, f, o.muster, o.droplets, x.shards); err != nil {
		return fmt.Errorf("start the fleet: %w", err)
	}
	peerRank := &contender{name: "Top 10: stock FTS5", search: x.peer.searchWith(x.peer.rank)}
	peerPage := &contender{name: "Page with snippets: stock FTS5, in process", search: x.peer.searchWith(x.peer.page)}
	contenders := []*contender{
		peerRank, {name: "Top 10 and total: Muster, in process", search: rank, peer: peerRank},
		peerPage, {name: "Page with snippets: Muster, through gRPC", search: f.search, peer: peerPage},
	}
	for i, phase := range []struct {
		title   string
		queries []string
	}{
		{"The first queries after a start (Muster's caches empty, the files in the system's cache)", x.warmUp},
		{"Queries not seen before", x.timed},
		{"The same queries again", x.timed},
	} {
		if i == 1 {
			time.Sleep(settle)
		}
		if err := race(ctx, contenders, phase.queries); err != nil {
			return err
		}
		report(os.Stdout, phase.title, contenders)
	}
	return reportMemory(ctx, f, slices.Concat(x.warmUp, x.timed))
}

// reportMemory first loads the fleet from several clients, since that is when a droplet needs most.
func reportMemory(ctx context.Context, f *fleet, queries []string) error {
	const clients = 8
	load, ctx := errgroup.WithContext(ctx)
	load.SetLimit(clients)
	for _, query := range slices.Repeat(queries, 3) {
		load.Go(func() error {
			_, err := f.search(ctx, query)
			return err
		})
	}
	if err := load.Wait(); err != nil {
		return err
	}
	used, err := usage.Of(f.droplets[0].Process.Pid)
	if err == nil {
		fmt.Printf("\nshardd's peak resident memory, after all that and a load from %d clients: %.0f MB\n", clients, used.PeakMB)
	}
	return err
}

func profile(ctx context.Context, path string, x *indexes, c *contender) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := race(ctx, []*contender{c}, x.warmUp); err != nil {
		return err
	}
	time.Sleep(settle)
	if err := pprof.StartCPUProfile(file); err != nil {
		return err
	}
	defer pprof.StopCPUProfile()
	if err := race(ctx, []*contender{c}, x.timed); err != nil {
		return err
	}
	report(os.Stdout, "Queries not seen before, while profiled", []*contender{c})
	return nil
}
