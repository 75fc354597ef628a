package main

import (
	"github.com/spf13/cobra"

	"github.com/muster-search/muster/internal/allinone"
)

func newDistributorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "distributor",
		Short: "Run a distributor: the search and admin APIs of a fleet",
		Long:  "Run a distributor, which answers searches by asking the droplets. It embeds NATS unless given --nats.",
		Example: `  muster distributor --data first --nats-listen 127.0.0.1:4222 --gossip 127.0.0.1:7946
  muster distributor --data second --nats nats://127.0.0.1:4222 --join 127.0.0.1:7946 --http 127.0.0.1:0 --grpc 127.0.0.1:0`,
		Args: arguments(),
	}
	s := newServer(cmd)
	s.addNameFlag()
	s.addDistributorFlags()
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return s.run(cmd, allinone.StartDistributor, func(o output, p *allinone.Process) error { return s.greet(cmd.Context(), o, p, "", "WORDS") })
	}
	return cmd
}
