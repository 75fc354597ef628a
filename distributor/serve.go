package distributor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/distributor/internal/analytics"
	"github.com/muster-search/muster/distributor/internal/console"
	"github.com/muster-search/muster/distributor/internal/control"
	"github.com/muster-search/muster/distributor/internal/crawls"
	"github.com/muster-search/muster/distributor/internal/gateway"
	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/requestid"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// maxRequest is the most bytes in one request. A larger import is sent as a stream.
const maxRequest = 16 << 20

// serve opens the public doors.
func (s *Server) serve(ctx context.Context) error {
	token := adminToken(s.config.Token)
	server := cluster.NewServer(grpc.MaxRecvMsgSize(maxRequest), grpc.ChainUnaryInterceptor(requestid.Receive(s.config.Logger), token.unary), grpc.StreamInterceptor(token.stream))
	search := newSearcher(s.catalog, &s.dialer, s.config.Limits, s.config.Logger, s.config.Metrics)
	search.analytics = s.analytics
	musterv1.RegisterSearchServiceServer(server, search)
	admin := s.registerAdmin(server)
	adminJSON, err := admin.Handler(ctx, searchJSON)
	if err != nil {
		return err
	}
	checks := health.NewServer()
	for name := range server.GetServiceInfo() {
		checks.SetServingStatus(name, grpc_health_v1.HealthCheckResponse_SERVING)
	}
	grpc_health_v1.RegisterHealthServer(server, checks)
	reflection.Register(server)

	mux := http.NewServeMux()
	search.routes(mux)
	console.Routes(mux, admin, s.config.Token)
	mux.Handle("/v1/admin/", token.guard(limitBody(adminJSON)))
	mux.HandleFunc("GET /v1/openapi.json", gateway.ServeOpenAPI)
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.config.Metrics, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := search.ready(r.Context()); err != nil {
			http.Error(w, "not ready: "+err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, "Muster is running.\n\nResults page  /search?affiliate=AGENCY\nConsole       /console/\nAPI           /v1/search?agency=AGENCY&query=WORDS\nOpenAPI       /v1/openapi.json")
	})

	s.grpc = server
	s.http = &http.Server{
		Handler: requestid.Handle(s.config.Logger, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.requests.RLock()
			defer s.requests.RUnlock()
			mux.ServeHTTP(w, r)
		})),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(s.config.Logger.Handler(), slog.LevelWarn),
	}
	s.running.Go(func() {
		if err := s.grpc.Serve(s.config.GRPC); err != nil && !errors.Is(err, grpc.ErrServerStopped) {
			s.config.Logger.Error("the gRPC API stopped", "error", err)
		}
	})
	s.running.Go(func() {
		if err := s.http.Serve(s.config.HTTP); !errors.Is(err, http.ErrServerClosed) {
			s.config.Logger.Error("the JSON API stopped", "error", err)
		}
	})
	return nil
}

// registerAdmin adds the services that are behind the token.
func (s *Server) registerAdmin(server *grpc.Server) gateway.Admin {
	c := &control.Admin{Catalog: s.catalog, Publisher: s.publisher, Rate: s.config.TransferRate}
	admin := gateway.Admin{
		Catalog: c, Controls: c, Fleet: c,
		Crawls:    &crawls.Service{Catalog: s.catalog, JetStream: s.jetStream},
		Analytics: &analytics.Service{Catalog: s.catalog, Recorder: s.analytics},
	}
	musterv1.RegisterAdminServiceServer(server, admin.Catalog)
	musterv1.RegisterControlsServiceServer(server, admin.Controls)
	musterv1.RegisterFleetServiceServer(server, admin.Fleet)
	musterv1.RegisterCrawlServiceServer(server, admin.Crawls)
	musterv1.RegisterAnalyticsServiceServer(server, admin.Analytics)
	return admin
}

func limitBody(next http.Handler) http.Handler {
	next = http.MaxBytesHandler(next, maxRequest)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength > maxRequest {
			writeSearchError(w, status.Errorf(codes.InvalidArgument, "the request is over the limit of %d MiB: send less at a time, or use `muster import`", maxRequest>>20))
			return
		}
		// The gateway reads a form's fields from the body, and curl calls any body a form unless told otherwise.
		r.Header.Set("Content-Type", "application/json")
		next.ServeHTTP(w, r)
	})
}

func (s *Server) stopServing() {
	if s.grpc == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	defer context.AfterFunc(ctx, s.grpc.Stop)()
	var wg sync.WaitGroup
	wg.Go(s.grpc.GracefulStop)
	if s.http.Shutdown(ctx) != nil {
		s.http.Close()
	}
	s.requests.Lock()
	defer s.requests.Unlock()
	wg.Wait()
}
