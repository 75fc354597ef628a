package publish

import (
	"context"
	"errors"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/clusterpb"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	// Drain is the least that a replaced shard is kept, even on a full disk: time for every
	// distributor to hear of the change and for the queries that began before it to end.
	Drain = 3 * time.Second

	callTimeout = 10 * time.Second
)

// Collect deletes the files of a domain's pins that are due or already condemned. Every step can be
// repeated, so what fails now is finished by a later call.
func (p *Publisher) Collect(ctx context.Context, domain string, due func(catalog.Pin) bool) error {
	condemned, err := p.config.Catalog.Condemn(ctx, domain, due)
	if err != nil {
		return err
	}
	failed := map[string]error{}
	var gone []catalog.Pin
	for _, pin := range condemned.Pins {
		if failed[pin.Droplet] != nil {
			continue
		}
		if err := p.remove(ctx, pin, condemned); err != nil {
			failed[pin.Droplet] = onDroplet(pin.Droplet, err)
			continue
		}
		gone = append(gone, pin)
	}
	if len(gone) > 0 {
		err = p.config.Catalog.Forget(ctx, domain, gone...)
	}
	for _, failure := range failed {
		err = errors.Join(err, failure)
	}
	return err
}

// remove deletes a file, having first made sure that the droplet's manifest does not point at it.
func (p *Publisher) remove(ctx context.Context, pin catalog.Pin, condemned catalog.Condemned) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// A full disk can take no manifest until something has gone.
	if err := p.putManifest(ctx, pin.Droplet, pin.Domain, condemned.Generation, condemned.Revision); err != nil && status.Code(err) != codes.ResourceExhausted {
		return err
	}
	store, err := p.Store(pin.Droplet)
	if err != nil {
		return err
	}
	_, err = store.Delete(ctx, &clusterpb.DeleteRequest{Id: pin.File, Revision: wire(condemned.Revision)})
	if status.Code(err) == codes.FailedPrecondition {
		return nil // The file has been put again since, under a pin of its own.
	}
	return err
}

// makeRoom collects a droplet's replaced files ahead of their time, and reports whether there were any.
func (p *Publisher) makeRoom(ctx context.Context, droplet string) bool {
	spare := func(pin catalog.Pin) bool { return pin.Droplet == droplet && (pin.Holder == 0 || pin.Condemned) }
	pins := slices.DeleteFunc(p.config.Catalog.Snapshot().Pins(), func(pin catalog.Pin) bool { return !spare(pin) })
	for _, pin := range pins {
		if cluster.Sleep(ctx, min(Drain, Drain-time.Since(pin.Time))) != nil {
			return false
		}
		if err := p.Collect(ctx, pin.Domain, func(other catalog.Pin) bool { return other == pin }); err != nil {
			p.config.Logger.Warn("cannot make room", "droplet", droplet, "error", err)
		}
	}
	return len(pins) > 0
}

// shed collects the domain's oldest replaced files ahead of their time, so that with a file about to
// be stored its spare files are at most half its generation. However often a large domain is published,
// it then takes at most 1.5 times its size, or twice while an import rewrites every shard.
func (s *stage) shed(ctx context.Context, coming uint64) {
	var size uint64
	for _, c := range catalog.Copies(s.base) {
		size += c.Bytes
	}
	spare := coming * uint64(s.replicas)
	var replaced []catalog.Pin
	for _, pin := range s.config.Catalog.Snapshot().Pins() {
		if pin.Domain != s.domain || pin.Condemned {
			continue
		}
		if spare += pin.Bytes; pin.Holder == 0 {
			replaced = append(replaced, pin)
		}
	}
	slices.SortStableFunc(replaced, func(a, b catalog.Pin) int { return a.Time.Compare(b.Time) })
	// A small domain keeps them all, since paging is worth more than their room.
	n := 0
	for ; n < len(replaced) && spare > max(size/2, s.leastSpare); n++ {
		spare -= replaced[n].Bytes
	}
	if n == 0 || cluster.Sleep(ctx, min(Drain, Drain-time.Since(replaced[n-1].Time))) != nil {
		return
	}
	if err := s.Collect(ctx, s.domain, func(pin catalog.Pin) bool { return slices.Contains(replaced[:n], pin) }); err != nil {
		s.config.Logger.Warn("cannot delete old files yet", "domain", s.domain, "error", err)
	}
}

// putManifests tells the droplets of some copies about a generation. The commit stands if one misses it.
func (p *Publisher) putManifests(ctx context.Context, domain string, generation *musterv1.Generation, revision catalog.Revision, copies []catalog.Copy) {
	told := map[string]bool{}
	for _, c := range copies {
		if told[c.Droplet] {
			continue
		}
		told[c.Droplet] = true
		if err := p.putManifest(ctx, c.Droplet, domain, generation, revision); err != nil {
			p.config.Logger.Warn("cannot store a manifest", "domain", domain, "error", onDroplet(c.Droplet, err))
		}
	}
}

// putManifest stores a domain's manifest on a droplet that has part of the generation, and removes it from any other.
func (p *Publisher) putManifest(ctx context.Context, droplet, domain string, generation *musterv1.Generation, revision catalog.Revision) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if !slices.ContainsFunc(catalog.Copies(generation), func(c catalog.Copy) bool { return c.Droplet == droplet }) {
		generation = nil
	}
	store, err := p.Store(droplet)
	if err == nil {
		_, err = store.PutManifest(ctx, &clusterpb.PutManifestRequest{Domain: domain, Generation: generation, Revision: wire(revision)})
	}
	return err
}
