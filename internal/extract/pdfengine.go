package extract

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	wasmPageSize = 64 << 10
	// engineIdleTime is how long the compiled engine stays in memory without work.
	engineIdleTime = 2 * time.Minute
)

// A pdfEngine runs PDFium as WebAssembly, where a damaged file can harm nothing else. It starts on first
// use. Each document gets an instance of its own, because memory returns only when an instance closes.
type pdfEngine struct {
	cacheDir string
	memory   int64

	mu    sync.Mutex
	pool  pdfium.Pool // nil while stopped
	cache wazero.CompilationCache
	users int
	idle  *time.Timer
}

// run calls read with a fresh instance, which it kills when ctx ends or the time limit passes.
// Starting the engine does not count against the limit.
func (e *pdfEngine) run(ctx context.Context, limit time.Duration, read func(pdfium.Pdfium) error) error {
	pool, err := e.acquire()
	if err != nil {
		return fmt.Errorf("start the PDF engine: %w", err)
	}
	defer e.release()
	instance, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return fmt.Errorf("start the PDF engine: %w", err)
	}

	ctx, cancel := withTimeLimit(ctx, limit)
	defer cancel()
	killed := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(killed)
		_ = instance.Kill() // it fails only for an instance that is closed already
	})
	err = read(instance)
	if !stop() {
		<-killed
		return context.Cause(ctx)
	}
	_ = instance.Close() // one that has crashed cannot tidy up, but is freed all the same
	return err
}

func (e *pdfEngine) acquire() (pdfium.Pool, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.pool == nil {
		if err := e.start(); err != nil {
			return nil, errors.Join(err, e.stop())
		}
	}
	e.users++
	return e.pool, nil
}

func (e *pdfEngine) release() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.users--
	switch {
	case e.cacheDir == "": // starting again would mean compiling again
	case e.idle == nil:
		e.idle = time.AfterFunc(engineIdleTime, func() { _ = e.close() })
	default:
		e.idle.Reset(engineIdleTime)
	}
}

func (e *pdfEngine) start() (err error) {
	runtime := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithCloseOnContextDone(true). // or Kill would interrupt nothing
		WithMemoryLimitPages(uint32(min(e.memory, 2<<30) / wasmPageSize))
	if e.cacheDir != "" {
		if e.cache, err = wazero.NewCompilationCacheWithDir(e.cacheDir); err != nil {
			return err
		}
		runtime = runtime.WithCompilationCache(e.cache)
	}
	e.pool, err = webassembly.Init(webassembly.Config{
		MaxTotal:      -1, // the Extractor limits how many run at once
		RuntimeConfig: runtime,
		FSConfig:      wazero.NewFSConfig(), // the default would mount / into the sandbox
		Stdout:        io.Discard,
		Stderr:        io.Discard,
	})
	return err
}

// close stops the engine unless it is in use. It starts again when needed.
func (e *pdfEngine) close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.users > 0 {
		return nil
	}
	return e.stop()
}

func (e *pdfEngine) stop() (err error) {
	if e.idle != nil {
		e.idle.Stop()
	}
	if e.pool != nil {
		err = e.pool.Close()
	}
	if e.cache != nil {
		err = errors.Join(err, e.cache.Close(context.Background()))
	}
	e.pool, e.cache, e.idle = nil, nil, nil
	return err
}
