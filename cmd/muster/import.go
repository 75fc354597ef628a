package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/pagefile"
	"github.com/muster-search/muster/internal/terminal"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	// importPartSize is roughly the bytes of pages in one message.
	importPartSize = 512 << 10
	// importFaults is how many of a file's faults are listed, so that they can be mended in one go.
	importFaults = 10
)

func newImportCommand() *cobra.Command {
	first := &musterv1.ImportPagesRequest{}
	var baseURL string
	cmd := clientCommand(&cobra.Command{
		Use:   "import --agency ID FILE",
		Short: "Index a JSON Lines file, or a folder as a static site",
		Long: `Index pages and return once they are searchable. Pages are added or updated by URL, and each
host becomes a domain of the agency. If any page is at fault, nothing is imported.

FILE has one JSON object a line, with url, title and body, and optionally description, language,
updated, tags and the other facets. "-" reads standard input. A folder needs --base-url.`,
		Example: `  muster import --agency nih.gov pages.jsonl
  muster import --agency docs --base-url https://docs.example.gov/ --replace public/`,
		Args: arguments("FILE"),
		PreRunE: func(*cobra.Command, []string) error {
			if first.GetAgency() == "" {
				return usagef("missing --agency")
			}
			return nil
		},
	}, func(ctx context.Context, c *client, args []string) error {
		progress := terminal.NewProgress(c.stderr)
		result, err := importFile(ctx, c.admin, first, args[0], baseURL, progress)
		progress.Clear()
		if err != nil {
			return err
		}
		return c.imported(result)
	})
	cmd.Flags().StringVar(&first.Agency, "agency", "", "the agency `ID` for the pages, which is made if it is new")
	cmd.Flags().BoolVar(&first.Replace, "replace", false, "drop every other page of the file's domains")
	cmd.Flags().StringVar(&baseURL, "base-url", "", "the `URL` at which a folder is served")
	return cmd
}

func importFile(ctx context.Context, admin musterv1.AdminServiceClient, first *musterv1.ImportPagesRequest, path, baseURL string, progress *terminal.Progress) (*musterv1.ImportPagesResponse, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	options := pagefile.Options{Note: progress.Note}
	pages := pagefile.Lines(file, options)
	switch {
	case info.IsDir() && baseURL == "":
		return nil, usagef("%s is a folder: give --base-url, the address at which it is served", path)
	case info.IsDir():
		pages = pagefile.Site(ctx, path, baseURL, options)
	case baseURL != "":
		return nil, usagef("--base-url is for a folder, and %s is a file", path)
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := admin.StreamImport(ctx)
	if err != nil {
		return nil, err
	}
	read, err := sendPages(stream, first, pages, progress)
	// Send gives EOF when the server has answered early. The answer says why.
	if err != nil && err != io.EOF { //nolint:errorlint // A reader's error may wrap EOF.
		return nil, fmt.Errorf("nothing was imported from %s: %w", path, err)
	}
	for progress.Set("Read %s; indexing", counted(read, "page")); ; {
		response, err := stream.Recv()
		if err != nil || response.GetResult() != nil {
			return response.GetResult(), err
		}
		progress.Set("Read %s; indexed %s", counted(read, "page"), number(response.GetPacked()))
	}
}

// sendPages sends the pages and, unless one is at fault, the commit.
func sendPages(stream musterv1.AdminService_StreamImportClient, first *musterv1.ImportPagesRequest, pages iter.Seq2[*musterv1.Page, error], progress *terminal.Progress) (read int, err error) {
	if err := stream.Send(&musterv1.StreamImportRequest{Part: first}); err != nil {
		return 0, err
	}
	part, size := &musterv1.ImportPagesRequest{}, 0
	var faults []error
	for page, err := range pages {
		if err != nil {
			if faults = append(faults, err); len(faults) == importFaults {
				break
			}
		}
		if len(faults) > 0 {
			continue
		}
		read++
		part.Pages = append(part.Pages, page)
		if size += proto.Size(page); size >= importPartSize {
			if err := stream.Send(&musterv1.StreamImportRequest{Part: part}); err != nil {
				return read, err
			}
			part, size = &musterv1.ImportPagesRequest{}, 0
			progress.Set("Read %s", counted(read, "page"))
		}
	}
	switch {
	case len(faults) > 0:
		return read, errors.Join(faults...)
	case read == 0:
		return 0, errors.New("it has no pages")
	}
	return read, stream.Send(&musterv1.StreamImportRequest{Part: part, Commit: true})
}

func (o output) imported(result *musterv1.ImportPagesResponse) error {
	if o.json {
		return o.message(result)
	}
	rows, pages := [][]string{{"DOMAIN", "ADDED", "CHANGED", "UNCHANGED", "DELETED"}}, uint32(0)
	for _, d := range result.GetDomains() {
		rows = append(rows, []string{d.GetDomain(), number(d.GetAdded()), number(d.GetChanged()), number(d.GetUnchanged()), number(d.GetDeleted())})
		pages += d.GetAdded() + d.GetChanged() + d.GetUnchanged()
	}
	err := o.table(rows)
	o.line("Imported %s in %s into %s.", counted(pages, "page"), counted(len(result.GetDomains()), "domain"), result.GetAgency())
	return err
}
