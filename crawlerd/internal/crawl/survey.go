package crawl

import (
	"context"
	"errors"
	"fmt"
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
	// RFC 9309 allows robots.txt to be kept for a day.
	surveyLife = 24 * time.Hour
	// patience is how many failures in a row make a host suspect, and then down.
	patience = 5
)

// errSurvey ends a pass so that robots.txt is read again, which also shows whether the host is up.
var errSurvey = errors.New("the host must be surveyed again")

// surveyHost learns the scheme that works, the robots.txt rules and the look of the error page, unless this
// crawl has already. If the site has moved to its twin, it returns the URL to start from there.
func (c *Crawl) surveyHost(ctx context.Context, stale bool) (moved string, err error) {
	c.secure = slices.ContainsFunc(c.settings.GetSeeds(), func(seed string) bool { return strings.HasPrefix(seed, "https:") })
	if !stale && c.survey.Crawl == c.id() && time.Since(c.survey.Time) < surveyLife {
		c.tls.Store(c.survey.TLS)
		return "", c.obey(ctx)
	}

	twin, err := c.reachRobots(ctx)
	if err != nil {
		return "", err
	} else if twin != "" {
		return strings.TrimSuffix(twin, robotsKey) + weburl.Path(c.settings.GetSeeds()[0]), nil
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
