package analytics

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/clusterpb"
)

const (
	bucketName = "muster-analytics"
	format     = 1
	timeout    = 5 * time.Second
)

type dayKey struct{ agency, day string }

// The agency is in base64 because a key cannot hold the colon of a port.
func (k dayKey) String() string {
	return base64.RawURLEncoding.EncodeToString([]byte(k.agency)) + "." + k.day
}

// A batch is some counts of one day. Its id is not zero.
type batch struct {
	id     uint64
	counts *clusterpb.AnalyticsDay
}

// store is the bucket of days. NATS deletes a record when its retention is over.
type store struct {
	js        jetstream.JetStream
	writer    string
	retention time.Duration
}

func (s store) open(ctx context.Context) (jetstream.KeyValue, error) {
	if !s.js.Conn().IsConnected() {
		return nil, nats.ErrDisconnected
	}
	return cluster.Bucket(ctx, s.js, jetstream.KeyValueConfig{Bucket: bucketName, TTL: s.retention})
}

// configure gives a bucket from an earlier run this run's retention.
func (s store) configure(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	kv, err := s.open(ctx)
	if err != nil {
		return err
	}
	status, err := kv.Status(ctx)
	if err != nil || status.TTL() == s.retention {
		return err
	}
	config := status.Config()
	config.TTL = s.retention
	_, err = s.js.UpdateKeyValue(ctx, config)
	return err
}

// read returns an empty day and revision 0 for one that has no record.
func read(ctx context.Context, kv jetstream.KeyValue, key dayKey) (*clusterpb.AnalyticsDay, uint64, error) {
	day := newDay()
	entry, err := kv.Get(ctx, key.String())
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return day, 0, nil
	}
	if err == nil {
		err = proto.UnmarshalOptions{Merge: true}.Unmarshal(entry.Value(), day)
	}
	if err != nil {
		return nil, 0, err
	}
	if day.GetFormat() > format {
		return nil, 0, fmt.Errorf("those of %s have format %d, and this Muster reads format %d: upgrade Muster", key.day, day.GetFormat(), format)
	}
	return day, entry.Revision(), nil
}

// add adds a batch to its day by compare-and-swap, unless it is there already.
func (s store) add(ctx context.Context, key dayKey, b batch) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	kv, err := s.open(ctx)
	if err != nil {
		return err
	}
	for {
		day, revision, err := read(ctx, kv, key)
		if err != nil || day.Batches[s.writer] == b.id {
			return err
		}
		day.Batches[s.writer] = b.id
		merge(day, b.counts, maxQueries)
		value, err := proto.Marshal(day)
		if err != nil {
			return err
		}
		if _, err = kv.Update(ctx, key.String(), value, revision); !errors.Is(err, jetstream.ErrKeyRevisionMismatch) && !errors.Is(err, jetstream.ErrKeyExists) {
			return err
		}
	}
}
