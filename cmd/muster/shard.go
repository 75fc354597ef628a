package main

import (
	"context"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func newShardCommand() *cobra.Command {
	return parent("shard", "List shards, and move them between droplets", newShardListCommand(), newMoveCommand())
}

// shardItem is not the API's message, because that would give bytes as a string.
type shardItem struct {
	ID       string   `json:"id"`
	Domain   string   `json:"domain"`
	Pages    uint32   `json:"pages"`
	Bytes    uint64   `json:"bytes"`
	Droplets []string `json:"droplets"`
}

func newShardListCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:     "list [AGENCY]",
		Short:   "List every current shard, or those of an agency or a domain",
		Example: "  muster shard list\n  muster shard list www.nih.gov --json",
		Args:    arguments("[AGENCY]"),
	}, func(ctx context.Context, c *client, args []string) error {
		response, err := c.admin.ListShards(ctx, &musterv1.ListShardsRequest{Agency: optional(args)})
		if err != nil {
			return err
		}
		items, rows := []shardItem{}, [][]string{{"SHARD", "DOMAIN", "PAGES", "SIZE", "DROPLETS"}}
		for _, entry := range response.GetShards() {
			s := entry.GetShard()
			items = append(items, shardItem{s.GetId(), entry.GetDomain(), s.GetPages(), s.GetBytes(), append([]string{}, s.GetDroplets()...)})
			rows = append(rows, []string{shortID(s.GetId()), entry.GetDomain(), number(s.GetPages()), humanize.Bytes(s.GetBytes()), list(s.GetDroplets())})
		}
		if c.json {
			return printValue(c.output, items)
		}
		return c.table(rows)
	})
}
