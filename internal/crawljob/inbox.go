package crawljob

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/clusterpb"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const inboxSubject = "muster.crawl.inbox."

// One stream holds every domain's inbox. It is read by subject, with no consumers.
func inboxStream() jetstream.StreamConfig {
	return jetstream.StreamConfig{Name: "MUSTER_INBOXES", Subjects: []string{inboxSubject + "*"}, MaxAge: 30 * 24 * time.Hour}
}

// Deliver puts URLs in a domain's inbox, and has a finished crawl take them up.
func Deliver(ctx context.Context, c *catalog.Catalog, js jetstream.JetStream, domain string, delivery *clusterpb.Delivery) error {
	data, err := proto.Marshal(delivery)
	if err != nil {
		return fmt.Errorf("encode URLs for %s: %w", domain, err)
	}
	if err := publish(ctx, js, inboxStream(), inboxSubject+token(domain), data); err != nil {
		return err
	}
	_, err = Change(ctx, c, js, domain, func(d *musterv1.Domain) error {
		crawl := d.GetCrawl()
		if crawl == nil {
			return nil
		}
		crawl.Deliveries++
		if crawl.GetState() == Done && crawl.GetMovedTo() == "" || crawl.GetState() == Failed && delivery.GetRefetch() {
			reopen(crawl)
		}
		return nil
	})
	return err
}

// An Inbox is read by the crawler that owns its domain.
type Inbox struct {
	JetStream jetstream.JetStream
	Domain    string

	read, cleared uint64 // stream sequences
}

// Read passes each delivery that has not been read to take.
func (in *Inbox) Read(ctx context.Context, take func(*clusterpb.Delivery) error) error {
	stream, err := open(ctx, in.JetStream, inboxStream())
	if err != nil {
		return err
	}
	if stream.CachedInfo().State.LastSeq < in.read {
		in.read, in.cleared = 0, 0 // the stream was made anew
	}
	for {
		message, err := stream.GetMsg(ctx, in.read+1, jetstream.WithGetMsgSubject(inboxSubject+token(in.Domain)))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		} else if err != nil {
			return fmt.Errorf("read the inbox of %s: %w", in.Domain, err)
		}
		// A message that cannot be decoded never will be, and must not block those behind it.
		if delivery := new(clusterpb.Delivery); proto.Unmarshal(message.Data, delivery) == nil {
			if err := take(delivery); err != nil {
				return err
			}
		}
		in.read = message.Sequence
	}
}

// Clear drops the deliveries that have been read. Until their URLs are published, another crawler may need them.
func (in *Inbox) Clear(ctx context.Context) error {
	if in.cleared == in.read {
		return nil
	}
	stream, err := open(ctx, in.JetStream, inboxStream())
	if err != nil {
		return err
	}
	if err := stream.Purge(ctx, jetstream.WithPurgeSubject(inboxSubject+token(in.Domain)), jetstream.WithPurgeSequence(in.read+1)); err != nil {
		return fmt.Errorf("clear the inbox of %s: %w", in.Domain, err)
	}
	in.cleared = in.read
	return nil
}
