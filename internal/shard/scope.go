package shard

import (
	"sort"
	"strings"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/weburl"
)

// pageRange is the pages numbered from start up to, but not including, end.
type pageRange struct{ start, end uint32 }

func (pageRange) weight() int { return 0 }

// endOfURL follows a URL when it is compared with a prefix, so that a prefix can ask for one URL alone.
const endOfURL = "\x00"

// pagesUnder returns the pages whose URLs have a prefix. They lie together, as pages are in URL order.
func (r *Reader) pagesUnder(prefix string) (pageRange, error) {
	return cached(r, cacheKey{kind: rangeKey, text: prefix}, func() (pageRange, error) {
		var failed error
		first := func(past func(url string) bool) uint32 {
			return uint32(sort.Search(int(r.summary.GetPages()), func(page int) bool {
				url, err := r.url(uint32(page))
				if err != nil {
					failed = err
				}
				return past(url + endOfURL)
			}))
		}
		start := first(func(url string) bool { return url >= prefix })
		end := first(func(url string) bool { return url >= prefix && !strings.HasPrefix(url, prefix) })
		return pageRange{start, end}, failed
	})
}

// region gathers the pages under some paths, by either scheme.
type region struct {
	reader *Reader
	pages  pageSet
	err    error
}

func (r *Reader) newRegion() *region {
	return &region{reader: r, pages: pageSet(nil).reset(r.summary.GetPages())}
}

// add takes in the pages of a domain whose path goes on with any of the endings.
func (g *region) add(domain, path string, endings ...string) {
	for _, scheme := range [...]string{"http://", "https://"} {
		for _, ending := range endings {
			under, err := g.reader.pagesUnder(scheme + domain + path + ending)
			if err != nil {
				g.err = err
				return
			}
			g.pages.addRange(under)
		}
	}
}

// apply keeps the region's pages of a set, or else drops them.
func (g *region) apply(pages pageSet, drop bool) error {
	if drop {
		pages.drop(g.pages)
	} else {
		pages.keep(g.pages)
	}
	return g.err
}

// confine drops the pages that are outside the agency's folders, or taken down.
func (r *Reader) confine(pages pageSet, scope *clusterpb.ShardScope) error {
	if len(scope.GetFolders())+len(scope.GetTakedowns()) == 0 {
		return nil
	}
	inside, down := r.newRegion(), r.newRegion()
	for _, domain := range r.summary.GetDomains() {
		for _, folder := range scope.GetFolders() {
			inside.add(domain, folder, "")
		}
		for _, takedown := range scope.GetTakedowns() {
			if takedown.GetFolder() {
				down.add(domain, takedown.GetPath(), "")
			} else {
				down.add(domain, takedown.GetPath(), endOfURL, "#")
			}
		}
	}
	if len(scope.GetFolders()) > 0 {
		if err := inside.apply(pages, false); err != nil {
			return err
		}
	}
	return down.apply(pages, true)
}

func (r *Reader) filterSites(pages pageSet, filter *clusterpb.SiteFilter) error {
	g := r.newRegion()
	for _, domain := range r.summary.GetDomains() {
		for _, site := range filter.GetSites() {
			if weburl.InHost(domain, site.GetHost()) {
				// /news is neither /newsletter nor /news.html.
				g.add(domain, site.GetPath(), "/", endOfURL, "?", "#")
			}
		}
	}
	return g.apply(pages, filter.GetExcluded())
}
