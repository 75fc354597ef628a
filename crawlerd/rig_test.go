package crawlerd_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/muster-search/muster/crawlerd"
	"github.com/muster-search/muster/internal/allinone"
	"github.com/muster-search/muster/internal/config"
	"github.com/muster-search/muster/internal/crawljob"
	"github.com/muster-search/muster/internal/crawlreport"
	"github.com/muster-search/muster/internal/testenv"
	"github.com/muster-search/muster/internal/testenv/webtest"
	"github.com/muster-search/muster/internal/units"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	pageLimit     = 200_000
	documentLimit = 2_000_000
)

// The tests share one Muster and one web. Each has hosts of its own.
var (
	web    *webtest.Web
	admin  musterv1.AdminServiceClient
	crawls musterv1.CrawlServiceClient
	search musterv1.SearchServiceClient
	hosts  atomic.Int64
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "muster-crawlerd-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	secure, roots := webtest.NewSecure()
	web = secure
	defer web.Close()
	p, err := allinone.Start(context.Background(), allinone.Config{
		Dir: dir, Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})),
		Crawler: crawlerd.Config{ConnectTo: web.Address(), RootCAs: roots, UserAgent: "Tester/2 (ops@example.com)", PackInterval: time.Second, Lease: 10 * time.Second},
		File:    config.File{Limits: config.Limits{PageSize: pageLimit, DocumentSize: documentLimit, Deadline: units.Duration(time.Minute)}},
	})
	if err != nil {
		panic(err)
	}
	defer p.Close()
	admin, crawls, search = musterv1.NewAdminServiceClient(p.Conn), musterv1.NewCrawlServiceClient(p.Conn), musterv1.NewSearchServiceClient(p.Conn)
	m.Run()
}

// A site is a host that is catalogued, with its home page as the seed, in an agency of the same name.
type site struct {
	*webtest.Site
	t *testing.T
}

// only returns the one site of a test, which it makes parallel.
func only(t *testing.T) site {
	t.Parallel()
	return newSite(t)
}

func newSite(t *testing.T) site {
	s := site{web.Site(fmt.Sprintf("site%d.example.com", hosts.Add(1))), t}
	_, err := admin.CreateDomain(t.Context(), &musterv1.CreateDomainRequest{Domain: s.Host, Agency: s.Host, Settings: &musterv1.CrawlSettings{Seeds: []string{s.URL("/")}}})
	s.check(err)
	return s
}

func (s site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// pages sets a page with a text of its own at each path.
func (s site) pages(paths ...string) {
	for _, path := range paths {
		s.Page(path, "About "+path)
	}
}

// home sets a home page that links to the paths.
func (s site) home(links ...string) { s.Page("/", "Welcome", links...) }

// numbered sets so many pages, all linked from the home page, and returns their paths.
func (s site) numbered(n int) []string {
	paths := make([]string, n)
	for i := range paths {
		paths[i] = fmt.Sprint("/page-", i)
	}
	s.pages(paths...)
	s.home(paths...)
	return paths
}

func (s site) set(settings *musterv1.CrawlSettings, fields ...string) {
	s.t.Helper()
	_, err := admin.UpdateDomain(s.t.Context(), &musterv1.UpdateDomainRequest{Domain: s.Host, Settings: settings, UpdateMask: &fieldmaskpb.FieldMask{Paths: fields}})
	s.check(err)
}

func (s site) setDelay(delay time.Duration) {
	s.set(&musterv1.CrawlSettings{Delay: durationpb.New(delay)}, "delay")
}

func (s site) domain() *musterv1.Domain {
	s.t.Helper()
	response, err := admin.GetDomain(s.t.Context(), &musterv1.GetDomainRequest{Domain: s.Host})
	s.check(err)
	return response.GetSummary().GetDomain()
}

func (s site) start() {
	s.t.Helper()
	_, err := crawls.StartCrawl(s.t.Context(), &musterv1.StartCrawlRequest{Agency: s.Host})
	s.check(err)
}

// await waits for the crawl to end, and checks how it did.
func (s site) await(want musterv1.CrawlState) (crawl *musterv1.Crawl) {
	s.t.Helper()
	testenv.Eventually(s.t, "the crawl ends", func() bool { crawl = s.domain().GetCrawl(); return crawl != nil && !crawljob.Active(crawl) })
	if crawl.GetState() != want {
		s.t.Fatalf("the crawl ended as %v", crawl)
	}
	return crawl
}

func (s site) crawl() {
	s.t.Helper()
	s.start()
	s.await(crawljob.Done)
}

// hits returns every hit for a query.
func (s site) hits(query string) []*musterv1.Hit {
	s.t.Helper()
	var hits []*musterv1.Hit
	request := &musterv1.SearchRequest{Agency: s.Host, Query: query, PageSize: 100, Strict: true, Verbatim: true, Match: musterv1.Match_MATCH_ALL}
	for more := true; more; more = request.GetPageToken() != "" {
		response, err := search.Search(s.t.Context(), request)
		s.check(err)
		hits, request.PageToken = append(hits, response.GetHits()...), response.GetNextPageToken()
	}
	return hits
}

// found returns the sorted paths of the hits for a query.
func (s site) found(query string) []string {
	s.t.Helper()
	var paths []string
	for _, hit := range s.hits(query) {
		paths = append(paths, weburl.Path(hit.GetUrl()))
	}
	slices.Sort(paths)
	return paths
}

func (s site) wantFound(query string, want ...string) {
	s.t.Helper()
	if got := s.found(query); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		s.t.Errorf("%q finds %q, want %q", query, got, want)
	}
}

// wantIndexed checks that the index has just these pages.
func (s site) wantIndexed(want ...string) {
	s.t.Helper()
	s.wantFound("site:"+s.Host, want...)
}

// wantLogged checks a URL's outcome, as the error log words it, and a part of its cause.
func (s site) wantLogged(path, outcome, cause string) {
	s.t.Helper()
	response, err := crawls.GetUrl(s.t.Context(), &musterv1.GetUrlRequest{Url: s.URL(path)})
	s.check(err)
	if r := response.GetRecord(); crawlreport.Outcome(r) != outcome || !strings.Contains(r.GetDetail(), cause) {
		s.t.Errorf("%s is logged as %v, want %s with %q", path, r, outcome, cause)
	}
}

func (s site) wantNeverAsked(prefixes ...string) {
	s.t.Helper()
	for _, prefix := range prefixes {
		if n := s.Asked(prefix); n > 0 {
			s.t.Errorf("%s was asked for %d times", prefix, n)
		}
	}
}

func (s site) wantGap(log []webtest.Request, least time.Duration) {
	s.t.Helper()
	if gap := webtest.LeastGap(log); gap < least || len(log) < 2 {
		s.t.Errorf("of %d requests, two were %v apart, want at least %v", len(log), gap, least)
	}
}
