package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"

	"github.com/muster-search/muster/internal/cluster"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// A client is a command's connection to a server, and its way of printing.
type client struct {
	output
	conn  *grpc.ClientConn
	admin musterv1.AdminServiceClient
}

// clientCommand gives a command --data, --server and --json, and runs it connected to the server.
func clientCommand(cmd *cobra.Command, run func(ctx context.Context, c *client, args []string) error) *cobra.Command {
	flags := cmd.Flags()
	data := flags.String("data", defaultData, "reach the server that runs on the data folder `DIR`")
	server := flags.String("server", "", "reach the server whose gRPC API is at `ADDR` (https://ADDR for TLS), with the admin token in MUSTER_TOKEN")
	flags.Bool("json", false, "print JSON, for scripts")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if flags.Changed("data") {
			if flags.Changed("server") {
				return usagef("give --data or --server, not both")
			}
			*server = "" // The command line outranks MUSTER_SERVER.
		}
		conn, err := connect(cmd.Context(), *data, *server)
		if err != nil {
			return err
		}
		defer conn.Close()
		return run(cmd.Context(), &client{outputOf(cmd), conn, musterv1.NewAdminServiceClient(conn)}, args)
	}
	return cmd
}

func connect(ctx context.Context, data, server string) (*grpc.ClientConn, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	contact := cluster.Contact{Token: strings.TrimSpace(os.Getenv("MUSTER_TOKEN"))}
	server, contact.TLS = strings.CutPrefix(server, "https://")
	contact.GRPC = server
	var err error
	if server == "" {
		if contact, err = cluster.FindContact(ctx, data); err != nil {
			return nil, err
		}
		if contact.GRPC == "" {
			return nil, fmt.Errorf("the server on %s is not a distributor: give the data folder of `muster up` or `muster distributor`", data)
		}
	} else if _, _, err := net.SplitHostPort(server); err != nil || strings.Contains(server, "/") {
		return nil, usagef("--server takes the host and port of the gRPC API, such as 127.0.0.1:8081, not %q", server)
	}

	conn, err := contact.Dial()
	if err != nil {
		return nil, err
	}
	conn.Connect()
	for state := conn.GetState(); state != connectivity.Ready; state = conn.GetState() {
		if state == connectivity.TransientFailure || !conn.WaitForStateChange(ctx, state) {
			conn.Close()
			return nil, fmt.Errorf("no server answers at %s: is it running, and is that its --grpc address rather than its --http one? For TLS, put https:// before it", contact.GRPC)
		}
	}
	return conn, nil
}
