package zfile

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"
	"github.com/maypok86/otter/v2"
)

// entryOverhead is about what the cache spends on an entry beside its bytes.
const entryOverhead = 128

// Cache holds decoded frames for any number of Readers, within one limit.
type Cache struct {
	frames  *otter.Cache[frameKey, []byte]
	decoder *zstd.Decoder
	packed  sync.Pool
	readers atomic.Uint32
}

type frameKey struct{ reader, frame uint32 }

// NewCache returns a cache of at most so many bytes.
func NewCache(bytes uint64) (*Cache, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(MaxFrame), zstd.WithDecoderConcurrency(0))
	if err != nil {
		return nil, fmt.Errorf("start decompressing: %w", err)
	}
	frames, err := otter.New(&otter.Options[frameKey, []byte]{
		MaximumWeight: max(bytes, 1),
		Weigher:       func(_ frameKey, frame []byte) uint32 { return uint32(cap(frame)) + entryOverhead },
		// Evicting on the caller's goroutine keeps the limit under load, and leaves nothing to stop.
		Executor: func(work func()) { work() },
	})
	if err != nil {
		return nil, fmt.Errorf("make frame cache: %w", err)
	}
	return &Cache{frames: frames, decoder: decoder}, nil
}
