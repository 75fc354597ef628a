package main

import (
	"github.com/spf13/cobra"

	"github.com/muster-search/muster/internal/allinone"
)

func newSharddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "shardd",
		Short:   "Run a droplet, which holds shards and searches them",
		Long:    "Run a droplet. Give --join the gossip address that `muster up` or `muster distributor` prints.",
		Example: "  muster shardd --data droplet-a --name droplet-a --join 127.0.0.1:7946 --disk 7GB",
		Args:    arguments(),
	}
	s := newServer(cmd)
	s.addDiskFlag()
	s.addNameFlag()
	s.addAddress(&s.config.Listen, "listen", "", "serve distributors and crawlers at `ADDR`"+keptPort)
	s.addAddress(&s.config.Advertise, "advertise", "", "tell the others to reach --listen at `ADDR`, as behind a NAT")
	s.addGossipFlags()
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return s.run(cmd, allinone.StartDroplet, func(o output, p *allinone.Process) error {
			o.line("The droplet %s is ready at %s, and gossips at %s.", p.Name, p.Droplets[0].Address(), p.Gossip)
			if len(s.config.Join) == 0 {
				o.note("It was given no --join, so it waits for a distributor with --join %s.", p.Gossip)
			}
			return nil
		})
	}
	return cmd
}
