package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// A Lease elects one owner for a job among the processes that share a NATS.
type Lease struct {
	JetStream jetstream.JetStream
	// Bucket holds every lease with this TTL.
	Bucket string
	Key    string
	// Owner names this process, and is the same after a restart, so that it need not wait out its own lease.
	Owner string
	TTL   time.Duration
}

// Run calls work whenever the lease is won, with a context that ends before anyone else can win it.
// It returns once ctx is done, work has returned and the lease is given up.
func (l Lease) Run(ctx context.Context, work func(context.Context)) {
	for {
		if kv, revision, err := l.take(ctx); err == nil {
			l.hold(ctx, kv, revision, work)
		}
		if Sleep(ctx, l.TTL/10) != nil {
			return
		}
	}
}

func (l Lease) take(ctx context.Context) (jetstream.KeyValue, uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, l.TTL/3)
	defer cancel()
	// The TTL is the bucket's because renewing a key that has its own makes it permanent.
	kv, err := Bucket(ctx, l.JetStream, jetstream.KeyValueConfig{Bucket: l.Bucket, TTL: l.TTL})
	if err != nil {
		return nil, 0, err
	}
	var revision uint64
	switch entry, getErr := kv.Get(ctx, l.Key); {
	case errors.Is(getErr, jetstream.ErrKeyNotFound):
		revision, err = kv.Create(ctx, l.Key, []byte(l.Owner))
	case getErr != nil:
		err = getErr
	case string(entry.Value()) == l.Owner:
		revision, err = kv.Update(ctx, l.Key, []byte(l.Owner), entry.Revision())
	default:
		err = jetstream.ErrKeyExists
	}
	return kv, revision, err
}

func (l Lease) hold(ctx context.Context, kv jetstream.KeyValue, revision uint64, work func(context.Context)) {
	held, lose := context.WithCancel(ctx)
	var wg sync.WaitGroup
	wg.Go(func() { work(held) })
	// A quarter of the TTL each for the last write, the pause and this write leaves a quarter to stop in.
	for Sleep(ctx, l.TTL/4) == nil {
		renewing, cancel := context.WithTimeout(context.WithoutCancel(ctx), l.TTL/4)
		next, err := kv.Update(renewing, l.Key, []byte(l.Owner), revision)
		cancel()
		if err != nil {
			break
		}
		revision = next
	}
	lose()
	wg.Wait()
	if ctx.Err() != nil {
		releasing, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = kv.Delete(releasing, l.Key, jetstream.LastRevision(revision)) // It expires anyway.
	}
}

// Bucket opens a key-value bucket, making it if it is new, with three copies where NATS is clustered.
func Bucket(ctx context.Context, js jetstream.JetStream, config jetstream.KeyValueConfig) (jetstream.KeyValue, error) {
	kv, err := js.KeyValue(ctx, config.Bucket)
	if !errors.Is(err, jetstream.ErrBucketNotFound) {
		return kv, err
	}
	if js.Conn().ConnectedClusterName() != "" {
		config.Replicas = 3
	}
	return js.CreateKeyValue(ctx, config)
}

// Sleep waits for a while, or until ctx is done, in which case it returns the cause.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
