package crawl

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/muster-search/muster/crawlerd/internal/fetch"
	"github.com/muster-search/muster/crawlerd/internal/guestbook"
	"github.com/muster-search/muster/crawlerd/internal/robots"
	"github.com/muster-search/muster/crawlerd/internal/scope"
	"github.com/muster-search/muster/internal/extract"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	robotsKey = "/robots.txt"
	// RFC 9309 allows robots.txt to be kept for a day, and asks that five redirects be followed.
	surveyLife      = 24 * time.Hour
	robotsRedirects = 5
	// patience is how many failures in a row make a host suspect, and then down.
	patience = 5
)

// errSurvey ends a pass so that robots.txt is read again, which also shows whether the host is up.
var errSurvey = errors.New("the host must be surveyed again")

// unreachable is why robots.txt gave neither rules nor leave.
type unreachable struct{ error }

func (u unreachable) Unwrap() error { return u.error }

// surveyHost learns the scheme that works, the robots.txt rules and the look of the error page, unless this
// crawl has already. If the site has moved to its twin, it returns the URL to start from there.
func (c *Crawl) surveyHost(ctx context.Context, stale bool) (moved string, err error) {
	c.secure = slices.ContainsFunc(c.settings.GetSeeds(), func(seed string) bool { return strings.HasPrefix(seed, "https:") })
	if !stale && c.survey.Crawl == c.id() && time.Since(c.survey.Time) < surveyLife {
		c.tls.Store(c.survey.TLS)
		return "", c.obey(ctx)
	}

	elsewhere, err := c.reachRobots(ctx)
	switch {
	case err != nil:
		return "", err
	case elsewhere != "" && c.twin(elsewhere):
		return strings.TrimSuffix(elsewhere, weburl.Path(elsewhere)) + weburl.Path(c.settings.GetSeeds()[0]), nil
	case elsewhere != "":
		return "", failure(fmt.Sprintf("robots.txt redirects to %s, on another host, so nothing was fetched: if the site has moved, crawl %s", elsewhere, weburl.Domain(elsewhere)))
	}
	if err := c.obey(ctx); err != nil {
		return "", err
	}
	if err := c.probe(ctx); err != nil {
		return "", err
	}
	c.survey.Crawl, c.survey.Time, c.survey.TLS = c.id(), time.Now(), c.tls.Load()
	return "", c.update(func(tx *guestbook.Tx) error { return tx.SetSurvey(c.survey) })
}

// obey puts robots.txt into force. Its delay goes into the catalog, to bind a successor's very first request.
func (c *Crawl) obey(ctx context.Context) error {
	c.robots = robots.Parse(c.survey.Robots, c.Agent)
	c.host.SetDelay(c.delay(c.robots.Delay))
	if c.current().GetCrawl().GetRobotsDelay().AsDuration() == c.robots.Delay {
		return nil
	}
	return c.change(ctx, func(crawl *musterv1.Crawl) error {
		crawl.RobotsDelay = durationpb.New(c.robots.Delay)
		return nil
	})
}

// reachRobots tries for robots.txt until the host seems down.
func (c *Crawl) reachRobots(ctx context.Context) (elsewhere string, err error) {
	_, _, noPort := net.SplitHostPort(c.name)
	for attempt := range int64(patience) {
		// Where a site answers on both schemes, https is the one to index.
		c.tls.Store(c.secure || noPort != nil)
		c.failures.Store(attempt)
		elsewhere, err = c.readRobots(ctx)
		_, failed := errors.AsType[unreachable](err)
		if failed && c.tls.Load() && (!c.secure || c.Staging && errors.Is(err, fetch.ErrPlainHTTP)) {
			c.tls.Store(false)
			c.failures.Store(attempt)
			elsewhere, err = c.readRobots(ctx)
			_, failed = errors.AsType[unreachable](err)
		}
		if !failed {
			return elsewhere, err
		}
		if errors.Is(err, fetch.ErrPrivate) || errors.Is(err, fetch.ErrPlainHTTP) {
			break
		}
	}
	return "", failure(fmt.Sprintf("the site seems to be down, and the index is kept as it was: %s: %v", guestbook.URL(c.name, robotsKey, c.tls.Load()), err))
}

// readRobots fetches robots.txt into the survey, or returns the URL on another host that it has moved to.
func (c *Crawl) readRobots(ctx context.Context) (elsewhere string, err error) {
	url := guestbook.URL(c.name, robotsKey, c.tls.Load())
	var body []byte
	var validators fetch.Validators
	for hop := 0; hop <= robotsRedirects && weburl.Domain(url) == c.name; hop++ {
		response, err := c.get(ctx, url, c.survey.RobotsValidators, &c.marks)
		if err == nil {
			switch status := response.Status; {
			case status == http.StatusNotModified:
				body, validators = c.survey.Robots, c.survey.RobotsValidators
			case passing(status):
				err = unreachable{errors.New(statusText(status))}
			case status/100 == 2:
				body, err = response.Prefix(robots.MaxSize + 1)
				validators = response.Validators()
			}
			response.Close()
		}
		if _, ok := errors.AsType[*fetch.Error](err); ok {
			return "", unreachable{err}
		} else if err != nil {
			return "", err
		}
		next := location(url, response)
		if next == "" {
			break
		}
		url = c.follow(url, next)
	}
	// A redirect to another host's home page or error page is only a way of saying that there is no such file.
	if weburl.Domain(url) != c.name && strings.HasSuffix(strings.ToLower(url), robotsKey) {
		return url, nil
	}
	c.survey.Robots, c.survey.RobotsValidators = body, validators
	return "", nil
}

// probe asks for a page that cannot exist. If it gets one, pages that look the same are errors too.
func (c *Crawl) probe(ctx context.Context) error {
	folder, _, _ := strings.Cut(scope.Key(c.settings.GetSeeds()[0]), "?")
	key := fmt.Sprintf("%sno-such-page-%08x", folder[:strings.LastIndexByte(folder, '/')+1], uint32(xxhash.Sum64String(c.name)))
	if !c.robots.Allowed(key) {
		return nil
	}
	response, err := c.get(ctx, guestbook.URL(c.name, key, c.tls.Load()), c.survey.ErrorPageValidators, &c.marks)
	if err != nil {
		return ours(err)
	}
	defer response.Close()
	if response.Status == http.StatusNotModified || passing(response.Status) {
		return nil
	}
	c.survey.ErrorPage, c.survey.ErrorPageValidators = 0, fetch.Validators{}
	if response.Status != http.StatusOK {
		return nil
	}
	body, err := response.ReadPage(c.MaxPageBytes)
	if err != nil {
		return ours(err)
	}
	defer body.Close()
	if err := c.Extractors.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.Extractors.Release(1)
	if doc, err := c.extract(ctx, c.url(key), response.Header, body); err == nil {
		c.survey.ErrorPage, c.survey.ErrorPageValidators = errorLook(key, doc), response.Validators()
	}
	return ctx.Err()
}

// ours returns an error only if it is the crawler's own.
func ours(err error) error {
	if _, ok := errors.AsType[*fetch.Error](err); ok || errors.Is(err, fetch.ErrTooLarge) {
		return nil
	}
	return err
}

// errorLook is a fingerprint of a page's text, without the path that an error page may quote.
func errorLook(key string, doc *extract.Document) uint64 {
	title := doc.Page.GetTitle()
	if doc.Untitled {
		title = ""
	}
	return xxhash.Sum64String(title+"\x00"+strings.ReplaceAll(doc.Page.GetBody(), key, "")) | 1
}
