package publish

import (
	"os"
	"path/filepath"
	"strings"
)

const scratchPrefix = "publish-"

func makeScratch(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o750)
	}
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(dir, scratchPrefix)
}

// sweepScratch removes what a crash left behind. If it cannot, the only loss is disk space.
func sweepScratch(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), scratchPrefix) {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}
