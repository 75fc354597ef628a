package crawl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/cespare/xxhash/v2"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/muster-search/muster/crawlerd/internal/fetch"
	"github.com/muster-search/muster/crawlerd/internal/guestbook"
	"github.com/muster-search/muster/crawlerd/internal/sitemap"
	"github.com/muster-search/muster/internal/extract"
	"github.com/muster-search/muster/internal/shard"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// emptyWords are link texts that say nothing about their target.
var emptyWords = regexp.MustCompile(`(?i)^(\W|\d|\b(click|here|download|descargar|view|open|read|more|link|this|the|file|document|version|pdf|docx?|xlsx?|pptx?|word|excel|[km]b)\b)*$|^(https?://|www\.)`)

var homePage = regexp.MustCompile(`(?i)^/((index|default|home)(\.[a-z]+)?)?$`)

// startReading hands a body to the shared workers, once this crawl's backlog has room for it.
func (p *pass) startReading(ctx context.Context, v *visit, body *fetch.Body) error {
	workers, work := p.Documents, &v.work.Documents
	if !v.heavy {
		workers, work = p.Extractors, &v.work.Extract
		v.backlog = min(body.Size, backlogBytes/2)
	}
	if err := p.backlog.Acquire(ctx, v.backlog); err != nil {
		body.Close()
		p.keepRoom(v, 0)
		return err
	}
	// The tag is part of what was said, although it is not in the body.
	v.bodySum = int64(body.Sum ^ xxhash.Sum64String(strings.Join(v.header["X-Robots-Tag"], ",")))
	v.unchanged = v.bodySum == v.entry.BodySum
	p.group.Go(func() error {
		defer body.Close()
		defer p.keepRoom(v, 0)
		if !v.unchanged {
			if err := workers.Acquire(ctx, 1); err != nil {
				return err
			}
			start := time.Now()
			err := p.read(ctx, v, body)
			workers.Release(1)
			if err != nil {
				return err
			}
			*work = guestbook.Work{Items: 1, Bytes: body.Size, Busy: time.Since(start)}
		}
		p.visits <- v
		return nil
	})
	return nil
}

// read decides what becomes of a body, and finds its links.
func (c *Crawl) read(ctx context.Context, v *visit, body *fetch.Body) error {
	e := v.entry
	url := guestbook.URL(c.name, e.Key, v.secure)
	if v.sitemap {
		c.readSitemap(v, url, body)
		return nil
	}
	doc, err := c.extract(ctx, url, v.header, body)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, extract.ErrUnsupported):
		v.refuse(musterv1.Outcome_OUTCOME_UNSUPPORTED_TYPE, err.Error())
		return nil
	case err != nil:
		v.refuse(musterv1.Outcome_OUTCOME_UNREADABLE, err.Error())
		return nil
	}

	// Many sites answer a wrong path with their home page, which is no reason to lose the home page.
	if home := e.Depth == 0 || e.Key == "/"; !home && doc.NotFound {
		v.refuse(musterv1.Outcome_OUTCOME_SOFT_404, "status 200, but the page says that it was not found")
		return nil
	} else if !home && c.survey.ErrorPage != 0 && errorLook(e.Key, doc) == c.survey.ErrorPage {
		v.refuse(musterv1.Outcome_OUTCOME_SOFT_404, "status 200, but the same page is served for paths that do not exist")
		return nil
	}
	if !v.noFollow && !doc.NoFollow {
		v.links = make([]found, 0, len(doc.Links))
		for _, link := range doc.Links {
			if !link.NoFollow {
				v.links = append(v.links, found{key: c.keyOrURL(link.URL), text: link.Text})
			}
		}
	}

	switch refresh, canonical := c.other(e, doc.Refresh), c.other(e, doc.Canonical); {
	case refresh != "":
		v.lead(musterv1.Outcome_OUTCOME_REDIRECT, "meta refresh", refresh)
	case v.noIndex:
		v.refuse(musterv1.Outcome_OUTCOME_NOINDEX, noIndexHeader)
	case doc.NoIndex:
		v.refuse(musterv1.Outcome_OUTCOME_NOINDEX, "the page's robots meta tag says noindex")
	case canonical != "" && !external(canonical) && !e.Standalone && believable(e.Key, canonical):
		v.lead(musterv1.Outcome_OUTCOME_CANONICAL, "the page names another URL as canonical", canonical)
	default:
		return v.index(doc)
	}
	return nil
}

const noIndexHeader = "the X-Robots-Tag header says noindex"

// believable is false for the common fault of a template that names the home page as canonical for
// every page. A true copy of the home page is still caught as a duplicate.
func believable(key, canonical string) bool {
	path, _, _ := strings.Cut(key, "?")
	return !homePage.MatchString(canonical) || homePage.MatchString(path)
}

// other returns the key or URL of a reference, or "" if there is none or it is to the entry itself.
func (c *Crawl) other(e *guestbook.Entry, url string) string {
	if url == "" || c.keyOrURL(url) == e.Key {
		return ""
	}
	return c.keyOrURL(url)
}

// extract contains a panic, so that one strange file fails alone.
func (c *Crawl) extract(ctx context.Context, url string, header http.Header, body *fetch.Body) (doc *extract.Document, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.Logger.Error("extraction panicked", "url", url, "cause", cause)
			err = fmt.Errorf("the reader failed: %v", cause)
		}
	}()
	return c.Extractor.ExtractFile(ctx, url, header.Get("Content-Type"), body.Reader(), body.Size)
}

// index prepares a page for the log of changes.
func (v *visit) index(doc *extract.Document) (err error) {
	page, e := doc.Page, v.entry
	v.outcome = musterv1.Outcome_OUTCOME_INDEXED
	if doc.Truncated {
		v.detail = "the text is past the limit, and only its start is indexed"
	}
	title := page.GetTitle()
	if doc.Untitled {
		title = ""
		if v.untitled = !telling(e.Anchor); !v.untitled {
			page.Title = e.Anchor
		}
	}
	// Pages without text, such as dynamic PDF forms, are alike without being the same.
	if page.GetBody() != "" {
		v.textSum = int64(xxhash.Sum64String(title)*31+xxhash.Sum64String(page.GetBody())) | 1
	}
	// The sum leaves out what follows, so that a sitemap that dates every page today changes no shard.
	v.pageSum = int64(shard.Checksum(page))
	if modified := time.UnixMilli(e.Modified); e.Modified != 0 && modified.After(page.GetUpdated().AsTime()) {
		page.Updated = timestamppb.New(modified)
	}
	page.LinkBucket = uint32(e.Bucket)
	v.page, err = guestbook.Seal(page)
	return err
}

// telling reports whether a link's text could serve as a title.
func telling(text string) bool {
	return len(text) > 2 && (!emptyWords.MatchString(text) || strings.ContainsFunc(text, func(r rune) bool { return r > 0x36f && unicode.IsLetter(r) }))
}

// feed reports whether a body that is no page is a list of pages.
func feed(contentType string, head []byte) bool {
	return strings.Contains(contentType, "xml") &&
		(bytes.Contains(head, []byte("<rss")) || bytes.Contains(head, []byte("<feed")) || bytes.Contains(head, []byte("<urlset")) || bytes.Contains(head, []byte("<sitemapindex")))
}

func (c *Crawl) readSitemap(v *visit, url string, body *fetch.Body) {
	v.outcome = musterv1.Outcome_OUTCOME_SITEMAP
	tomorrow := time.Now().Add(24 * time.Hour)
	for entry, err := range sitemap.Read(body.Reader(), url, sitemap.Limits{MaxBytes: c.MaxSitemapBytes, MaxEntries: c.MaxSitemapURLs}) {
		if err != nil {
			v.refuse(musterv1.Outcome_OUTCOME_UNREADABLE, fmt.Sprintf("%v (%d URLs were read)", err, len(v.links)))
			return
		}
		link := found{key: c.keyOrURL(entry.URL), sitemap: entry.IsSitemap}
		if entry.Modified.Unix() > 0 && entry.Modified.Before(tomorrow) {
			link.modified = entry.Modified.UnixMilli()
		}
		v.links = append(v.links, link)
	}
}
