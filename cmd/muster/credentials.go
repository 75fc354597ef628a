package main

import (
	"github.com/spf13/cobra"

	"github.com/muster-search/muster/internal/cluster"
)

func newCredentialsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "credentials DIR [NATS-HOST...]",
		Short: "Make the credentials that a cluster's members know each other by",
		Long: `Make a certificate for mutual TLS, a gossip key and a NATS token, in a new folder. Copy it to each
machine, and give it to each server as --credentials. For a NATS cluster, also give the names or addresses
by which its servers reach each other; they include the file nats.conf.`,
		Example: "  muster credentials /etc/muster/credentials 10.0.0.1 10.0.0.2 10.0.0.3",
		Args:    arguments("DIR", "[NATS-HOST...]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := cluster.MakeCredentials(args[0], args[1:])
			return outputOf(cmd).done(nil, err, "Made credentials in %s. Keep them secret, and start each server with --credentials %s", args[0], shellWord(args[0]))
		},
	}
}
