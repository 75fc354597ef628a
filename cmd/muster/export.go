package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/muster-search/muster/internal/publish"
	"github.com/muster-search/muster/internal/terminal"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func newExportCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "export AGENCY FILE",
		Short: "Write a whole agency as one shard file",
		Long: `Write an agency's pages as one shard file, which "muster search --file" can search and "zstd -d" turns
into a SQLite database. It is built here, with scratch space beside FILE of about three times the text.`,
		Example: "  muster export nih.gov nih.shard",
		Args:    arguments("AGENCY", "FILE"),
	}, func(ctx context.Context, c *client, args []string) error {
		path := args[1]
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a plain file: give the name of the file to write", path)
		}
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return err
		}
		stream, err := c.admin.ExportPages(ctx, &musterv1.ExportPagesRequest{Agency: args[0]})
		if err != nil {
			return err
		}
		progress, received := terminal.NewProgress(c.stderr), 0
		built, err := publish.WriteFile(ctx, path, func(yield func(*musterv1.Page, error) bool) {
			for {
				part, err := stream.Recv()
				if err != nil {
					if !errors.Is(err, io.EOF) {
						yield(nil, err)
					}
					return
				}
				for _, page := range part.GetPages() {
					if received++; !yield(page, nil) {
						return
					}
				}
				progress.Set("Received %s", counted(received, "page"))
			}
		}, func(indexed int) { progress.Set("Indexed %s of %s", number(indexed), counted(received, "page")) })
		progress.Clear()
		if err != nil {
			return err
		}
		if c.json {
			return printValue(c.output, struct {
				ID    string `json:"id"`
				Pages uint32 `json:"pages"`
				Bytes uint64 `json:"bytes"`
			}{built.GetId(), built.GetPages(), built.GetBytes()})
		}
		c.line("Wrote %s to %s (%s).", counted(built.GetPages(), "page"), path, humanize.Bytes(built.GetBytes()))
		return nil
	})
}
