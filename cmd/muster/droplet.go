package main

import (
	"context"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/terminal"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func newDropletCommand() *cobra.Command {
	remove := &musterv1.RemoveDropletRequest{}
	removeCommand := clientCommand(&cobra.Command{
		Use: "remove NAME", Short: "Forget a droplet that has stopped", Example: "  muster droplet remove droplet-2", Args: arguments("NAME"),
	}, func(ctx context.Context, c *client, args []string) error {
		remove.Droplet = args[0]
		response, err := c.fleet().RemoveDroplet(ctx, remove)
		if emptied := response.GetEmptied(); len(emptied) > 0 {
			c.note("These have no pages until they are crawled or imported anew: %s", list(emptied))
		}
		return c.done(response, err, "Removed %s.", args[0])
	})
	removeCommand.Flags().BoolVar(&remove.Force, "force", false, "even if it has the last copy of a shard, whose domain then loses its pages")
	return parent("droplet", "List, drain or remove droplets",
		clientCommand(&cobra.Command{Use: "list", Short: "List the droplets", Example: "  muster droplet list", Args: arguments()}, listDroplets),
		clientCommand(&cobra.Command{
			Use:     "drain NAME",
			Short:   "Move everything off a droplet, and give it nothing new",
			Long:    "Move everything off a droplet, and return when it is empty. The drain goes on if this command is stopped.",
			Example: "  muster droplet drain droplet-2",
			Args:    arguments("NAME"),
		}, drain),
		clientCommand(&cobra.Command{
			Use: "resume NAME", Short: "Let a drained droplet take files again", Example: "  muster droplet resume droplet-2", Args: arguments("NAME"),
		}, func(ctx context.Context, c *client, args []string) error {
			response, err := c.fleet().DrainDroplet(ctx, &musterv1.DrainDropletRequest{Droplet: args[0], Undo: true})
			return c.done(response, err, "%s takes files again. `muster rebalance` gives it its share.", args[0])
		}), removeCommand)
}

// dropletState is up, down, draining or drained.
func dropletState(d *musterv1.DropletSummary) string {
	switch droplet := d.GetDroplet(); {
	case droplet.GetState() != musterv1.DropletState_DROPLET_STATE_UP || !droplet.GetDraining():
		return word(droplet.GetState(), "DROPLET_STATE_")
	case d.GetSize().GetShards() > 0:
		return "draining"
	}
	return "drained"
}

type dropletItem struct {
	Name       string `json:"name"`
	State      string `json:"state"`
	Address    string `json:"address"`
	Shards     uint32 `json:"shards"`
	Pages      uint32 `json:"pages"`
	Bytes      uint64 `json:"bytes"`
	UsedBytes  uint64 `json:"used_bytes"`
	DiskBudget uint64 `json:"disk_budget"`
}

func listDroplets(ctx context.Context, c *client, _ []string) error {
	status, err := c.admin.GetStatus(ctx, &musterv1.GetStatusRequest{})
	if err != nil {
		return err
	} else if !c.json {
		return c.table(dropletRows(status.GetDroplets()))
	}
	items := []dropletItem{}
	for _, d := range status.GetDroplets() {
		droplet, size := d.GetDroplet(), d.GetSize()
		items = append(items, dropletItem{
			droplet.GetName(), dropletState(d), droplet.GetAddress(), size.GetShards(), size.GetPages(), size.GetBytes(), d.GetUsedBytes(), droplet.GetDiskBudget(),
		})
	}
	return printValue(c.output, items)
}

func drain(ctx context.Context, c *client, args []string) error {
	progress := terminal.NewProgress(c.stderr)
	for {
		began := time.Now()
		left, err := c.fleet().DrainDroplet(ctx, &musterv1.DrainDropletRequest{Droplet: args[0]})
		if err == nil && left.GetFiles() > 0 {
			progress.Set("%s left on %s, %s of them still to move", counted(left.GetFiles(), "file"), args[0], humanize.Bytes(left.GetBytes()))
			if err = cluster.Sleep(ctx, max(250*time.Millisecond, 5*time.Since(began))); err == nil {
				continue
			}
		}
		progress.Clear()
		return c.done(left, err, "%s is empty. Stop it and run `muster droplet remove`, or `muster droplet resume` to use it again.", args[0])
	}
}
