package crawl

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/muster-search/muster/crawlerd/internal/fetch"
	"github.com/muster-search/muster/crawlerd/internal/guestbook"
	"github.com/muster-search/muster/crawlerd/internal/robots"
	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/crawljob"
	"github.com/muster-search/muster/internal/weburl"
)

const (
	robotsKey = "/robots.txt"
	// RFC 9309 asks that five redirects be followed, even to other hosts.
	robotsRedirects = 5
)

// unreachable is why robots.txt gave neither rules nor leave.
type unreachable struct{ error }

func (u unreachable) Unwrap() error { return u.error }

// reachRobots tries for robots.txt until the host seems down.
func (c *Crawl) reachRobots(ctx context.Context) (twin string, err error) {
	_, _, noPort := net.SplitHostPort(c.name)
	for attempt := range int64(patience) {
		// Where a site answers on both schemes, https is the one to index.
		c.tls.Store(c.secure || noPort != nil)
		c.failures.Store(attempt)
		twin, err = c.readRobots(ctx)
		_, failed := errors.AsType[unreachable](err)
		if failed && c.tls.Load() && (!c.secure || c.Staging && errors.Is(err, fetch.ErrPlainHTTP)) {
			c.tls.Store(false)
			c.failures.Store(attempt)
			twin, err = c.readRobots(ctx)
			_, failed = errors.AsType[unreachable](err)
		}
		if !failed {
			return twin, err
		}
		if errors.Is(err, fetch.ErrPrivate) || errors.Is(err, fetch.ErrPlainHTTP) {
			break
		}
	}
	return "", failure(fmt.Sprintf("the site seems to be down, and the index is kept as it was: %s: %v", guestbook.URL(c.name, robotsKey, c.tls.Load()), err))
}

// readRobots fetches robots.txt into the survey, or returns its URL on the twin that the site has moved to.
func (c *Crawl) readRobots(ctx context.Context) (twin string, err error) {
	url := guestbook.URL(c.name, robotsKey, c.tls.Load())
	var file robotsFile
	for hop := 0; hop <= robotsRedirects; hop++ {
		switch path := weburl.Path(url); {
		case weburl.Domain(url) == c.name:
			file, err = c.takeRobots(c.get(ctx, url, c.survey.RobotsValidators, &c.marks))
		case c.twin(url) && path == robotsKey:
			return url, nil
		case c.twin(url) || path == "/":
			file = robotsFile{} // only a way of saying that there is no such file
		default:
			file, err = c.robotsAbroad(ctx, url)
		}
		if _, ok := errors.AsType[*fetch.Error](err); ok {
			return "", unreachable{err}
		} else if err != nil {
			return "", err
		}
		next, _ := weburl.Resolve(url, file.location)
		if file.location == "" || next == "" {
			break
		}
		url = c.follow(url, next)
	}
	c.survey.Robots, c.survey.RobotsValidators = file.body, file.validators
	return "", nil
}

// robotsFile is one answer on the way to robots.txt.
type robotsFile struct {
	body       []byte
	validators fetch.Validators
	location   string
}

func (c *Crawl) takeRobots(response *fetch.Response, err error) (robotsFile, error) {
	if err != nil {
		return robotsFile{}, err
	}
	defer response.Close()
	switch status := response.Status; {
	case status == http.StatusNotModified:
		return robotsFile{body: c.survey.Robots, validators: c.survey.RobotsValidators}, nil
	case passing(status):
		return robotsFile{}, unreachable{errors.New(statusText(status))}
	case status/100 == 2:
		body, err := response.Prefix(robots.MaxSize + 1)
		return robotsFile{body: body, validators: response.Validators()}, err
	}
	return robotsFile{location: response.Location()}, nil
}

// robotsAbroad asks another host, such as a file store, for this host's robots.txt. Crawls take turns
// at that host, and each waits a delay first. A host that has a crawl of its own under way is left to it.
func (c *Crawl) robotsAbroad(ctx context.Context, target string) (robotsFile, error) {
	name := weburl.Domain(target)
	refuse := func(why string) error {
		return failure(fmt.Sprintf("robots.txt redirects to %s, %s, so nothing was fetched: if the site has moved, crawl %s", target, why, name))
	}
	if parsed, err := url.Parse(target); err != nil || fetch.Inward(parsed.Hostname()) {
		return robotsFile{}, refuse("which is not a public address")
	}
	for {
		if _, taken := c.abroad.LoadOrStore(name, c); !taken {
			break
		}
		if err := cluster.Sleep(ctx, 100*time.Millisecond); err != nil {
			return robotsFile{}, err
		}
	}
	defer c.abroad.Delete(name)

	other, _ := c.Catalog.Snapshot().Domain(name)
	host := c.Client.Host(max(c.Delay, other.GetSettings().GetDelay().AsDuration(), other.GetCrawl().GetRobotsDelay().AsDuration()), func() error {
		if other, _ := c.Catalog.Snapshot().Domain(name); crawljob.Active(other.GetCrawl()) {
			return refuse("whose host is busy with a crawl of its own")
		}
		return c.permit()
	})
	host.Hold(other.GetCrawl().GetNotBefore().AsTime())
	return c.takeRobots(host.Get(ctx, target, c.survey.RobotsValidators))
}
