package main

import (
	"fmt"
	"net/netip"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster-search/muster/crawlerd"
	"github.com/muster-search/muster/internal/allinone"
	"github.com/muster-search/muster/internal/cpu"
	"github.com/muster-search/muster/internal/units"
)

func newCrawlerdCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "crawlerd",
		Short:   "Run a crawler, which shares the domains with any others",
		Long:    "Run a crawler. Give --nats the URL that `muster up` or `muster distributor` prints.",
		Example: "  muster crawlerd --data crawler-a --nats nats://127.0.0.1:4222",
		Args:    arguments(),
	}
	s := newServer(cmd)
	s.flags.StringVar(&s.config.NATS, "nats", "", "take work from the NATS at `URL`")
	s.addNameFlag()
	s.flags.StringVar(&s.configFile, "config", "", "read limits from the TOML `FILE`")
	s.addShardSizeFlag()
	s.addCrawlerFlags()
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if s.config.NATS == "" {
			return usagef("missing --nats: give the URL that `muster up` or `muster distributor` prints")
		}
		// A crawler's heap is mostly tables that are cheap to trace, so collecting sooner costs little.
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(60)
		}
		cpu.Oversubscribe()
		return s.run(cmd, allinone.StartCrawler, func(o output, p *allinone.Process) error {
			o.line("The crawler %s is ready.", p.Name)
			return nil
		})
	}
	return cmd
}

func (s *server) addCrawlerFlags() {
	c := &s.config.Crawler
	*c = crawlerd.Config{Delay: 2 * time.Second, PackInterval: crawlerd.DefaultPackInterval, Lease: crawlerd.DefaultLease}
	c.Pools.IdleTime = crawlerd.DefaultIdleTime
	s.flags.Var((*units.Duration)(&c.Delay), "delay", "least time between requests to one host; robots.txt may lengthen it")
	s.flags.StringVar(&c.UserAgent, "user-agent", crawlerd.DefaultUserAgent, "introduce the crawler as `TEXT`, whose first word is its name in robots.txt")
	s.addAddress(&c.ConnectTo, "connect-to", "", "send every crawler connection to `ADDR`, keeping the URL's host")
	s.flags.Func("allow-network", "let hosts be at private addresses in `CIDR` (repeatable)", func(text string) error {
		networks, err := parseNetworks(text)
		c.AllowNetworks = append(c.AllowNetworks, networks...)
		return err
	})
	s.flags.Var((*units.Duration)(&c.PackInterval), "pack-interval", "publish a running crawl at least this often")
	s.flags.Var((*units.Duration)(&c.Lease), "lease", "take over a dead crawler's domains after this long; the same on every crawler")
	for _, pool := range []struct {
		size        *int
		name, usage string
	}{
		{&c.Pools.Domains, "crawl-domains", "crawl `N` domains at once (default: from memory and open files)"},
		{&c.Pools.Extractors, "extractors", "read `N` pages at once (default: the cores)"},
		{&c.Pools.DocumentReaders, "document-readers", "read `N` PDF and Office files at once (default: from cores and memory)"},
		{&c.Pools.Packers, "packers", "publish `N` domains at once (default: from cores and memory)"},
		{&c.Pools.Guestbooks, "guestbooks", "keep `N` guestbooks open (default: from memory and open files)"},
		{&c.Pools.Connections, "connections", "keep `N` idle connections to hosts (default: one for each domain)"},
	} {
		s.flags.Func(pool.name, pool.usage, func(text string) error {
			n, err := strconv.ParseUint(text, 10, 20)
			if err != nil || n == 0 {
				return usagef("give a whole number from 1 to a million")
			}
			*pool.size = int(n)
			return nil
		})
	}
	s.flags.Var((*units.Duration)(&c.Pools.IdleTime), "idle-time", "close a connection to a host that has been idle this long")
}

// parseNetworks reads networks and single addresses, separated by commas.
func parseNetworks(text string) ([]netip.Prefix, error) {
	var networks []netip.Prefix
	for part := range strings.SplitSeq(text, ",") {
		part = strings.TrimSpace(part)
		network, err := netip.ParsePrefix(part)
		if address, notOne := netip.ParseAddr(part); notOne == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("%.100q is not a network such as 10.0.0.0/8, or an address", part)
		}
		networks = append(networks, network)
	}
	return networks, nil
}
