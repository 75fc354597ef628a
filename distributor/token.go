package distributor

import (
	"context"
	"crypto/subtle"
	"net/http"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// adminToken guards every service that is not known to be public, so a new one cannot be left open by mistake.
type adminToken string

func isPublic(method string) bool {
	return strings.HasPrefix(method, "/muster.v1.SearchService/") ||
		strings.HasPrefix(method, "/grpc.health.") || strings.HasPrefix(method, "/grpc.reflection.")
}

func (t adminToken) check(authorization []string) error {
	if len(authorization) == 0 {
		return status.Error(codes.Unauthenticated, "this needs the admin token, as MUSTER_TOKEN or the header `Authorization: Bearer TOKEN`; it is in the file admin.token in the server's data folder")
	}
	scheme, given, _ := strings.Cut(authorization[0], " ")
	if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(strings.TrimSpace(given)), []byte(t)) != 1 {
		return status.Error(codes.Unauthenticated, "the admin token is wrong")
	}
	return nil
}

func (t adminToken) checkCall(ctx context.Context, method string) error {
	if isPublic(method) {
		return nil
	}
	return t.check(metadata.ValueFromIncomingContext(ctx, "authorization"))
}

func (t adminToken) unary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	if err := t.checkCall(ctx, info.FullMethod); err != nil {
		return nil, err
	}
	return handler(ctx, request)
}

func (t adminToken) stream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	if err := t.checkCall(stream.Context(), info.FullMethod); err != nil {
		return err
	}
	return handler(service, stream)
}

func (t adminToken) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := t.check(r.Header.Values("Authorization")); err != nil {
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeSearchError(w, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}
