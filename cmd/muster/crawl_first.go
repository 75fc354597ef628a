package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/crawljob"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// firstCrawl checks the arguments of `muster up`, before anything is stored. A restart must not undo a pause.
func firstCrawl(agency string, urls []string) (*musterv1.StartCrawlRequest, error) {
	for _, raw := range urls {
		url, err := crawljob.ParseURL(raw)
		if err != nil {
			return nil, usageError{err}
		}
		agency = cmp.Or(agency, strings.TrimPrefix(weburl.Domain(url), "www."))
	}
	if _, err := catalog.AgencyID(agency); err != nil && agency != "" {
		return nil, usagef("--agency: %w", err)
	}
	return &musterv1.StartCrawlRequest{Agency: agency, Urls: urls, KeepPaused: true}, nil
}

// startFirstCrawl returns the agency to show how to search, if there is one.
func startFirstCrawl(ctx context.Context, o output, crawls musterv1.CrawlServiceClient, request *musterv1.StartCrawlRequest) (string, error) {
	if len(request.GetUrls()) == 0 {
		return request.GetAgency(), nil
	}
	started, err := crawls.StartCrawl(ctx, request)
	if err == nil {
		o.line("Crawling %s of %s. Pages become searchable as they arrive.", counted(len(started.GetCrawls()), "domain"), started.GetAgency())
	}
	return started.GetAgency(), err
}
