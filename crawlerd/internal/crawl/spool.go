package crawl

import (
	"context"
	"time"

	"github.com/muster-search/muster/crawlerd/internal/guestbook"
)

const (
	// SpoolBytes is the most disk that documents take while they wait to be read, and spoolShare the most for one crawl.
	SpoolBytes = 512 << 20
	spoolShare = 192 << 20
	// leastRoom is what the smallest document counts for, which bounds the open files too.
	leastRoom    = 4 << 20
	maxDocuments = spoolShare / leastRoom
)

// A chooser gives a fetcher its next entry. Pages and documents take turns, but a document is asked
// for only once the spool has room for the largest, so a host's pages never wait for other hosts' documents.
type chooser struct {
	*pass
	document    *guestbook.Entry // taken from its lane, and waiting
	wasDocument bool
}

func (c *chooser) next(ctx context.Context) (*visit, error) {
	for {
		select {
		case e := <-c.urgent:
			return &visit{entry: e}, nil
		default:
		}
		documents, again := c.documents, (<-chan time.Time)(nil)
		if c.document != nil {
			if v := (&visit{entry: c.document}); (!c.wasDocument || len(c.pages) == 0) && c.tryRoom(v) {
				c.document, c.wasDocument = nil, true
				return v, nil
			}
			documents, again = nil, time.After(max(c.host.Delay()/10, 10*time.Millisecond))
		}
		select {
		case e := <-c.urgent:
			return &visit{entry: e}, nil
		case e := <-c.pages:
			c.wasDocument = false
			return &visit{entry: e}, nil
		case c.document = <-documents:
		case <-again:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// roomFor returns the room that a document needs. Its size is negative if unknown.
func (p *pass) roomFor(size int64) int64 {
	if size < 0 || size > p.MaxDocumentBytes {
		size = p.MaxDocumentBytes
	}
	return min(max(size, leastRoom), spoolShare)
}

func (p *pass) tryRoom(v *visit) bool {
	room := p.roomFor(-1)
	if !p.spooled.TryAcquire(room) {
		return false
	}
	if !p.Spool.TryAcquire(room) {
		p.spooled.Release(room)
		return false
	}
	v.room = room
	return true
}

// awaitRoom fits a visit's room to a document that has begun to arrive. It waits only for one whose name did not give it away.
func (p *pass) awaitRoom(ctx context.Context, v *visit, size int64) error {
	room := p.roomFor(size)
	if v.room > 0 {
		p.keepRoom(v, room)
		return nil
	}
	if err := p.spooled.Acquire(ctx, room); err != nil {
		return err
	}
	if err := p.Spool.Acquire(ctx, room); err != nil {
		p.spooled.Release(room)
		return err
	}
	v.room = room
	return nil
}

// keepRoom gives back all but so much of a visit's room.
func (p *pass) keepRoom(v *visit, room int64) {
	if spare := v.room - room; spare > 0 {
		p.spooled.Release(spare)
		p.Spool.Release(spare)
		v.room = room
	}
}
