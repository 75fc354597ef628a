package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/google/renameio/v2"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/controls"
	"github.com/muster-search/muster/internal/crawljob"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Declare stores the agencies and domains of a config file. What the file says wins and what it does
// not mention stays, so a restart never drops a domain that was imported or crawled since. Only a control
// or a takedown that the file had last time, as noted at notePath, goes when it leaves the file. A domain
// with seeds that has never been crawled is crawled now.
func Declare(ctx context.Context, c *catalog.Catalog, js jetstream.JetStream, declared *musterv1.CatalogExport, notePath string) error {
	last := &musterv1.CatalogExport{}
	note, err := os.ReadFile(notePath)
	if err == nil {
		err = proto.Unmarshal(note, last)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("read %s: %w", notePath, err)
	}
	if err := declareDomains(ctx, c, declared.GetDomains(), last.GetDomains()); err != nil {
		return err
	}
	earlier := map[string]*musterv1.Controls{}
	for _, agency := range last.GetAgencies() {
		earlier[agency.GetId()] = agency.GetControls()
	}
	for _, agency := range declared.GetAgencies() {
		if err := declareAgency(ctx, c, proto.CloneOf(agency), earlier[agency.GetId()]); err != nil {
			return fmt.Errorf("agency %s: %w", agency.GetId(), err)
		}
	}
	for _, d := range declared.GetDomains() {
		if domain, _ := c.Snapshot().Domain(d.GetName()); domain.GetCrawl() == nil && len(d.GetSettings().GetSeeds()) > 0 {
			if _, err := crawljob.Request(ctx, c, js, domain.GetName()); err != nil {
				return fmt.Errorf("crawl %s: %w", domain.GetName(), err)
			}
		}
	}
	if note, err = proto.Marshal(declared); err != nil || len(note) == 0 {
		return err
	}
	return renameio.WriteFile(notePath, note, 0o600)
}

func declareDomains(ctx context.Context, c *catalog.Catalog, domains, last []*musterv1.Domain) error {
	earlier := map[string][]*musterv1.Takedown{}
	for _, domain := range last {
		earlier[domain.GetName()] = domain.GetTakedowns()
	}
	for _, declared := range domains {
		err := c.PutDomain(ctx, declared.GetName(), func(domain *musterv1.Domain) error {
			domain.Takedowns, _ = controls.Lift(domain.Takedowns, earlier[declared.GetName()]...)
			for _, t := range declared.GetTakedowns() {
				domain.Takedowns = controls.Add(domain.Takedowns, t)
			}
			settings := &musterv1.CrawlSettings{}
			proto.Merge(settings, declared.GetSettings())
			if len(settings.GetSeeds()) == 0 {
				settings.Seeds = domain.GetSettings().GetSeeds()
			}
			return setSettings(domain, settings)
		})
		if err != nil {
			return fmt.Errorf("domain %s: %w", declared.GetName(), err)
		}
	}
	return nil
}

func declareAgency(ctx context.Context, c *catalog.Catalog, declared *musterv1.Agency, earlier *musterv1.Controls) error {
	if err := catalog.Normalize(declared); err != nil {
		return err
	}
	named := map[string]bool{}
	for _, scope := range declared.GetScopes() {
		named[scope.GetDomain()] = true
	}
	err := c.PutAgency(ctx, declared.GetId(), func(agency *musterv1.Agency) error {
		agency.Name = cmp.Or(declared.GetName(), agency.GetName())
		agency.Replicas = cmp.Or(declared.GetReplicas(), agency.GetReplicas())
		proto.Merge(agency, &musterv1.Agency{ResultsPage: declared.GetResultsPage()})
		agency.Aliases = slices.Concat(declared.GetAliases(), agency.GetAliases())
		// For a host that the file names, its scopes are the only ones, so that it can narrow one to a folder.
		others := slices.DeleteFunc(agency.Scopes, func(scope *musterv1.Scope) bool { return named[scope.GetDomain()] })
		agency.Scopes = slices.Concat(declared.GetScopes(), others)

		agency.Controls = cmp.Or(agency.GetControls(), &musterv1.Controls{})
		controls.Withdraw(agency.Controls, earlier)
		controls.Put(agency.Controls, declared.GetControls())
		if limit := declared.GetControls().GetRateLimit(); limit != 0 || earlier.GetRateLimit() != 0 {
			agency.Controls.RateLimit = limit
		}
		return nil
	})
	if err != nil {
		return err
	}
	return catalogHosts(ctx, c, declared.GetScopes())
}
