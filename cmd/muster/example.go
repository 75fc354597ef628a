package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/muster-search/muster/internal/allinone"
	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/example"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// crawlExample serves the example's sites until the context ends, and returns once they are searchable.
func crawlExample(ctx context.Context, o output, p *allinone.Process, dir string) error {
	listener, err := cluster.Listen(dir, "example", "")
	if err != nil {
		return fmt.Errorf("serve the example: %w", err)
	}
	sites, err := example.New(fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	if err != nil {
		listener.Close()
		return err
	}
	server := &http.Server{Handler: sites, ReadHeaderTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // It ends only when it is closed.
	context.AfterFunc(ctx, func() { server.Close() })

	c := &client{output: o, conn: p.Conn, admin: musterv1.NewAdminServiceClient(p.Conn)}
	if err := c.catalogExample(ctx, sites.Homes); err != nil {
		return err
	}
	started, err := c.crawls().StartCrawl(ctx, &musterv1.StartCrawlRequest{Agency: example.Agency, Urls: sites.Homes})
	if err != nil {
		return err
	}
	o.line("Crawling the agency %q, three made-up sites that this process serves.", example.Agency)
	return c.awaitCrawls(ctx, example.Agency, started.GetCrawls())
}

// catalogExample adds the example's domains, and removes those of a run that had another port.
func (c *client) catalogExample(ctx context.Context, homes []string) error {
	var missing []string
	for _, home := range homes {
		missing = append(missing, weburl.Domain(home))
	}
	listed, err := c.admin.ListDomains(ctx, &musterv1.ListDomainsRequest{})
	if err != nil {
		return err
	}
	for _, summary := range listed.GetDomains() {
		name := summary.GetDomain().GetName()
		if i := slices.Index(missing, name); i >= 0 {
			missing = slices.Delete(missing, i, i+1)
		} else if strings.Contains(name, example.Suffix+":") {
			if _, err := c.admin.DeleteDomain(ctx, &musterv1.DeleteDomainRequest{Domain: name}); err != nil {
				return err
			}
		}
	}
	// The sites are there only while the example runs, so nothing is scheduled.
	settings := &musterv1.CrawlSettings{Delay: durationpb.New(20 * time.Millisecond), RecrawlInterval: durationpb.New(0), SitemapInterval: durationpb.New(0)}
	for _, name := range missing {
		if _, err := c.admin.CreateDomain(ctx, &musterv1.CreateDomainRequest{Domain: name, Agency: example.Agency, Settings: settings}); err != nil {
			return err
		}
	}
	return nil
}
