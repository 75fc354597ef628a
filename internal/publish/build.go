package publish

import (
	"context"
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/shard"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// A pageSeq yields pages, or an error as its last item.
type pageSeq = iter.Seq2[*musterv1.Page, error]

// build writes a group's pages into as many shards as they fill. Each is stored and its scratch
// files are removed before the next is begun.
func (s *stage) build(ctx context.Context, group []piece) ([]*musterv1.Shard, error) {
	if err := s.builders.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.builders.Release(1)

	pages := s.source(ctx, group[0])
	for _, p := range group[1:] {
		pages = merge(pages, s.source(ctx, p))
	}
	next, stop := iter.Pull2(pages)
	defer stop()
	var built []*musterv1.Shard
	for {
		one, err := s.buildOne(ctx, next)
		if err != nil || one == nil {
			return built, err
		}
		built = append(built, one)
		if s.options.Progress != nil {
			s.options.Progress(s.domain, int(one.GetPages()))
		}
	}
}

// buildOne returns nil when there are no more pages.
func (s *stage) buildOne(ctx context.Context, next func() (*musterv1.Page, error, bool)) (*musterv1.Shard, error) {
	page, err, ok := next()
	if !ok || err != nil {
		return nil, err
	}
	dir, err := makeScratch(s.config.ScratchDir)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "shard")
	built, err := writeShard(ctx, dir, path, s.config.ShardSize, func(yield func(*musterv1.Page, error) bool) {
		for ok && yield(page, err) {
			page, err, ok = next()
		}
	})
	if err != nil {
		return nil, err
	}
	built.Droplets, err = s.store(ctx, localFile{path, built.GetId(), built.GetBytes(), clusterpb.FileKind_FILE_KIND_SHARD})
	return built, err
}

// writeShard takes pages until they end or the shard is full. A size of 0 is no limit.
func writeShard(ctx context.Context, scratchDir, path string, size uint64, pages pageSeq) (*musterv1.Shard, error) {
	writer, err := shard.NewWriter(scratchDir)
	if err != nil {
		return nil, fmt.Errorf("start a shard: %w", err)
	}
	defer writer.Close()
	for page, err := range pages {
		if err == nil {
			err = ctx.Err()
		}
		if err == nil {
			err = writer.Add(page)
		}
		if err != nil {
			return nil, err
		}
		if size != 0 && writer.Full(size) {
			break
		}
	}
	built, err := writer.Finish(path)
	if err != nil {
		return nil, fmt.Errorf("finish a shard: %w", err)
	}
	return built, nil
}

// source yields a piece's pages in URL order, as the batch leaves them.
func (s *stage) source(ctx context.Context, p piece) pageSeq {
	if p.shard == nil {
		return s.batch.unheldPages(s.domain)
	}
	return func(yield func(*musterv1.Page, error) bool) {
		for page, err := range s.Pages(ctx, p.shard) {
			if err == nil && p.dirty {
				page, err = s.batch.apply(page)
			}
			if (page != nil || err != nil) && !yield(page, err) {
				return
			}
		}
	}
}

// apply returns a published page as the batch leaves it, which is nil if it is deleted.
func (b *Batch) apply(page *musterv1.Page) (*musterv1.Page, error) {
	e, err := b.edit(page.GetUrl())
	switch {
	case err != nil || e.action == actionDelete:
		return nil, err
	case e.action == actionPut:
		return b.page(page.GetUrl())
	case e.action == actionRelink:
		page.LinkBucket = e.linkBucket
	}
	return page, nil
}

// merge interleaves two sequences that are in URL order.
func merge(first, second pageSeq) pageSeq {
	return func(yield func(*musterv1.Page, error) bool) {
		next, stop := iter.Pull2(second)
		defer stop()
		other, otherErr, ok := next()
		for page, err := range first {
			for ; ok && (otherErr != nil || other.GetUrl() < page.GetUrl()); other, otherErr, ok = next() {
				if !yield(other, otherErr) {
					return
				}
			}
			if !yield(page, err) {
				return
			}
		}
		for ok && yield(other, otherErr) {
			other, otherErr, ok = next()
		}
	}
}

// WriteFile writes pages, in any order, as one shard file of any size. Its scratch files are beside
// the file, and the file appears only when it is whole. It tells progress how many pages it has indexed.
func WriteFile(ctx context.Context, path string, pages iter.Seq2[*musterv1.Page, error], progress func(indexed int)) (*musterv1.Shard, error) {
	batch, err := newBatch(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer batch.Close()
	for page, err := range pages {
		if err == nil {
			err = batch.Put(page)
		}
		if err != nil {
			return nil, err
		}
	}
	whole := filepath.Join(batch.dir, "shard")
	built, err := writeShard(ctx, batch.dir, whole, 0, func(yield func(*musterv1.Page, error) bool) {
		indexed := 0
		for page, err := range batch.pages(`SELECT page FROM edits ORDER BY url`) {
			if !yield(page, err) {
				return
			}
			indexed++
			progress(indexed)
		}
	})
	if err != nil {
		return nil, err
	}
	return built, os.Rename(whole, path)
}
