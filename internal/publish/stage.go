package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/placement"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// A stage is one domain's part of a publish.
type stage struct {
	*Publisher
	domain  string
	batch   *Batch
	options Options
	// near shares its Agency with the publish's other stages.
	near placement.Affinity
	attempt
}

// attempt is the state that is thrown away when another publish gets in first.
type attempt struct {
	holder   catalog.Holder
	replicas int
	base     *musterv1.Generation
	// interim is the guestbook of its instalments, if there have been any.
	interim *musterv1.GuestbookFile
	// result.Generation is base itself when there is nothing to store.
	result DomainResult
	// pinned says that the holder may have pins, and strays that some are for uploads that failed.
	pinned, strays bool
}

// prepare builds and uploads the domain's next generation. It starts again if the shards that it reads move away.
func (s *stage) prepare(ctx context.Context) error {
	for attempt := 1; ; attempt++ {
		err := s.prepareOnce(ctx)
		if now, _ := s.config.Catalog.Snapshot().Domain(s.domain); err == nil || ctx.Err() != nil || attempt == maxAttempts || proto.Equal(now.GetGeneration(), s.base) {
			return err
		}
		s.abandon(ctx, s)
	}
}

func (s *stage) prepareOnce(ctx context.Context) error {
	snapshot := s.config.Catalog.Snapshot()
	domain, _ := snapshot.Domain(s.domain)
	s.attempt = attempt{
		holder:   catalog.Holder(rand.Uint64() | 1),
		replicas: Replicas(snapshot, s.domain, s.options.Agency),
		base:     domain.GetGeneration(),
		result:   DomainResult{Domain: s.domain, Generation: domain.GetGeneration()},
	}

	s.near.Domain = addCopies(map[string]uint64{}, s.base)

	shards, changed, err := s.nextShards(ctx)
	if err != nil {
		return err
	}
	guestbook, err := s.nextGuestbook(ctx, changed)
	if err != nil {
		return err
	}
	switch {
	case changed || s.base == nil && guestbook != nil:
		s.result.Generation = &musterv1.Generation{Number: s.base.GetNumber() + 1, Published: timestamppb.Now(), Shards: shards, Guestbook: guestbook}
	case guestbook != s.base.GetGuestbook():
		s.result.Generation = &musterv1.Generation{Number: s.base.GetNumber(), Published: s.base.GetPublished(), Shards: shards, Guestbook: guestbook}
	}
	return nil
}

// Replicas returns how many copies a domain's files should have: the most that any of its agencies
// asks for, counting one that it is about to join unless that is empty.
func Replicas(snapshot *catalog.Snapshot, domain, joining string) int {
	agencies := snapshot.AgenciesOf(domain)
	if agency, _ := snapshot.Agency(joining); joining != "" || len(agencies) == 0 {
		agencies = append(agencies, agency)
	}
	replicas := 0
	for _, agency := range agencies {
		replicas = max(replicas, snapshot.Replicas(agency))
	}
	return replicas
}

func (s *stage) nextShards(ctx context.Context) (shards []*musterv1.Shard, changed bool, err error) {
	if err := s.batch.releaseFrom(0); err != nil {
		return nil, false, err
	}
	var pieces []piece
	var released []*musterv1.Shard
	for i, old := range s.base.GetShards() {
		d, err := s.compare(ctx, i, old)
		switch {
		case err != nil && (!s.options.Replace || ctx.Err() != nil):
			return nil, false, fmt.Errorf("%w (an import with --replace needs none of the old shards)", err)
		case err != nil:
			s.config.Logger.Warn("replacing a shard that cannot be read", "domain", s.domain, "error", err)
		}
		s.result.Changed += d.changed
		s.result.Unchanged += d.unchanged
		s.result.Deleted += d.deleted
		dirty := err != nil || d.changed > 0 || d.deleted > 0 || d.stale
		changed = changed || dirty
		if dirty && d.onlyHere == 0 {
			// The batch has all that is to stay, so the old file is not needed.
			if err := s.batch.releaseFrom(i); err != nil {
				return nil, false, err
			}
			s.result.Added -= d.changed + d.unchanged
			released = append(released, old)
			continue
		}
		pieces = append(pieces, piece{shard: old, size: old.GetTextBytes(), dirty: dirty})
	}
	unheld, size, err := s.batch.unheldSize(s.domain)
	if err != nil {
		return nil, false, err
	}
	s.result.Added += unheld
	if unheld > 0 {
		pieces = append(pieces, piece{size: size, dirty: true})
	} else if !changed {
		return s.base.GetShards(), false, nil
	}

	shards, err = s.rewrite(ctx, plan(pieces, s.config.ShardSize), released)
	return shards, true, err
}

func sortedByID(shards []*musterv1.Shard) []*musterv1.Shard {
	slices.SortFunc(shards, func(a, b *musterv1.Shard) int { return cmp.Compare(a.GetId(), b.GetId()) })
	return shards
}

func (s *stage) nextGuestbook(ctx context.Context, changed bool) (*musterv1.GuestbookFile, error) {
	old := s.base.GetGuestbook()
	if s.options.Guestbook == "" {
		if s.options.Replace && changed {
			return nil, nil // It would tell a crawler of pages that are no longer there.
		}
		return old, nil
	}
	return s.storeGuestbook(ctx, s.options.Guestbook)
}

func (s *stage) storeGuestbook(ctx context.Context, path string) (*musterv1.GuestbookFile, error) {
	id, size, err := hashFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the guestbook: %w", err)
	}
	if old := s.base.GetGuestbook(); id == old.GetId() {
		return old, nil
	}
	droplets, err := s.store(ctx, localFile{path, id, size, clusterpb.FileKind_FILE_KIND_GUESTBOOK})
	if err != nil {
		return nil, err
	}
	return &musterv1.GuestbookFile{Id: id, Bytes: size, Droplets: droplets}, nil
}

// difference counts what a batch does to one shard's pages.
type difference struct {
	changed, unchanged, deleted int
	// onlyHere counts the pages that stay and that the batch does not have.
	onlyHere int
	// relinked counts those of them whose link bucket the batch sets.
	relinked int
	// stale says that one of those buckets is another than the shard has.
	stale bool
}

// compare works out what the batch does to a shard, and notes in the spool which pages it holds.
func (s *stage) compare(ctx context.Context, index int, old *musterv1.Shard) (difference, error) {
	var d difference
	err := s.fromAny(ctx, "shard", old.GetId(), old.GetDroplets(), func(store clusterpb.StoreServiceClient) error {
		d = difference{}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		stream, err := store.ListPages(ctx, &clusterpb.ListPagesRequest{Id: old.GetId()})
		for err == nil {
			var part *clusterpb.ListPagesResponse
			if part, err = stream.Recv(); err == nil {
				err = s.compareEntries(index, part.GetPages(), &d)
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
	if err != nil {
		return difference{}, err
	}
	if d.relinked > 0 && d.changed+d.deleted == 0 {
		// A checksum does not say what the bucket was, so only the pages can show whether it changes.
		d.stale, err = s.relinks(ctx, old)
	}
	return d, err
}

func (s *stage) compareEntries(index int, entries []*clusterpb.PageEntry, d *difference) error {
	for _, entry := range entries {
		e, err := s.batch.edit(entry.GetUrl())
		switch {
		case err != nil:
			return err
		case e.action == actionPut:
			if e.checksum == entry.GetChecksum() {
				d.unchanged++
			} else {
				d.changed++
			}
			if _, err := s.batch.insertHeld.Exec(entry.GetUrl(), index); err != nil {
				return fmt.Errorf("write the spool: %w", err)
			}
		case e.action == actionDelete || s.options.Replace:
			d.deleted++
		case e.action == actionRelink:
			d.relinked++
			d.onlyHere++
		default:
			d.onlyHere++
		}
	}
	return nil
}

func (s *stage) relinks(ctx context.Context, old *musterv1.Shard) (bool, error) {
	if err := s.builders.Acquire(ctx, 1); err != nil {
		return false, err
	}
	defer s.builders.Release(1)
	for page, err := range s.Pages(ctx, old) {
		if err != nil {
			return false, err
		}
		if e, err := s.batch.edit(page.GetUrl()); err != nil || e.action == actionRelink && e.linkBucket != page.GetLinkBucket() {
			return err == nil, err
		}
	}
	return false, nil
}
