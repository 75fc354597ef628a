package crawlerd

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/muster-search/muster/crawlerd/internal/guestbook"
	"github.com/muster-search/muster/crawlerd/internal/scope"
	"github.com/muster-search/muster/internal/clusterpb"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// A page of URLs looks at so many entries, and stays under NATS's default limit on a message.
const pageEntries, pageBytes = 2000, 700 << 10

func (c *Crawler) answer(ctx context.Context, question *clusterpb.Question) (*clusterpb.Answer, error) {
	if question.GetProgress() {
		return &clusterpb.Answer{Progress: c.progress()}, nil
	}
	name := question.GetDomain()
	// A crawl that holds the domain has brought its guestbook up to date already.
	if holder := c.holder(name); holder.TryLock() {
		defer holder.Unlock()
		if err := c.shared.Catalog.Sync(ctx); err != nil {
			return nil, err
		}
		domain, ok := c.shared.Catalog.Snapshot().Domain(name)
		if !ok {
			return nil, fmt.Errorf("%s is not in the catalog", name)
		}
		if err := c.shared.Restore(ctx, domain); err != nil {
			return nil, err
		}
	}
	answer := new(clusterpb.Answer)
	return answer, c.shared.Books.Book(name).View(func(tx *guestbook.Tx) (err error) {
		switch about := question.GetAbout().(type) {
		case *clusterpb.Question_Url:
			answer.Url, err = findURL(tx, about.Url)
		case *clusterpb.Question_Urls:
			answer.Urls, err = listURLs(tx, about.Urls)
		case *clusterpb.Question_Report:
			answer.Report, err = report(tx, name, !about.Report.GetNoMarks())
		}
		return err
	})
}

func (c *Crawler) progress() map[string]*musterv1.CrawlProgress {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := make(map[string]*musterv1.CrawlProgress, len(c.crawls))
	for name, running := range c.crawls {
		if progress := running.Progress(); progress != nil {
			all[name] = progress
		}
	}
	return all
}

func findURL(tx *guestbook.Tx, url string) (*musterv1.UrlRecord, error) {
	for _, kind := range []guestbook.Kind{guestbook.Page, guestbook.Sitemap} {
		if e, err := tx.Find(kind, scope.Key(url)); err != nil {
			return nil, err
		} else if e != nil {
			return record(tx, e), nil
		}
	}
	return nil, nil
}

func listURLs(tx *guestbook.Tx, request *musterv1.ListUrlsRequest) (*musterv1.ListUrlsResponse, error) {
	after, _ := strconv.ParseInt(request.GetPageToken(), 10, 64) // the distributor has checked it
	entries, err := tx.After(after, pageEntries)
	response, size := new(musterv1.ListUrlsResponse), 0
	for i, e := range entries {
		if !request.GetErrorsOnly() || logged(e) {
			r := record(tx, e)
			response.Records, size = append(response.Records, r), size+proto.Size(r)
		}
		if i == pageEntries-1 || size > pageBytes {
			response.NextPageToken = strconv.FormatInt(e.ID, 10)
			break
		}
	}
	return response, err
}

// logged reports whether an entry belongs in the error log. A sitemap that was only guessed at does not.
func logged(e *guestbook.Entry) bool {
	return e.Detail != "" && (e.Kind != guestbook.Sitemap || e.Listed)
}

func record(tx *guestbook.Tx, e *guestbook.Entry) *musterv1.UrlRecord {
	secure := tx.Secure
	if e.Presence != guestbook.Absent {
		secure = e.Secure
	}
	r := &musterv1.UrlRecord{
		Url:      tx.URL(e.Key, secure),
		Outcome:  e.Outcome,
		Detail:   e.Detail,
		Indexed:  e.Presence != guestbook.Absent,
		Queued:   e.Rank > 0,
		Status:   uint32(e.Status),
		Referrer: tx.URL(e.Referrer, tx.Secure),
		Target:   tx.URL(e.Target, tx.Secure),
		Depth:    uint32(e.Depth),
	}
	if e.Fetched != 0 {
		r.Fetched = timestamppb.New(time.UnixMilli(e.Fetched))
	}
	return r
}

func report(tx *guestbook.Tx, domain string, withMarks bool) (*musterv1.GetCrawlReportResponse, error) {
	stage := func(name string, work guestbook.Work) *musterv1.StageWork {
		return &musterv1.StageWork{Stage: name, Items: uint64(work.Items), Bytes: uint64(work.Bytes), Busy: durationpb.New(work.Busy)}
	}
	s := tx.Stages
	r := &musterv1.GetCrawlReportResponse{
		Domain:  domain,
		Delay:   durationpb.New(tx.Delay),
		Fetches: uint32(tx.Requests),
		Stages:  []*musterv1.StageWork{stage("fetch", s.Fetch), stage("extract", s.Extract), stage("documents", s.Documents), stage("record", s.Record), stage("pack", s.Pack)},
	}
	if tx.GapTime > 0 {
		r.PerMinute = float64(tx.Gaps) / tx.GapTime.Minutes()
	}
	if !withMarks {
		return r, nil
	}
	marks, err := tx.Marks()
	for _, m := range marks {
		r.Marks = append(r.Marks, &musterv1.FetchMark{Start: timestamppb.New(time.UnixMicro(m.Start)), Milliseconds: uint32(m.Milliseconds), Status: uint32(m.Status)})
	}
	return r, err
}
