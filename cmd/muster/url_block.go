package main

import (
	"context"

	"github.com/spf13/cobra"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func newBlockCommands() []*cobra.Command {
	var folder bool
	block := clientCommand(&cobra.Command{
		Use:     "block URL",
		Short:   "Take a page or a folder out of every answer now",
		Long:    "Take a page or a folder out of every answer, at once and until it is unblocked. It stays in the shard files.",
		Example: "  muster url block https://www.nih.gov/staff/roster.pdf\n  muster url block https://www.nih.gov/drafts/ --folder",
		Args:    arguments("URL"),
	}, func(ctx context.Context, c *client, args []string) error {
		response, err := c.controls().BlockUrl(ctx, &musterv1.BlockUrlRequest{Url: args[0], Folder: folder})
		switch url := response.GetBlock().GetUrl(); {
		case err != nil:
			return err
		case c.json:
			return c.message(response.GetBlock())
		case folder:
			c.line("Blocked %s and everything below it.", url)
		case url[len(url)-1] == '/':
			c.line("Blocked the one page %s. With --folder, those below it go too.", url)
		default:
			c.line("Blocked %s.", url)
		}
		return nil
	})
	unblock := clientCommand(&cobra.Command{
		Use: "unblock URL", Short: "Undo a block", Example: "  muster url unblock https://www.nih.gov/drafts/ --folder", Args: arguments("URL"),
	}, func(ctx context.Context, c *client, args []string) error {
		response, err := c.controls().UnblockUrl(ctx, &musterv1.UnblockUrlRequest{Url: args[0], Folder: folder})
		return c.done(response, err, "Unblocked %s.", args[0])
	})
	for _, cmd := range []*cobra.Command{block, unblock} {
		cmd.Flags().BoolVar(&folder, "folder", false, "the URL is a folder, with everything below it")
	}
	return []*cobra.Command{block, unblock, clientCommand(&cobra.Command{
		Use: "blocked [AGENCY|DOMAIN]", Short: "List what is blocked", Example: "  muster url blocked nih.gov", Args: arguments("[AGENCY|DOMAIN]"),
	}, func(ctx context.Context, c *client, args []string) error {
		response, err := c.controls().ListBlocks(ctx, &musterv1.ListBlocksRequest{Agency: optional(args)})
		if err != nil {
			return err
		} else if c.json {
			return printMessages(c.output, response.GetBlocks())
		}
		rows := [][]string{{"BLOCKED", "URL"}}
		for _, b := range response.GetBlocks() {
			rows = append(rows, []string{map[bool]string{false: "page", true: "folder"}[b.GetFolder()], b.GetUrl()})
		}
		return c.table(rows)
	})}
}
