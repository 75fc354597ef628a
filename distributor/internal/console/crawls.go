package console

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster-search/muster/internal/crawljob"
	"github.com/muster-search/muster/internal/crawlreport"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	loggedRows = 100
	// reportTime is how long a page waits for the crawlers' reports.
	reportTime = 10 * time.Second
)

// A crawlRow has no report if its crawler did not answer.
type crawlRow struct {
	*musterv1.DomainCrawl
	Report *musterv1.GetCrawlReportResponse
}

// Known is how many URLs the crawl has come across.
func (r crawlRow) Known() uint32 {
	return r.GetCrawl().GetProgress().GetVisited() + r.GetCrawl().GetProgress().GetQueued()
}

// Ceiling is the fetches a minute that the delay allows, or 0 with no delay.
func (r crawlRow) Ceiling() float64 {
	if delay := r.Report.GetDelay().AsDuration(); delay > 0 {
		return 1 / delay.Minutes()
	}
	return 0
}

// Share is the rate as a percentage of the ceiling.
func (r crawlRow) Share() float64 {
	return 100 * r.Report.GetPerMinute() * r.Report.GetDelay().AsDuration().Minutes()
}

// listCrawls puts first those that are under way or have failed.
func (v *visit) listCrawls() (listing[crawlRow], error) {
	found, err := v.admin.Crawls.ListCrawls(v.Context(), &musterv1.ListCrawlsRequest{Name: v.Parameter("agency")})
	var rows []crawlRow
	for _, c := range found.GetCrawls() {
		rows = append(rows, crawlRow{DomainCrawl: c})
	}
	urgency := func(r crawlRow) int {
		return slices.Index([]musterv1.CrawlState{crawljob.Queued, crawljob.Paused, crawljob.Failed, crawljob.Running}, r.GetCrawl().GetState())
	}
	slices.SortStableFunc(rows, func(a, b crawlRow) int { return urgency(b) - urgency(a) })
	return listingOf(v, rows, crawlRow.GetDomain), err
}

func (v *visit) crawls() (listing[crawlRow], error) {
	v.Title, v.Section = "Crawls", "crawls"
	if agency := v.Parameter("agency"); agency != "" {
		v.Title += " of " + agency
	}
	l, err := v.listCrawls()
	ctx, cancel := context.WithTimeout(v.Context(), reportTime)
	defer cancel()
	var asking errgroup.Group
	asking.SetLimit(4)
	for i, row := range l.Rows {
		asking.Go(func() error {
			// The page is of most use when a crawler is down, so it goes without the report.
			l.Rows[i].Report, _ = v.admin.Crawls.GetCrawlReport(ctx, &musterv1.GetCrawlReportRequest{Domain: row.GetDomain(), NoMarks: true})
			return nil
		})
	}
	return l, cmp.Or(err, asking.Wait())
}

type crawl struct {
	Row crawlRow
	Log []*musterv1.UrlRecord
	// Cut says that the log goes on, and Trouble why it could not be read.
	Cut     bool
	Trouble string
}

func (v *visit) crawl() (c crawl, _ error) {
	v.Title, v.Section = v.PathValue("domain"), "crawls"
	found, err := v.admin.Catalog.GetDomain(v.Context(), &musterv1.GetDomainRequest{Domain: v.Title})
	if err != nil {
		return c, err
	}
	// An agency may have the same name as the domain.
	domain := found.GetSummary().GetDomain()
	c.Row.DomainCrawl = &musterv1.DomainCrawl{Domain: domain.GetName(), Crawl: domain.GetCrawl()}
	listed, err := v.admin.Crawls.ListCrawls(v.Context(), &musterv1.ListCrawlsRequest{Name: domain.GetName()})
	for _, current := range listed.GetCrawls() {
		if current.GetDomain() == domain.GetName() {
			c.Row.DomainCrawl = current
		}
	}
	if err != nil || domain.GetCrawl() == nil {
		return c, cmp.Or(err, invalid("%s has never been crawled", domain.GetName()))
	}
	if c.Row.Report, err = v.admin.Crawls.GetCrawlReport(v.Context(), &musterv1.GetCrawlReportRequest{Domain: domain.GetName(), NoMarks: true}); err != nil {
		c.Trouble = message(err)
		return c, nil
	}
	for record, err := range v.errorLog() {
		if err != nil {
			c.Trouble = message(err)
		} else if c.Cut = len(c.Log) == loggedRows; c.Cut {
			break
		} else {
			c.Log = append(c.Log, record)
		}
	}
	return c, nil
}

func (v *visit) errorLog() iter.Seq2[*musterv1.UrlRecord, error] {
	return crawlreport.Records([]string{v.PathValue("domain")}, true, func(request *musterv1.ListUrlsRequest) (*musterv1.ListUrlsResponse, error) {
		return v.admin.Crawls.ListUrls(v.Context(), request)
	})
}

func (v *visit) errorsCSV(w http.ResponseWriter) error {
	report, err := v.admin.Crawls.GetCrawlReport(v.Context(), &musterv1.GetCrawlReportRequest{Domain: v.PathValue("domain"), NoMarks: true})
	if err != nil {
		return err
	}
	download(w, report.GetDomain(), "errors")
	return crawlreport.CSV(w, v.errorLog())
}

var steering = actions{
	"pause":  steer(musterv1.CrawlAction_CRAWL_ACTION_PAUSE, "paused"),
	"resume": steer(musterv1.CrawlAction_CRAWL_ACTION_RESUME, "resumed"),
	"cancel": steer(musterv1.CrawlAction_CRAWL_ACTION_CANCEL, "cancelled"),
}

func steer(action musterv1.CrawlAction, done string) func(*visit) (string, error) {
	return func(v *visit) (string, error) {
		steered, err := v.admin.Crawls.SteerCrawl(v.Context(), &musterv1.SteerCrawlRequest{Name: v.field("domain"), Action: action, DomainOnly: true})
		if len(steered.GetCrawls()) == 0 {
			return "The crawl had moved on, so nothing changed.", err
		}
		return fmt.Sprintf("The crawl of %s is %s.", v.field("domain"), done), err
	}
}
