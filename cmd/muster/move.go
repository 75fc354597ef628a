package main

import (
	"context"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/terminal"
	"github.com/muster-search/muster/internal/units"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func (c *client) fleet() musterv1.FleetServiceClient { return musterv1.NewFleetServiceClient(c.conn) }

func addRateFlag(cmd *cobra.Command, rate *uint64) {
	cmd.Flags().Var((*units.Size)(rate), "rate", "send at most this much a second (default: the server's --transfer-rate)")
}

func newMoveCommand() *cobra.Command {
	request := &musterv1.MoveShardsRequest{}
	cmd := clientCommand(&cobra.Command{
		Use:     "move DOMAIN --from A --to B",
		Short:   "Move a domain's copy from one droplet to another",
		Long:    "Move a domain's copy, and return when that is done. Searches go on meanwhile. If it is cut off,\nnothing has moved, and the same command goes on from what has arrived.",
		Example: "  muster shard move www.cancer.gov --from droplet-1 --to droplet-2 --rate 20MB",
		Args:    arguments("DOMAIN"),
		PreRunE: func(*cobra.Command, []string) error {
			if request.GetFrom() == "" || request.GetTo() == "" {
				return usagef("give both --from and --to")
			}
			return nil
		},
	}, func(ctx context.Context, c *client, args []string) error {
		request.Domain = args[0]
		stop := c.showTransfers(ctx)
		response, err := c.fleet().MoveShards(ctx, request)
		stop()
		return c.done(response, err, "Moved %s of %s from %s to %s.", transferSize(response.GetTransfers()), args[0], request.GetFrom(), request.GetTo())
	})
	cmd.Flags().StringVar(&request.From, "from", "", "the `DROPLET` that has the copy")
	cmd.Flags().StringVar(&request.To, "to", "", "the `DROPLET` that is to have it")
	addRateFlag(cmd, &request.Rate)
	return cmd
}

func newRebalanceCommand() *cobra.Command {
	request := &musterv1.RebalanceRequest{}
	cmd := clientCommand(&cobra.Command{
		Use:     "rebalance",
		Short:   "Even out the droplets",
		Long:    "Even out the droplets, to within a fifth: by bytes, or by the share of their disk budgets where all\nhave one. Whole agencies move where that is enough, and otherwise domains or single shards.",
		Example: "  muster rebalance --dry-run\n  muster rebalance --rate 20MB",
		Args:    arguments(),
	}, func(ctx context.Context, c *client, _ []string) error {
		stop := c.showTransfers(ctx)
		response, err := c.fleet().Rebalance(ctx, request)
		if stop(); err != nil || c.json || len(response.GetTransfers()) == 0 {
			return c.done(response, err, "No move would make the droplets more even.")
		}
		rows := [][]string{{"DOMAIN", "FILE", "SIZE", "FROM", "TO"}}
		for _, t := range response.GetTransfers() {
			rows = append(rows, []string{t.GetDomain(), shortID(t.GetFile()), humanize.Bytes(t.GetBytes()), t.GetFrom(), t.GetTo()})
		}
		verb := map[bool]string{false: "Moved", true: "Would move"}[request.GetDryRun()]
		return c.done(response, c.table(rows), "%s %s.", verb, transferSize(response.GetTransfers()))
	})
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "only say what would move")
	addRateFlag(cmd, &request.Rate)
	return cmd
}

func shortID(id string) string { return id[:min(12, len(id))] }

func transferSize(transfers []*musterv1.Transfer) string {
	var bytes uint64
	for _, t := range transfers {
		bytes += t.GetBytes()
	}
	return counted(len(transfers), "file") + " (" + humanize.Bytes(bytes) + ")"
}

// showTransfers shows how far the fleet's transfers have got, until it is stopped.
func (c *client) showTransfers(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	progress := terminal.NewProgress(c.stderr)
	var showing sync.WaitGroup
	showing.Go(func() {
		for cluster.Sleep(ctx, 500*time.Millisecond) == nil {
			listed, _ := c.fleet().ListTransfers(ctx, &musterv1.ListTransfersRequest{}) // A failure shows in the call that is being waited for.
			var sent uint64
			for _, t := range listed.GetTransfers() {
				sent += t.GetSent()
			}
			if transfers := listed.GetTransfers(); len(transfers) > 0 {
				progress.Set("%s to %s: sent %s of %s", transfers[0].GetDomain(), transfers[0].GetTo(), humanize.Bytes(sent), transferSize(transfers))
			}
		}
	})
	return func() {
		cancel()
		showing.Wait()
		progress.Clear()
	}
}
