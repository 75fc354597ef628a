package catalog

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Test for these with errors.Is. Each carries its gRPC code, so a service can return it as it is.
var (
	// ErrNotFound reports an agency or domain that the catalog does not have.
	ErrNotFound error = &failure{codes.NotFound, "not in the catalog"}
	// ErrInvalid reports a name or setting that cannot be stored.
	ErrInvalid error = &failure{codes.InvalidArgument, "invalid"}
	// ErrUnavailable reports that NATS is out of reach. A change that was on its way may have been made.
	ErrUnavailable error = &failure{codes.Unavailable, "the catalog cannot be changed while NATS is unreachable"}
	// ErrPinLost reports that files were collected before their publish committed them.
	ErrPinLost error = &failure{codes.Aborted, "the uploaded files expired before they were committed"}

	errNewerFormat = errors.New("written by a newer version of muster: upgrade this one")
)

type failure struct {
	code    codes.Code
	message string
}

func (f *failure) Error() string              { return f.message }
func (f *failure) GRPCStatus() *status.Status { return status.New(f.code, f.message) }

func (f *failure) Is(target error) bool {
	other, ok := target.(*failure)
	return ok && other.code == f.code
}

func invalid(format string, args ...any) error {
	return &failure{codes.InvalidArgument, fmt.Sprintf(format, args...)}
}

func notFound(kind, name string) error {
	return &failure{codes.NotFound, fmt.Sprintf("unknown %s %.200q", kind, name)}
}

// unavailable blames NATS for an error, unless the caller gave up first.
func unavailable(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}
