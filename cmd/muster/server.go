package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/muster-search/muster/internal/allinone"
	"github.com/muster-search/muster/internal/config"
	"github.com/muster-search/muster/internal/requestid"
	"github.com/muster-search/muster/internal/shard"
	"github.com/muster-search/muster/internal/units"
)

// A server is what the server commands share: their flags, and running until a signal.
type server struct {
	config     allinone.Config
	flags      *pflag.FlagSet
	configFile string
	logLevel   slog.Level
	logJSON    bool
}

// newServer gives a command the flags that every server has.
func newServer(cmd *cobra.Command) *server {
	s := &server{flags: cmd.Flags()}
	s.flags.SortFlags = false
	s.config.Memory = allinone.DefaultMemory
	s.flags.StringVar(&s.config.Dir, "data", defaultData, "keep all state in the folder `DIR`")
	s.flags.Var((*units.Size)(&s.config.Memory), "memory", "memory budget of the whole process")
	s.flags.TextVar(&s.logLevel, "log-level", slog.LevelInfo, "log at `LEVEL` and above: debug, info, warn or error")
	s.flags.BoolVar(&s.logJSON, "log-json", false, "log a JSON object a line")
	s.flags.StringVar(&s.config.Credentials, "credentials", "", "use the cluster's credentials in the folder `DIR`")
	s.addAddress(&s.config.Metrics, "metrics", "", "serve Prometheus metrics at `ADDR`")
	return s
}

func (s *server) addDistributorFlags() {
	s.addAddress(&s.config.HTTP, "http", "127.0.0.1:8080", "serve the JSON API, the results page and the console at `ADDR`; port 0 picks a free one")
	s.addAddress(&s.config.GRPC, "grpc", "127.0.0.1:8081", "serve the gRPC API at `ADDR`; port 0 picks a free one")
	s.flags.StringVar(&s.config.TLSCert, "tls-cert", "", "serve both APIs over TLS, with the certificate in `FILE`")
	s.flags.StringVar(&s.config.TLSKey, "tls-key", "", "the `FILE` with that certificate's key")
	s.addConfigFlag()
	s.flags.IntVar(&s.config.Replicas, "replicas", 0, "keep `N` copies of each shard (default 1, or as last set)")
	s.addShardSizeFlag()
	s.flags.Var((*units.Duration)(&s.config.Retain), "retain", "keep a replaced shard this long, for visitors who are paging (default 10m)")
	s.flags.Lookup("retain").DefValue = ""
	s.config.Analytics = 90 * 24 * time.Hour
	s.flags.Var((*units.Duration)(&s.config.Analytics), "analytics", "keep the counts of searches this long; 0 counts none")
	s.config.RestoreAfter = 5 * time.Minute
	s.flags.Var((*units.Duration)(&s.config.RestoreAfter), "restore-after", "make a droplet's copies elsewhere once it has been down this long")
	s.flags.Var((*units.Size)(&s.config.TransferRate), "transfer-rate", "send at most this much a second between droplets (default: no limit)")
	s.flags.StringVar(&s.config.NATS, "nats", "", "use the NATS at `URL` rather than an embedded one")
	s.addAddress(&s.config.NATSListen, "nats-listen", "", "serve the embedded NATS at `ADDR`"+keptPort)
	s.addGossipFlags()
}

const keptPort = " (default: a loopback port, kept across restarts)"

func (s *server) addConfigFlag() {
	s.flags.StringVar(&s.configFile, "config", "", "read agencies, domains and limits from the TOML `FILE`")
}

func (s *server) addShardSizeFlag() {
	s.config.ShardSize = shard.DefaultSize
	s.flags.Var((*units.Size)(&s.config.ShardSize), "shard-size", "start another shard of a domain at this much text")
}

func (s *server) addGossipFlags() {
	s.addAddress(&s.config.Gossip, "gossip", "", "gossip at `ADDR`, on TCP and UDP"+keptPort)
	s.flags.StringSliceVar(&s.config.Join, "join", nil, "join the member that gossips at `ADDR` (repeatable)")
}

func (s *server) addDiskFlag() {
	s.flags.Var((*units.Size)(&s.config.Disk), "disk", "disk budget of the whole process (default: the free space)")
}

func (s *server) addNameFlag() {
	s.flags.StringVar(&s.config.Name, "name", "", "its `NAME` in the cluster, fixed at the first start (default: made up)")
}

// address is a flag's value that has a host and a port.
type address string

func (s *server) addAddress(value *string, name, initial, usage string) {
	*value = initial
	s.flags.Var((*address)(value), name, usage)
}

func (a *address) String() string { return string(*a) }
func (*address) Type() string     { return "ADDR" }

func (a *address) Set(text string) error {
	_, port, err := net.SplitHostPort(text)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil || strings.Contains(text, "/") {
		return fmt.Errorf("%.100q is not a host and port such as 127.0.0.1:8080", text)
	}
	*a = address(text)
	return nil
}

func (s *server) check() error {
	c := s.config
	switch {
	case c.Memory < allinone.LeastMemory:
		return usagef("--memory %v is too little: give at least %v", units.Size(c.Memory), units.Size(allinone.LeastMemory))
	case c.Replicas < 0 || c.Replicas > 16 || c.Replicas == 0 && s.flags.Changed("replicas"):
		return usagef("--replicas must be from 1 to 16")
	case s.flags.Lookup("shard-size") != nil && c.ShardSize < 1000:
		return usagef("--shard-size %v is too small: give a unit, as in 128MB", units.Size(c.ShardSize))
	case c.Disk != 0 && c.Disk < 1000:
		return usagef("--disk %v is too small: give a unit, as in 7GB", units.Size(c.Disk))
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return usagef("give both --tls-cert and --tls-key")
	case c.NATS != "" && c.NATSListen != "":
		return usagef("give --nats or --nats-listen, not both")
	}
	for _, seed := range c.Join {
		if err := new(address).Set(seed); err != nil {
			return usagef("--join: %w", err)
		}
	}
	return nil
}

// run starts the process, has greet say where to find it, and stops it at a signal.
func (s *server) run(cmd *cobra.Command, start func(context.Context, allinone.Config) (*allinone.Process, error), greet func(output, *allinone.Process) error) (err error) {
	if err := s.check(); err != nil {
		return err
	}
	if s.config.File, err = config.Load(s.configFile); err != nil {
		return err
	}
	s.config.Token = os.Getenv("MUSTER_TOKEN")
	// The text handler quotes control characters, so a crawled URL in a log line stays text.
	var logs slog.Handler = slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: s.logLevel})
	if s.logJSON {
		logs = slog.NewJSONHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: s.logLevel})
	}
	s.config.Logger = slog.New(requestid.Logs{Handler: logs})
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(allinone.HeapLimit(s.config.Memory))
	}

	ctx := cmd.Context()
	process, err := start(ctx, s.config)
	if err != nil {
		if ctx.Err() != nil {
			return nil //nolint:nilerr // A signal during the start is a clean stop too.
		}
		return err
	}
	if err := greet(outputOf(cmd), process); err != nil && ctx.Err() == nil {
		process.Close()
		return err
	}
	<-ctx.Done()
	s.config.Logger.Info("stopping")
	return process.Close()
}
