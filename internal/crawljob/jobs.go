package crawljob

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// JobStream is the name of the work queue of domains.
	JobStream  = "MUSTER_CRAWLS"
	jobSubject = "muster.crawl.job."
)

// A job leaves the stream when it is taken. The catalog, not the stream, remembers the crawl.
func jobStream() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:              JobStream,
		Subjects:          []string{jobSubject + "*"},
		Retention:         jetstream.WorkQueuePolicy,
		MaxMsgsPerSubject: 1,
		MaxAge:            24 * time.Hour,
	}
}

// token makes one subject token of any name.
func token(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:12])
}

// open returns a stream, making it if it is new or has been wiped.
func open(ctx context.Context, js jetstream.JetStream, config jetstream.StreamConfig) (jetstream.Stream, error) {
	stream, err := js.Stream(ctx, config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if js.Conn().ConnectedClusterName() != "" {
			config.Replicas = 3
		}
		stream, err = js.CreateStream(ctx, config)
	}
	if err != nil {
		return nil, fmt.Errorf("open the stream %s: %w", config.Name, err)
	}
	return stream, nil
}

func publish(ctx context.Context, js jetstream.JetStream, config jetstream.StreamConfig, subject string, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if _, err := open(ctx, js, config); err != nil {
		return err
	}
	if _, err := js.Publish(ctx, subject, data); err != nil {
		return fmt.Errorf("publish to %s: %w", config.Name, err)
	}
	return nil
}

// Jobs is a crawler's end of the work queue, which all crawlers share.
type Jobs struct {
	JetStream jetstream.JetStream
	consumer  jetstream.Consumer
}

// Take waits a few seconds for one job, and returns its domain or "".
func (j *Jobs) Take(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if j.consumer == nil {
		stream, err := open(ctx, j.JetStream, jobStream())
		if err != nil {
			return "", err
		}
		j.consumer, err = stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{Durable: "crawlers", AckPolicy: jetstream.AckExplicitPolicy})
		if err != nil {
			return "", fmt.Errorf("join the crawlers' queue: %w", err)
		}
	}
	batch, err := j.consumer.Fetch(1, jetstream.FetchContext(ctx))
	if err == nil {
		for job := range batch.Messages() {
			return string(job.Data()), job.Ack()
		}
		err = batch.Error()
	}
	if err != nil {
		j.consumer = nil // it may have gone with its stream
	}
	if err != nil && ctx.Err() == nil {
		return "", fmt.Errorf("take a crawl job: %w", err)
	}
	return "", nil
}
