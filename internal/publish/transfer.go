package publish

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/placement"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// renewEvery is how often a transfer shows that it still needs its pins.
const renewEvery = time.Minute

// ErrOvertaken reports that a domain changed between a plan and its commit. Planning again mends that.
var ErrOvertaken = status.Error(codes.Aborted, "the domain kept changing meanwhile; try again")

// holdersOf returns a file's kind and its list of droplets, or nil if the generation lacks it.
func holdersOf(generation *musterv1.Generation, id string) (*[]string, clusterpb.FileKind) {
	if guestbook := generation.GetGuestbook(); guestbook != nil && guestbook.GetId() == id {
		return &guestbook.Droplets, clusterpb.FileKind_FILE_KIND_GUESTBOOK
	}
	for _, shard := range generation.GetShards() {
		if shard.GetId() == id {
			return &shard.Droplets, clusterpb.FileKind_FILE_KIND_SHARD
		}
	}
	return nil, 0
}

func stillFit(generation *musterv1.Generation, changes []placement.Change) bool {
	return !slices.ContainsFunc(changes, func(c placement.Change) bool {
		holders, _ := holdersOf(generation, c.ID)
		return holders == nil || !slices.Equal(*holders, c.Holders)
	})
}

// Transfer makes one domain's changes, all or none, at no more than so many bytes a second unless that is 0.
// The order is that of a publish: pin, send, commit. A copy that is dropped stays pinned until it is collected.
func (p *Publisher) Transfer(ctx context.Context, changes []placement.Change, bytesPerSecond uint64) (err error) {
	c, name := p.config.Catalog, changes[0].Domain
	domain, _ := c.Snapshot().Domain(name)
	if !stillFit(domain.GetGeneration(), changes) {
		return ErrOvertaken
	}
	var copies []catalog.Copy
	for _, change := range changes {
		for _, droplet := range change.Send {
			copies = append(copies, catalog.Copy{File: change.ID, Droplet: droplet, Bytes: change.Bytes})
		}
	}
	holder := catalog.Holder(rand.Uint64() | 1)
	revision, err := c.Pin(ctx, name, holder, copies...)
	if err != nil {
		return err
	}
	defer func() {
		if err == nil {
			return
		}
		// What arrived stays for a while, as a replaced file does, so that another try can go on from it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
		defer cancel()
		_ = c.Release(ctx, name, holder) // Failing that, the pins expire.
		if now, _ := c.Snapshot().Domain(name); !stillFit(now.GetGeneration(), changes) {
			err = ErrOvertaken
		}
	}()

	renewing, stop := context.WithCancel(ctx)
	var renewer sync.WaitGroup
	defer renewer.Wait()
	defer stop()
	renewer.Go(func() {
		for cluster.Sleep(renewing, renewEvery) == nil {
			_, _ = c.Pin(renewing, name, holder) // If they expire, the commit says so.
		}
	})
	limiter := rate.NewLimiter(rate.Inf, 0)
	if bytesPerSecond > 0 {
		limiter = rate.NewLimiter(rate.Limit(bytesPerSecond), int(min(bytesPerSecond/10+1, chunkSize)))
	}
	for _, change := range changes {
		_, kind := holdersOf(domain.GetGeneration(), change.ID)
		for _, target := range change.Send {
			if err := p.relay(ctx, change, target, &clusterpb.PutHeader{Id: change.ID, Kind: kind, Size: change.Bytes, Revision: wire(revision)}, limiter); err != nil {
				return fmt.Errorf("copy %.12s of %s to %s: %w", change.ID, name, target, err)
			}
		}
	}
	return p.commitChanges(ctx, holder, changes)
}

func (p *Publisher) commitChanges(ctx context.Context, holder catalog.Holder, changes []placement.Change) error {
	var generation *musterv1.Generation
	var told []catalog.Copy
	revision, err := p.config.Catalog.Commit(ctx, changes[0].Domain, holder, func(domain *musterv1.Domain) error {
		if generation = domain.GetGeneration(); !stillFit(generation, changes) {
			return ErrOvertaken
		}
		for _, change := range changes {
			holders, _ := holdersOf(generation, change.ID)
			*holders = change.After()
		}
		told = catalog.Copies(generation)
		return nil
	})
	if err == nil {
		p.putManifests(ctx, changes[0].Domain, generation, revision, told)
	}
	return err
}

// relay passes a file from any of its sound copies to the target, which verifies it.
func (p *Publisher) relay(ctx context.Context, change placement.Change, target string, header *clusterpb.PutHeader, limiter *rate.Limiter) error {
	to, err := p.Store(target)
	if err != nil {
		return err
	}
	sources := slices.DeleteFunc(slices.Clone(change.Holders), func(name string) bool {
		droplet, _ := p.config.Catalog.Snapshot().Droplet(name)
		return slices.Contains(change.Bad, name) || droplet.GetState() != musterv1.DropletState_DROPLET_STATE_UP
	})
	err = status.Error(codes.Unavailable, "no droplet that is up has a sound copy")
	for try := range transferTries * len(sources) {
		source := sources[try%len(sources)]
		if err := cluster.Sleep(ctx, time.Duration(try/len(sources))*transferPause); err != nil {
			return err
		}
		var from clusterpb.StoreServiceClient
		if from, err = p.Store(source); err == nil {
			err = pipe(ctx, from, to, header, limiter)
		}
		switch status.Code(err) {
		case codes.OK:
			return nil
		case codes.ResourceExhausted:
			if !p.makeRoom(ctx, target) {
				return onDroplet(target, err)
			}
		case codes.DataLoss:
			// The fault may be in the source's copy, which it then stops serving.
			if _, fault := from.Verify(ctx, &clusterpb.VerifyRequest{Id: change.ID}); fault != nil {
				err = onDroplet(source, fault)
			}
			p.config.Logger.Warn("a file arrived damaged and was thrown away", "domain", change.Domain, "from", source, "to", target, "error", err)
		}
	}
	return err
}

func pipe(ctx context.Context, from, to clusterpb.StoreServiceClient, header *clusterpb.PutHeader, limiter *rate.Limiter) error {
	return put(ctx, to, header, func(ctx context.Context, offset uint64, send func([]byte) error) error {
		stream, err := from.Get(ctx, &clusterpb.GetRequest{Id: header.GetId(), Offset: offset})
		for err == nil {
			var part *clusterpb.GetResponse
			if part, err = stream.Recv(); errors.Is(err, io.EOF) {
				return nil
			}
			for rest := part.GetChunk(); err == nil && len(rest) > 0; {
				n := len(rest)
				if limiter.Burst() > 0 {
					n = min(n, limiter.Burst())
				}
				if err = limiter.WaitN(ctx, n); err == nil {
					err, rest = send(rest[:n]), rest[n:]
				}
			}
		}
		return err
	})
}
