// Package crawls serves the CrawlService. It changes the catalog, and asks the crawlers for what only their guestbooks know.
package crawls

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/crawljob"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Service is a musterv1.CrawlServiceServer.
type Service struct {
	musterv1.UnimplementedCrawlServiceServer
	Catalog   *catalog.Catalog
	JetStream jetstream.JetStream
}

// StartCrawl checks every URL before it changes anything.
func (s *Service) StartCrawl(ctx context.Context, request *musterv1.StartCrawlRequest) (*musterv1.StartCrawlResponse, error) {
	seeds := map[string][]string{}
	for _, raw := range request.GetUrls() {
		url, err := crawljob.ParseURL(raw)
		if err != nil {
			return nil, status.Error(codes.InvalidArgument, err.Error())
		}
		seeds[weburl.Domain(url)] = append(seeds[weburl.Domain(url)], url)
	}
	if err := s.Catalog.Sync(ctx); err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(seeds))
	var err error
	if len(names) > 0 {
		err = s.include(ctx, request.GetAgency(), names, seeds)
	} else {
		names, err = s.seeded(request.GetAgency())
	}
	if err != nil {
		return nil, err
	}

	resolved, _ := s.Catalog.Snapshot().Resolve(request.GetAgency())
	response := &musterv1.StartCrawlResponse{Agency: resolved.Agency.GetId()}
	for _, name := range names {
		crawl, err := crawljob.Change(ctx, s.Catalog, s.JetStream, name, func(d *musterv1.Domain) error {
			if request.GetKeepPaused() && d.GetCrawl().GetState() == crawljob.Paused {
				return nil
			}
			if err := crawljob.Start(d); err != nil {
				return err
			}
			d.Crawl.AcceptShrink = d.GetCrawl().GetAcceptShrink() || request.GetAcceptShrink()
			return nil
		})
		if err != nil {
			return nil, err
		}
		response.Crawls = append(response.Crawls, &musterv1.DomainCrawl{Domain: name, Crawl: crawl})
	}
	return response, nil
}

// include catalogues all the domains before any is crawled, so that the links between them count from the first page.
func (s *Service) include(ctx context.Context, agency string, names []string, seeds map[string][]string) error {
	if err := s.Catalog.Include(ctx, agency, names...); err != nil {
		return err
	}
	for _, name := range names {
		if err := crawljob.AddSeeds(ctx, s.Catalog, name, seeds[name]...); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) seeded(agency string) ([]string, error) {
	domains, err := s.resolve(agency)
	var names []string
	for _, domain := range domains {
		if len(domain.GetSettings().GetSeeds()) > 0 {
			names = append(names, domain.GetName())
		}
	}
	if err == nil && len(names) == 0 {
		err = status.Errorf(codes.FailedPrecondition, "no domain of %s has seeds: give a URL to start from", agency)
	}
	return names, err
}

// resolve finds an agency's domains, or one domain. An agency is often named after one of its domains, and then comes first.
func (s *Service) resolve(name string) ([]*musterv1.Domain, error) {
	resolved, ok := s.Catalog.Snapshot().Resolve(name)
	if !ok {
		domain, err := s.domain(name)
		if err != nil {
			return nil, status.Errorf(codes.NotFound, "there is no agency or domain %.200q", name)
		}
		return []*musterv1.Domain{domain}, nil
	}
	domains := make([]*musterv1.Domain, len(resolved.Domains))
	for i, scoped := range resolved.Domains {
		domains[i] = scoped.Domain
	}
	return domains, nil
}

func (s *Service) domain(raw string) (*musterv1.Domain, error) {
	name, err := catalog.DomainName(raw)
	if err != nil {
		return nil, err
	}
	domain, ok := s.Catalog.Snapshot().Domain(name)
	if !ok {
		return nil, status.Errorf(codes.NotFound, "the domain %s is not in the catalog", name)
	}
	return domain, nil
}

// ListCrawls leaves out domains that have never been crawled.
func (s *Service) ListCrawls(ctx context.Context, request *musterv1.ListCrawlsRequest) (*musterv1.ListCrawlsResponse, error) {
	domains := s.Catalog.Snapshot().Domains()
	if request.GetName() != "" {
		var err error
		if domains, err = s.resolve(request.GetName()); err != nil {
			return nil, err
		}
	}
	progress := s.progress(ctx, domains)
	response := new(musterv1.ListCrawlsResponse)
	for _, domain := range domains {
		crawl := proto.CloneOf(domain.GetCrawl())
		if crawl == nil {
			continue
		}
		if now := progress[domain.GetName()]; now != nil && crawl.GetState() == crawljob.Running {
			crawl.Progress = now
		}
		response.Crawls = append(response.Crawls, &musterv1.DomainCrawl{Domain: domain.GetName(), Crawl: crawl})
	}
	return response, nil
}

// progress asks each crawler that is at work on any of the domains. One that does not answer at once is passed over.
func (s *Service) progress(ctx context.Context, domains []*musterv1.Domain) map[string]*musterv1.CrawlProgress {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	var wg sync.WaitGroup
	var mu sync.Mutex
	all, asked := map[string]*musterv1.CrawlProgress{}, map[string]bool{}
	for _, domain := range domains {
		crawler := domain.GetCrawl().GetCrawler()
		if domain.GetCrawl().GetState() != crawljob.Running || asked[crawler] {
			continue
		}
		asked[crawler] = true
		wg.Go(func() {
			answer, _ := crawljob.Ask(ctx, s.JetStream.Conn(), crawler, &clusterpb.Question{About: &clusterpb.Question_Progress{Progress: true}})
			mu.Lock()
			defer mu.Unlock()
			maps.Copy(all, answer.GetProgress())
		})
	}
	wg.Wait()
	return all
}

// SteerCrawl passes over the crawls that the action does not apply to.
func (s *Service) SteerCrawl(ctx context.Context, request *musterv1.SteerCrawlRequest) (*musterv1.SteerCrawlResponse, error) {
	if request.GetAction() == musterv1.CrawlAction_CRAWL_ACTION_UNSPECIFIED {
		return nil, status.Error(codes.InvalidArgument, "the action must be pause, resume or cancel")
	}
	if err := s.Catalog.Sync(ctx); err != nil {
		return nil, err
	}
	domains, err := s.resolve(request.GetName())
	if request.GetDomainOnly() {
		domains = make([]*musterv1.Domain, 1)
		domains[0], err = s.domain(request.GetName())
	}
	if err != nil {
		return nil, err
	}
	response := new(musterv1.SteerCrawlResponse)
	for _, domain := range domains {
		changed := false
		crawl, err := crawljob.Change(ctx, s.Catalog, s.JetStream, domain.GetName(), func(d *musterv1.Domain) error {
			changed = crawljob.Steer(d.GetCrawl(), request.GetAction())
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", domain.GetName(), err)
		}
		if changed {
			response.Crawls = append(response.Crawls, &musterv1.DomainCrawl{Domain: domain.GetName(), Crawl: crawl})
		}
	}
	return response, nil
}
