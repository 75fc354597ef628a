package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/exportparts"
	"github.com/muster-search/muster/internal/listfile"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// maxCatalogFile is the most bytes in an export that is read.
const maxCatalogFile = 512 << 20

func newCatalogCommand() *cobra.Command {
	return parent("catalog", "Back up, restore or rebuild the catalog",
		clientCommand(&cobra.Command{
			Use:     "export [FILE]",
			Short:   "Write the catalog as JSON, to a file or to standard output",
			Long:    "Write the agencies, with their controls and access keys, and the domains, with where their shards are.\nThe shards themselves stay on the droplets.",
			Example: "  muster catalog export catalog.json",
			Args:    arguments("[FILE]"),
		}, exportCatalog),
		clientCommand(&cobra.Command{
			Use:     "import FILE",
			Short:   "Restore an export",
			Long:    "Store an export's agencies and domains. Nothing is removed, and no domain goes back to an older generation.",
			Example: "  muster catalog import catalog.json",
			Args:    arguments("FILE"),
		}, func(ctx context.Context, c *client, args []string) error {
			export, err := readFile(args[0], readExport)
			if err != nil {
				return err
			}
			return c.importCatalog(ctx, export, false)
		}),
		clientCommand(&cobra.Command{
			Use: "rebuild", Short: "Recover a lost catalog from the droplets' files", Example: "  muster catalog rebuild", Args: arguments(),
		}, func(ctx context.Context, c *client, _ []string) error {
			response, err := c.fleet().RebuildCatalog(ctx, &musterv1.RebuildCatalogRequest{})
			return c.restored(response.GetRestored(), err)
		}))
}

func exportCatalog(ctx context.Context, c *client, args []string) error {
	export := &musterv1.CatalogExport{}
	stream, err := c.fleet().ExportCatalog(ctx, &musterv1.ExportCatalogRequest{})
	for err == nil {
		var response *musterv1.ExportCatalogResponse
		response, err = stream.Recv()
		proto.Merge(export, response.GetPart())
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	path := optional(args)
	if path == "" || path == "-" {
		return c.message(export)
	}
	text, err := protojson.MarshalOptions{UseProtoNames: true, Multiline: true}.Marshal(export)
	if err == nil {
		err = renameio.WriteFile(path, append(text, '\n'), 0o600)
	}
	counts := &musterv1.Restored{Agencies: uint32(len(export.GetAgencies())), Domains: uint32(len(export.GetDomains()))}
	return c.done(counts, err, "Wrote %s to %s.", catalogSize(counts), path)
}

func readExport(r io.Reader) (*musterv1.CatalogExport, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxCatalogFile+1))
	if err != nil {
		return nil, err
	} else if len(text) > maxCatalogFile {
		return nil, fmt.Errorf("it is over the limit of %d MiB", maxCatalogFile>>20)
	}
	// A newer format has fields that this one lacks, and it is the format that the server refuses by name.
	export := &musterv1.CatalogExport{}
	if err := (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(text, export); err != nil {
		return nil, fmt.Errorf("it is not what `muster catalog export` writes: %w", err)
	} else if export.GetFormat() == 0 {
		return nil, errors.New("it has no format, so it is not what `muster catalog export` writes")
	}
	return export, nil
}

func (c *client) importCatalog(ctx context.Context, export *musterv1.CatalogExport, addOnly bool) error {
	stream, err := c.fleet().ImportCatalog(ctx)
	if err != nil {
		return err
	}
	for part := range exportparts.Of(export) {
		// Send gives EOF when the server has answered early. The answer says why.
		if err := stream.Send(&musterv1.ImportCatalogRequest{Part: part, AddOnly: addOnly}); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	if n := len(export.GetDomains()); n > 1000 {
		c.note("Storing %s.", counted(n, "domain"))
	}
	response, err := stream.CloseAndRecv()
	return c.restored(response.GetRestored(), err)
}

func catalogSize(r *musterv1.Restored) string {
	agencies := number(r.GetAgencies()) + " agencies"
	if r.GetAgencies() == 1 {
		agencies = "1 agency"
	}
	return agencies + " and " + counted(r.GetDomains(), "domain")
}

func (o output) restored(r *musterv1.Restored, err error) error {
	o.notes(r.GetNotes())
	return o.done(r, err, "Stored %s. No crawl was started.", catalogSize(r))
}

func (o output) notes(notes []string) {
	for _, note := range notes[:min(len(notes), statusRows)] {
		o.note("%s", note)
	}
	if len(notes) > statusRows {
		o.note("and %s", counted(len(notes)-statusRows, "more note"))
	}
}

func newAgencyImportCommand() *cobra.Command {
	var only string
	cmd := clientCommand(&cobra.Command{
		Use:   "import FILE",
		Short: "Add agencies and domains from the .gov registry or the federal website index",
		Long: `Add an agency for each organisation and each bureau in a CSV file, and a domain for each host. It starts
no crawl, and takes nothing from the agencies that exist. A plain list of hosts needs --agency.`,
		Example: "  muster agency import current-federal.csv\n  muster agency import hosts.txt --agency nih.gov",
		Args:    arguments("FILE"),
	}, func(ctx context.Context, c *client, args []string) (err error) {
		if only != "" {
			if only, err = catalog.AgencyID(only); err != nil {
				return err
			}
		}
		listings, err := readFile(args[0], func(r io.Reader) ([]listfile.Listing, error) {
			listings, notes, err := listfile.Domains(r)
			c.notes(notes)
			return listings, err
		})
		if err != nil {
			return err
		}
		export, unowned := listfile.Catalog(listings, only)
		if unowned == len(listings) {
			return usagef("%s names no agency: give --agency", args[0])
		} else if unowned > 0 {
			c.note("%s with no agency can be searched only by name.", counted(unowned, "host"))
		}
		return c.importCatalog(ctx, export, true)
	})
	cmd.Flags().StringVar(&only, "agency", "", "give every host to the one agency `ID`")
	return cmd
}
