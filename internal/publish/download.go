package publish

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/shard"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Pages yields a published shard's pages in URL order, from a copy downloaded for the purpose.
func (p *Publisher) Pages(ctx context.Context, published *musterv1.Shard) iter.Seq2[*musterv1.Page, error] {
	return func(yield func(*musterv1.Page, error) bool) {
		dir, err := makeScratch(p.config.ScratchDir)
		if err != nil {
			yield(nil, err)
			return
		}
		defer os.RemoveAll(dir)
		path := filepath.Join(dir, "shard")
		if err := p.download(ctx, "shard", published.GetId(), published.GetDroplets(), path); err != nil {
			yield(nil, err)
			return
		}
		shard.Pages(path)(yield)
	}
}

// FetchGuestbook writes a generation's guestbook to path.
func (p *Publisher) FetchGuestbook(ctx context.Context, generation *musterv1.Generation, path string) error {
	guestbook := generation.GetGuestbook()
	if guestbook == nil {
		return status.Error(codes.NotFound, "the generation has no guestbook")
	}
	return p.download(ctx, "guestbook", guestbook.GetId(), guestbook.GetDroplets(), path)
}

// download leaves the verified file at path, or nothing.
func (p *Publisher) download(ctx context.Context, kind, id string, droplets []string, path string) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	hash, received := sha256.New(), uint64(0)
	err = p.fromAny(ctx, kind, id, droplets, func(store clusterpb.StoreServiceClient) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		stream, err := store.Get(ctx, &clusterpb.GetRequest{Id: id, Offset: received})
		for err == nil {
			var part *clusterpb.GetResponse
			if part, err = stream.Recv(); err == nil {
				if _, err = f.WriteAt(part.GetChunk(), int64(received)); err == nil {
					hash.Write(part.GetChunk())
					received += uint64(len(part.GetChunk()))
				}
			}
		}
		if errors.Is(err, io.EOF) {
			if hex.EncodeToString(hash.Sum(nil)) == id {
				return f.Truncate(int64(received))
			}
			err = status.Error(codes.DataLoss, "its copy is damaged: the SHA-256 is wrong")
		}
		if status.Code(err) != codes.Unavailable {
			// What came from this copy cannot be built on.
			hash.Reset()
			received = 0
		}
		return err
	})
	if err = errors.Join(err, f.Close()); err != nil {
		os.Remove(path)
	}
	return err
}

// fromAny calls read with each droplet that has a file until it succeeds. Those that could not be
// reached get further tries.
func (p *Publisher) fromAny(ctx context.Context, kind, id string, droplets []string, read func(clusterpb.StoreServiceClient) error) error {
	failure := status.Error(codes.DataLoss, "no droplet has a copy")
	for try := 1; ; try++ {
		var unreached []string
		for _, droplet := range droplets {
			store, err := p.Store(droplet)
			if err == nil {
				err = read(store)
			}
			if err == nil {
				return nil
			}
			if status.Code(err) == codes.Unavailable {
				unreached = append(unreached, droplet)
			}
			failure = onDroplet(droplet, err)
		}
		if droplets = unreached; len(droplets) == 0 || try == transferTries || cluster.Sleep(ctx, time.Duration(try)*transferPause) != nil {
			return fmt.Errorf("read %s %.12s: %w", kind, id, failure)
		}
	}
}

func hashFile(path string) (id string, size uint64, err error) {
	f, err := os.Open(path)
	if err != nil {
		return "", 0, err
	}
	defer f.Close()
	hash := sha256.New()
	n, err := io.Copy(hash, f)
	return hex.EncodeToString(hash.Sum(nil)), uint64(n), err
}
