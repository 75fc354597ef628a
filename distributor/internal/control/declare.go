package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/crawljob"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Declare stores the agencies and domains of a config file. What the file says wins and what it does
// not mention stays, so a restart never drops a domain that was imported or crawled since. A
// domain with seeds that has never been crawled is crawled now.
func Declare(ctx context.Context, c *catalog.Catalog, js jetstream.JetStream, agencies []*musterv1.Agency, domains []*musterv1.Domain) error {
	for _, declared := range domains {
		err := c.PutDomain(ctx, declared.GetName(), func(domain *musterv1.Domain) error {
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
	for _, declared := range agencies {
		if err := declareAgency(ctx, c, proto.CloneOf(declared)); err != nil {
			return fmt.Errorf("agency %s: %w", declared.GetId(), err)
		}
	}
	for _, declared := range domains {
		if domain, _ := c.Snapshot().Domain(declared.GetName()); domain.GetCrawl() == nil && len(domain.GetSettings().GetSeeds()) > 0 {
			if _, err := crawljob.Request(ctx, c, js, domain.GetName()); err != nil {
				return fmt.Errorf("crawl %s: %w", domain.GetName(), err)
			}
		}
	}
	return nil
}

func declareAgency(ctx context.Context, c *catalog.Catalog, declared *musterv1.Agency) error {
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
		agency.Aliases = slices.Concat(declared.GetAliases(), agency.GetAliases())
		// For a host that the file names, its scopes are the only ones, so that it can narrow one to a folder.
		others := slices.DeleteFunc(agency.Scopes, func(scope *musterv1.Scope) bool { return named[scope.GetDomain()] })
		agency.Scopes = slices.Concat(declared.GetScopes(), others)
		return nil
	})
	if err != nil {
		return err
	}
	return catalogHosts(ctx, c, declared.GetScopes())
}
