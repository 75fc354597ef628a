package crawl

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/muster-search/muster/crawlerd/internal/fetch"
	"github.com/muster-search/muster/crawlerd/internal/guestbook"
	"github.com/muster-search/muster/crawlerd/internal/scope"
	"github.com/muster-search/muster/internal/extract"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// minBackOff is the first pause after a failure, for a host with a shorter delay or none.
const minBackOff = 100 * time.Millisecond

// get sends one request, and slows down for a host that is failing or asks for a pause.
func (c *Crawl) get(ctx context.Context, url string, known fetch.Validators, marks *[]guestbook.Mark) (*fetch.Response, error) {
	response, err := c.host.Get(ctx, url, known)
	if ctx.Err() != nil {
		if err == nil {
			response.Close()
		}
		return nil, ctx.Err()
	}
	mark := func(start time.Time, status int) {
		*marks = append(*marks, guestbook.Mark{Start: start.UnixMicro(), Milliseconds: time.Since(start).Milliseconds(), Status: int64(status)})
	}
	if failed, ok := errors.AsType[*fetch.Error](err); ok {
		mark(failed.Start, 0)
		if !errors.Is(err, fetch.ErrPlainHTTP) {
			c.backOff()
		}
	}
	if err != nil {
		return nil, err
	}
	mark(response.Start, response.Status)
	if !passing(response.Status) {
		c.failures.Store(0)
		return response, nil
	}
	// Status 500 is usually one page's fault.
	if response.Status != http.StatusInternalServerError || weburl.Path(url) == robotsKey {
		c.backOff()
	}
	if pause := fetch.RetryAfter(response.Header, time.Now()); pause > c.host.Delay() {
		if err := c.pause(ctx, time.Now().Add(pause)); err != nil {
			response.Close()
			return nil, err
		}
	}
	return response, nil
}

func (c *Crawl) backOff() {
	c.host.Hold(time.Now().Add(max(c.host.Delay(), minBackOff) << min(c.failures.Add(1)-1, patience)))
}

// pause leaves the host alone, and notes that in the catalog for whoever asks it next, whatever becomes of this claim.
func (c *Crawl) pause(ctx context.Context, until time.Time) error {
	c.host.Hold(until)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	return c.Catalog.UpdateDomain(ctx, c.name, func(d *musterv1.Domain) error {
		if d.GetCrawl() != nil && until.After(d.GetCrawl().GetNotBefore().AsTime()) {
			d.Crawl.NotBefore = timestamppb.New(until)
		}
		return nil
	})
}

// passing reports whether a status says that the same request may succeed later.
func passing(status int) bool {
	return status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

func statusText(status int) string {
	return strings.TrimSpace(fmt.Sprintf("status %d %s", status, http.StatusText(status)))
}

// location returns the normalised URL that a response redirects to, or "".
func location(url string, response *fetch.Response) string {
	if response.Location() == "" {
		return ""
	}
	next, _ := weburl.Resolve(url, response.Location())
	return next
}

// follow returns the URL to request for a redirect. One that changes only the scheme changes it for the whole host.
func (c *Crawl) follow(url, next string) string {
	if weburl.Domain(next) != c.name {
		return next
	}
	if weburl.Path(next) == weburl.Path(url) && next != url {
		c.tls.Store(strings.HasPrefix(next, "https:"))
	}
	return guestbook.URL(c.name, weburl.Path(next), c.tls.Load())
}

// fetchAll is the fetcher: it makes a visit of each entry that the keeper admits.
func (p *pass) fetchAll(ctx context.Context) error {
	for lanes := (chooser{pass: p}); ; {
		// The choice waits for the host's turn, so that an urgent URL is the very next.
		if err := p.host.Wait(ctx); err != nil {
			return err
		}
		v, err := lanes.next(ctx)
		if err != nil {
			return err
		}
		body, err := p.fetch(ctx, v)
		if !v.heavy {
			p.keepRoom(v, 0)
		}
		if failed, ok := errors.AsType[*fetch.Error](err); ok && ctx.Err() == nil {
			v.refuse(musterv1.Outcome_OUTCOME_NETWORK_ERROR, failed.Error())
		} else if err != nil {
			return err
		}
		v.finishFetch(body)
		if body == nil {
			p.visits <- v
			continue
		}
		if err := p.startReading(ctx, v, body); err != nil {
			return err
		}
	}
}

// fetch fills in what the host says of a URL, and returns a body if there is one to read.
func (p *pass) fetch(ctx context.Context, v *visit) (*fetch.Body, error) {
	url := guestbook.URL(p.name, v.entry.Key, p.tls.Load())
	for hops := 0; ; hops++ {
		response, err := p.get(ctx, url, v.entry.Validators, &v.marks)
		if err != nil {
			return nil, err
		}
		v.status, v.header, v.cookies, v.secure = response.Status, response.Header, response.Cookies, p.secure || strings.HasPrefix(url, "https:")
		next := location(url, response)
		if next == "" {
			defer response.Close()
			return p.take(ctx, v, response)
		}
		response.Close()

		// A redirect to another URL joins the queue, and so meets every check. One that changes only the
		// scheme, a cookie or a tracking parameter is still this URL.
		if key := p.keyOrURL(next); key != v.entry.Key {
			v.lead(musterv1.Outcome_OUTCOME_REDIRECT, statusText(response.Status), key)
			return nil, nil
		}
		switch {
		case hops >= p.MaxRedirects || next == url && !response.Cookies:
			v.refuse(musterv1.Outcome_OUTCOME_OVER_LIMIT, "it redirects to itself without end")
			return nil, nil
		case !p.robots.Allowed(weburl.Path(next)):
			v.refuse(musterv1.Outcome_OUTCOME_ROBOTS, "it redirects to "+next+", which robots.txt disallows")
			return nil, nil
		}
		url = p.follow(url, next)
	}
}

// take judges an answer by its status and type, and downloads the body if that is needed.
func (p *pass) take(ctx context.Context, v *visit, response *fetch.Response) (body *fetch.Body, err error) {
	v.noIndex, v.noFollow = robotsTag(response.Header, p.Agent)
	switch status := response.Status; {
	case status == http.StatusNotModified && v.entry.Validators != (fetch.Validators{}):
		v.unchanged, v.validators = true, v.entry.Validators
		return nil, nil
	case status == http.StatusNotFound || status == http.StatusGone:
		v.refuse(musterv1.Outcome_OUTCOME_NOT_FOUND, statusText(status))
		return nil, nil
	case passing(status):
		v.refuse(musterv1.Outcome_OUTCOME_SERVER_ERROR, statusText(status))
		return nil, nil
	case status != http.StatusOK && status != http.StatusNonAuthoritativeInfo:
		v.refuse(musterv1.Outcome_OUTCOME_REFUSED, statusText(status))
		return nil, nil
	}

	v.validators = response.Validators()
	head, err := response.Head()
	if err != nil {
		return nil, err
	}
	limit, contentType := p.MaxPageBytes, response.Header.Get("Content-Type")
	switch kind := extract.KindOf(p.url(v.entry.Key), contentType, head); {
	case v.entry.Kind == guestbook.Sitemap || kind == extract.Unsupported && feed(contentType, head):
		limit, v.sitemap = p.MaxSitemapBytes, true
		body, err = response.ReadPage(limit)
	case kind == extract.Unsupported:
		v.refuse(musterv1.Outcome_OUTCOME_UNSUPPORTED_TYPE, fmt.Sprintf("this type of file is not indexed: %.100q", contentType))
		return nil, nil
	case kind.Heavy():
		if err := p.awaitRoom(ctx, v, response.Length()); err != nil {
			return nil, err
		}
		limit = p.MaxDocumentBytes
		if body, err = response.ReadDocument(limit); err == nil {
			v.heavy = true
			p.keepRoom(v, max(body.Size, leastRoom))
		}
	default:
		body, err = response.ReadPage(limit)
	}
	if errors.Is(err, fetch.ErrTooLarge) {
		v.refuse(musterv1.Outcome_OUTCOME_OVER_LIMIT, fmt.Sprintf("larger than the limit of %d bytes", limit))
		return nil, nil
	}
	return body, err
}

// laneOf guesses from its name whether a URL is a heavy document.
func laneOf(key string) guestbook.Lane {
	if scope.Document(key) {
		return guestbook.Documents
	}
	return guestbook.Pages
}
