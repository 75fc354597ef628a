package crawlerd_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/muster-search/muster/internal/crawljob"
	"github.com/muster-search/muster/internal/testenv"
	"github.com/muster-search/muster/internal/testenv/webtest"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func TestARecrawlOfAnUnchangedSiteDownloadsAndPublishesNothing(t *testing.T) {
	s := only(t)
	s.home(append(s.numbered(12), "/missing", "/old", "/form.pdf", "/copy")...)
	s.Text("/robots.txt", "User-agent: *\nDisallow: /private")
	s.Text("/sitemap.xml", s.URL("/listed"))
	s.pages("/listed")
	s.Set("/old", webtest.Redirect("/page-1"))
	s.Set("/copy", webtest.Page("/listed", "About /listed"))
	s.Set("/form.pdf", webtest.File("application/pdf", webtest.PDF(0, "A form")))
	s.crawl()
	before, asked := s.domain().GetGeneration(), len(s.Log())
	s.crawl()
	if after := s.domain().GetGeneration(); !proto.Equal(before, after) {
		t.Errorf("the generation was %v and is %v", before, after)
	}
	if log := s.Log()[asked:]; len(log) != asked || slices.ContainsFunc(log, func(r webtest.Request) bool { return r.Status == http.StatusOK }) {
		t.Errorf("after %d requests, the recrawl's were %v", asked, log)
	}
}

func TestARecrawlFollowsTheSite(t *testing.T) {
	s := only(t)
	paths := []string{"/changed", "/gone", "/old/a", "/flaky", "/hidden", "/same"}
	s.pages(paths...)
	s.home(paths...)
	s.crawl()
	s.Page("/changed", "Walruses", "/new")
	s.pages("/new")
	s.Set("/gone", webtest.Status(410))
	s.Set("/flaky", webtest.Status(500))
	s.Set("/hidden", webtest.With(webtest.Page("/hidden", "About /hidden"), "X-Robots-Tag", "noindex"))
	s.Text("/robots.txt", "User-agent: *\nDisallow: /old/")
	s.crawl()
	s.wantIndexed("/", "/changed", "/flaky", "/new", "/same")
	s.wantFound("walruses", "/changed")
	s.wantLogged("/flaky", "server error", "tried 3 times")
	s.crawl()
	s.crawl()
	s.wantIndexed("/", "/changed", "/new", "/same")
}

func TestACrawlThatShrankIsHeldBack(t *testing.T) {
	s := only(t)
	paths := s.numbered(30)
	s.crawl()
	for _, path := range paths {
		s.Set(path, nil)
	}
	s.start()
	if warning := s.await(crawljob.Failed).GetWarning(); !strings.Contains(warning, "1 pages where there were 31") {
		t.Errorf("the warning is %q", warning)
	}
	s.wantIndexed(append(paths, "/")...)
	status, err := admin.GetStatus(t.Context(), &musterv1.GetStatusRequest{})
	s.check(err)
	if !slices.ContainsFunc(status.GetProblems(), func(p *musterv1.Problem) bool { return p.GetSubject() == s.Host }) {
		t.Errorf("the status has only %v", status.GetProblems())
	}
	_, err = crawls.StartCrawl(t.Context(), &musterv1.StartCrawlRequest{Agency: s.Host, AcceptShrink: true})
	s.check(err)
	s.await(crawljob.Done)
	s.wantIndexed("/")
}

func TestTheScheduleAndTheSitemapPoll(t *testing.T) {
	scheduled, polled := only(t), newSite(t)
	for _, s := range []site{scheduled, polled} {
		s.home()
		s.Text("/sitemap.xml", s.URL("/"))
		s.crawl()
		s.pages("/later")
	}
	scheduled.home("/later")
	scheduled.set(&musterv1.CrawlSettings{RecrawlInterval: durationpb.New(time.Second)}, "recrawl_interval")
	polled.Text("/sitemap.xml", polled.URL("/later"))
	polled.set(&musterv1.CrawlSettings{SitemapInterval: durationpb.New(time.Second)}, "sitemap_interval")
	for _, s := range []site{scheduled, polled} {
		testenv.Eventually(t, "the new page is found", func() bool { return len(s.found("later")) == 1 })
		s.set(&musterv1.CrawlSettings{}, "recrawl_interval", "sitemap_interval")
	}
	if n := polled.domain().GetCrawl().GetNumber(); n != 1 {
		t.Errorf("polling led to crawl number %d", n)
	}
}

func TestARunningCrawlIsSearchableAndCanBeSteered(t *testing.T) {
	s := only(t)
	s.setDelay(100 * time.Millisecond)
	s.numbered(2000)
	steer := func(action musterv1.CrawlAction) {
		_, err := crawls.SteerCrawl(t.Context(), &musterv1.SteerCrawlRequest{Name: s.Host, Action: action})
		s.check(err)
	}
	s.start()
	testenv.Eventually(t, "the first pages are searchable", func() bool { return len(s.found("about")) > 0 })

	// The last page jumps the queue.
	_, err := crawls.RefetchUrl(t.Context(), &musterv1.RefetchUrlRequest{Url: s.URL("/page-1999")})
	s.check(err)
	testenv.Eventually(t, "the refetched page is searchable", func() bool { return len(s.found("1999")) == 1 })

	steer(musterv1.CrawlAction_CRAWL_ACTION_PAUSE)
	s.await(crawljob.Paused)
	asked := len(s.Log())
	time.Sleep(time.Second)
	if more := len(s.Log()) - asked; more > 1 {
		t.Errorf("%d requests came during a pause", more)
	}
	steer(musterv1.CrawlAction_CRAWL_ACTION_RESUME)
	testenv.Eventually(t, "the crawl goes on", func() bool { return len(s.Log()) > asked+3 })
	steer(musterv1.CrawlAction_CRAWL_ACTION_CANCEL)
	s.await(crawljob.Cancelled)
	s.wantFound("1999", "/page-1999")
	s.wantGap(s.Log(), 100*time.Millisecond)
	if n := s.Asked("/page-0"); n != 1 {
		t.Errorf("the first page was fetched %d times", n)
	}
}
