// Muster is site search for organisations with many domains. This command runs its servers and talks to them.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/internal/terminal"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

func main() { os.Exit(run()) }

func run() int {
	if !builtWithFTS5 {
		fmt.Fprintln(os.Stderr, "muster: this binary was built without SQLite's full-text index. Build it again with:\n\n  CGO_ENABLED=1 go build -tags sqlite_fts5 ./cmd/muster")
		return exitFailure
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	cmd, err := newRootCommand().ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.As(err, new(usageError)):
		fmt.Fprintf(os.Stderr, "muster: %s\nUsage: %s\nRun '%s --help' for more.\n", describe(err), cmd.UseLine(), cmd.CommandPath())
		return exitUsage
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "muster: interrupted")
	default:
		fmt.Fprintln(os.Stderr, "muster:", describe(err))
	}
	return exitFailure
}

// describe words an error for people, without gRPC's framing.
func describe(err error) string {
	text := err.Error()
	var remote interface{ GRPCStatus() *status.Status }
	if errors.As(err, &remote) {
		text = strings.Replace(text, remote.GRPCStatus().String(), remote.GRPCStatus().Message(), 1)
	}
	return terminal.Lines(text)
}

// usageError is a mistake in the command line, as opposed to a failure of what it asked for.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }
