package catalog

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/cluster"
)

// The bucket's keys are a kind and a name, such as "domain.bmloLmdvdg" for nih.gov. The name is in
// base64 because a key cannot hold the colon of a port, and a deletion carries nothing but its key.
const (
	bucketName = "muster-catalog"
	format     = 1

	kindInfo    = "info"    // clusterpb.CatalogInfo
	kindAgency  = "agency"  // musterv1.Agency
	kindDomain  = "domain"  // clusterpb.DomainRecord
	kindDroplet = "droplet" // musterv1.Droplet

	infoKey = kindInfo

	// requestTimeout bounds one change, with its retries.
	requestTimeout = 20 * time.Second
)

func keyOf(kind, name string) string {
	return kind + "." + base64.RawURLEncoding.EncodeToString([]byte(name))
}

func splitKey(key string) (kind, name string, err error) {
	kind, encoded, _ := strings.Cut(key, ".")
	decoded, err := base64.RawURLEncoding.DecodeString(encoded)
	return kind, string(decoded), err
}

// swap changes one record by compare-and-swap, calling change again whenever another writer gets in
// first. An absent record is an empty message, and leaving the message empty deletes the record.
// It returns the revision at which the record is as change left it, once the snapshot has reached that.
func swap[T any, M interface {
	*T
	proto.Message
}](ctx context.Context, c *Catalog, key string, change func(M) error) (Revision, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	kv, err := c.online(ctx)
	if err != nil {
		return Revision{}, err
	}
	epoch := c.Snapshot().Revision().Epoch
	for attempt := 1; ; attempt++ {
		old, sequence := M(new(T)), uint64(0)
		switch entry, err := kv.Get(ctx, key); {
		case err == nil:
			if err := proto.Unmarshal(entry.Value(), old); err != nil {
				return Revision{}, fmt.Errorf("read the catalog's record %s: %w", key, err)
			}
			sequence = entry.Revision()
		case !errors.Is(err, jetstream.ErrKeyNotFound):
			return Revision{}, unavailable(ctx, err)
		}

		record := proto.CloneOf(old)
		if err := change(record); err != nil {
			return Revision{}, err
		}
		if proto.Equal(record, old) {
			return Revision{epoch, sequence}, c.await(ctx, sequence)
		}
		value, err := proto.Marshal(record)
		if err != nil {
			return Revision{}, invalid("cannot be stored: %v", err)
		}

		switch sequence, err = c.write(ctx, kv, key, value, sequence); {
		case err == nil:
			return Revision{epoch, sequence}, c.await(ctx, sequence)
		case errors.Is(err, nats.ErrMaxPayload):
			return Revision{}, invalid("a record of %d bytes is over NATS's limit of %d", len(value), c.config.NATS.MaxPayload())
		case !errors.Is(err, jetstream.ErrKeyRevisionMismatch) && !errors.Is(err, jetstream.ErrKeyExists):
			return Revision{}, unavailable(ctx, err)
		}
		if err := cluster.Sleep(ctx, rand.N(time.Duration(min(attempt, 50))*time.Millisecond)); err != nil {
			return Revision{}, unavailable(ctx, err)
		}
	}
}

func (c *Catalog) write(ctx context.Context, kv jetstream.KeyValue, key string, value []byte, previous uint64) (uint64, error) {
	switch {
	case previous == 0:
		return kv.Create(ctx, key, value)
	case len(value) > 0:
		return kv.Update(ctx, key, value, previous)
	}
	if err := kv.Delete(ctx, key, jetstream.LastRevision(previous)); err != nil {
		return 0, err
	}
	// A deletion does not return its sequence.
	return c.lastSequence(ctx)
}

func (c *Catalog) lastSequence(ctx context.Context) (uint64, error) {
	stream, err := c.js.Stream(ctx, "KV_"+bucketName)
	if err != nil {
		return 0, err
	}
	return stream.CachedInfo().State.LastSeq, nil
}
