// Package requestid gives each request an id, carries it to the droplets, and puts it in the logs.
package requestid

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const header = "x-request-id"

type key struct{}

// with takes the caller's id if it is a plain one, and otherwise makes one.
func with(ctx context.Context, given []string) (context.Context, string) {
	var id string
	if len(given) > 0 && len(given[0]) <= 64 && !strings.ContainsFunc(given[0], func(r rune) bool { return r <= ' ' || r > '~' }) {
		id = given[0]
	}
	if id == "" {
		id = fmt.Sprintf("%016x", rand.Uint64())
	}
	return context.WithValue(ctx, key{}, id), id
}

// Handle gives each HTTP request an id, which the answer repeats. The log has no query string, since
// that holds the visitor's words and may hold a key.
func Handle(logger *slog.Logger, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, id := with(r.Context(), r.Header.Values(header))
		w.Header().Set(header, id)
		began := time.Now()
		next.ServeHTTP(w, r.WithContext(ctx))
		logger.DebugContext(ctx, "request", "method", r.Method, "path", r.URL.Path, "took", time.Since(began))
	})
}

// Receive does the same for gRPC. An error has the id in its trailer.
func Receive(logger *slog.Logger) grpc.UnaryServerInterceptor {
	return func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
		ctx, id := with(ctx, metadata.ValueFromIncomingContext(ctx, header))
		began := time.Now()
		response, err := handler(ctx, request)
		level := slog.LevelDebug
		if code := status.Code(err); code == codes.Internal || code == codes.Unknown {
			level = slog.LevelWarn
		}
		if err != nil {
			_ = grpc.SetTrailer(ctx, metadata.Pairs(header, id)) // The caller may be gone.
		}
		if logger.Enabled(ctx, level) {
			logger.Log(ctx, level, "call", "method", info.FullMethod, "code", status.Code(err), "took", time.Since(began))
		}
		return response, err
	}
}

// Send passes a request's id on with a call.
func Send(ctx context.Context, method string, request, response any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if id, ok := ctx.Value(key{}).(string); ok {
		ctx = metadata.AppendToOutgoingContext(ctx, header, id)
	}
	return invoke(ctx, method, request, response, conn, options...)
}

// Logs adds the id to each record that is logged with a request's context.
type Logs struct{ slog.Handler }

// Handle implements slog.Handler.
func (l Logs) Handle(ctx context.Context, record slog.Record) error {
	if id, ok := ctx.Value(key{}).(string); ok {
		record.AddAttrs(slog.String("request_id", id))
	}
	return l.Handler.Handle(ctx, record)
}

// WithAttrs implements slog.Handler.
func (l Logs) WithAttrs(attrs []slog.Attr) slog.Handler { return Logs{l.Handler.WithAttrs(attrs)} }

// WithGroup implements slog.Handler.
func (l Logs) WithGroup(name string) slog.Handler { return Logs{l.Handler.WithGroup(name)} }
