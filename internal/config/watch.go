package config

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/muster-search/muster/internal/cluster"
)

// watchEvery is how often the file is looked at. A change must then stand until the next look, so that a
// file is not read half saved.
const watchEvery = 200 * time.Millisecond

// Watch gives apply each new version of a file, until ctx is done. A version with a fault is logged and passed over.
func (f File) Watch(ctx context.Context, logger *slog.Logger, apply func(File) error) {
	applied, seen := f.stamp, f.stamp
	for cluster.Sleep(ctx, watchEvery) == nil {
		before := seen
		if seen = stampOf(f.Path); seen != before || seen == applied {
			continue
		}
		applied = seen
		next, err := Load(f.Path)
		if err == nil {
			err = apply(next)
		}
		switch {
		case ctx.Err() != nil:
		case err != nil:
			logger.Error("the config file has changed and cannot be applied; mend it and save it again", "error", err)
		case next.Limits != f.Limits:
			logger.Warn("applied the config file, but for its limits, which need a restart")
		default:
			logger.Info("applied the config file")
		}
	}
}

// stamp is the zero value for a file that is not there.
type stamp struct{ modified, size int64 }

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.ModTime().UnixNano(), info.Size()}
}
