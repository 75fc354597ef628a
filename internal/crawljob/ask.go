package crawljob

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/clusterpb"
)

// AnyCrawler stands for whichever crawler is up. It answers from the published guestbook.
const AnyCrawler = ""

const (
	askSubject = "muster.crawl.ask."
	// askTimeout leaves time to download a guestbook.
	askTimeout = time.Minute
)

// Ask puts a question to a crawler, or if that one is down and the question is about a domain, to any.
func Ask(ctx context.Context, conn *nats.Conn, crawler string, question *clusterpb.Question) (*clusterpb.Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	data, err := proto.Marshal(question)
	if err != nil {
		return nil, fmt.Errorf("encode a question: %w", err)
	}
	reply, err := conn.RequestWithContext(ctx, askSubject+token(crawler), data)
	if errors.Is(err, nats.ErrNoResponders) {
		if crawler != AnyCrawler && question.GetDomain() != "" {
			return Ask(ctx, conn, AnyCrawler, question)
		}
		return nil, status.Error(codes.Unavailable, "no crawler is running")
	} else if err != nil {
		return nil, status.Errorf(codes.Unavailable, "the crawler did not answer: %v", err)
	}
	answer := new(clusterpb.Answer)
	if err := proto.Unmarshal(reply.Data, answer); err != nil {
		return nil, fmt.Errorf("decode a crawler's answer: %w", err)
	}
	if answer.GetError() != "" {
		return nil, status.Error(codes.Unavailable, answer.GetError())
	}
	return answer, nil
}

// Questions are those waiting for one crawler.
type Questions struct {
	waiting       chan *nats.Msg
	subscriptions []*nats.Subscription
}

// Listen collects the questions for a crawler, and its share of those for any.
func Listen(conn *nats.Conn, crawler string) (*Questions, error) {
	q := &Questions{waiting: make(chan *nats.Msg, 256)}
	for _, name := range []string{crawler, AnyCrawler} {
		subscription, err := conn.ChanQueueSubscribe(askSubject+token(name), "crawlers", q.waiting)
		if err != nil {
			q.Close()
			return nil, fmt.Errorf("listen for questions: %w", err)
		}
		q.subscriptions = append(q.subscriptions, subscription)
	}
	return q, nil
}

// Serve answers questions until ctx is done. Several may run at once.
func (q *Questions) Serve(ctx context.Context, answer func(context.Context, *clusterpb.Question) (*clusterpb.Answer, error)) {
	for {
		var message *nats.Msg
		select {
		case message = <-q.waiting:
		case <-ctx.Done():
			return
		}
		question, reply := new(clusterpb.Question), []byte(nil)
		err := proto.Unmarshal(message.Data, question)
		if err == nil {
			var found *clusterpb.Answer
			if found, err = answer(ctx, question); err == nil {
				reply, err = proto.Marshal(found)
			}
		}
		if err != nil {
			reply, _ = proto.Marshal(&clusterpb.Answer{Error: strings.ToValidUTF8(err.Error(), "?")}) // valid UTF-8 always encodes
		}
		_ = message.Respond(reply) // the asker times out
	}
}

// Close stops collecting.
func (q *Questions) Close() {
	for _, subscription := range q.subscriptions {
		_ = subscription.Unsubscribe() // fails only if the connection has closed
	}
}
