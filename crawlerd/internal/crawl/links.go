package crawl

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/muster-search/muster/crawlerd/internal/guestbook"
	"github.com/muster-search/muster/crawlerd/internal/scope"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// recordLinks queues the URLs that a visit leads to, and notes them in its entry.
func (p *pass) recordLinks(tx *guestbook.Tx, e *guestbook.Entry, v *visit) error {
	ids := make([]int64, 0, len(v.links)+1)
	add := func(link guestbook.Link) error {
		id, err := p.addLink(tx, link)
		p.offers = p.offers || external(link.Key)
		ids = append(ids, id)
		return err
	}
	if v.target != "" {
		// The target takes this URL's place, with its depth and the text that led here.
		link := guestbook.Link{Kind: e.Kind, Key: v.target, Depth: e.Depth, Referrer: e.Key, Anchor: e.Anchor, Listed: e.Listed, Modified: e.Modified, Hops: e.Hops + 1}
		if err := add(link); err != nil {
			return err
		}
	}
	for _, f := range v.links {
		link := guestbook.Link{Key: f.key, Depth: e.Depth + 1, Referrer: e.Key, Anchor: f.text, Listed: v.sitemap, Modified: f.modified}
		if f.sitemap {
			// Indexes that name indexes without end are stopped like redirects.
			link.Kind, link.Hops = guestbook.Sitemap, e.Hops+1
		} else if e.Kind == guestbook.Sitemap {
			link.Depth = 1
		}
		if err := add(link); err != nil {
			return err
		}
	}
	slices.Sort(ids)
	e.Links = nil
	for _, id := range slices.Compact(ids) {
		e.Links = e.Links.Append(id)
	}
	return nil
}

// addLink queues a URL that is new, tells a known one what the link adds, and returns the URL's id.
func (c *Crawl) addLink(tx *guestbook.Tx, link guestbook.Link) (int64, error) {
	if len(link.Key) > c.MaxURLLength {
		link.Key = link.Key[:c.MaxURLLength+1] // it will not be fetched, and the log needs no more
	}
	if external(link.Key) && link.Kind == guestbook.Page {
		link.Kind = guestbook.External
	}
	id, err := tx.Known(link.Kind, link.Key)
	if err != nil {
		return 0, err
	}
	if id == 0 {
		return tx.Add(place(link))
	}
	if link.Kind == guestbook.Page && (link.Listed || scope.Document(link.Key) && telling(link.Anchor)) {
		err = learn(tx, id, link)
	}
	return id, err
}

// place gives a new URL its lane, rank and pattern.
func place(link guestbook.Link) guestbook.Link {
	link.Rank = guestbook.RankLink + link.Depth
	switch {
	case link.Kind == guestbook.External:
		link.Lane = guestbook.Offers
	case link.Kind == guestbook.Sitemap:
		link.Rank = guestbook.RankSitemap
	case link.Depth == 0:
		link.Rank = guestbook.RankSeed
	default:
		link.Lane = laneOf(link.Key)
		if name := scope.PatternOf(link.Key, link.Referrer).Name; name != "" && !link.Listed {
			link.Pattern = int64(xxhash.Sum64String(name)) | 1
		}
	}
	return link
}

// learn takes a sitemap's date, or a better text for a document's title, and queues the page again if that matters.
func learn(tx *guestbook.Tx, id int64, link guestbook.Link) error {
	e, err := tx.Get(id)
	if err != nil {
		return err
	}
	before, again := e.Link, false
	if link.Listed && !e.Listed {
		e.Listed, again = true, e.Outcome == musterv1.Outcome_OUTCOME_TRAP
	}
	if link.Modified > e.Modified {
		again = again || e.Modified != 0 || link.Modified > e.Fetched
		e.Modified = link.Modified
	}
	if telling(link.Anchor) && !telling(e.Anchor) {
		if e.Anchor = link.Anchor; e.Untitled {
			e.MustRead()
			again = true
		}
	}
	if again && e.Rank == 0 {
		e.Rank, e.Attempts = guestbook.RankLink+e.Depth, 0
	}
	if e.Link == before {
		return nil
	}
	return tx.Put(e)
}
