// Package usage says what a running process has used.
package usage

import (
	"errors"

	"github.com/prometheus/procfs"
)

// Usage has resident memory in millions of bytes.
type Usage struct{ MB, PeakMB, CPUSeconds float64 }

// Of reads a process's usage.
func Of(pid int) (Usage, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return Usage{}, err
	}
	status, statusErr := process.NewStatus()
	stat, err := process.Stat()
	return Usage{float64(status.VmRSS) / 1e6, float64(status.VmHWM) / 1e6, stat.CPUTime()}, errors.Join(statusErr, err)
}
