// Package gateway serves the admin services as JSON, and describes the whole JSON API. Its folder's other files are generated.
package gateway

import (
	"context"
	_ "embed" // for the OpenAPI file
	"errors"
	"net/http"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/protobuf/encoding/protojson"

	routes "github.com/muster-search/muster/distributor/internal/gateway/muster/v1"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

//go:embed openapi.swagger.json
var openAPI []byte

// Admin is the admin API. It does not check the token: whatever serves it does.
type Admin struct {
	Catalog   musterv1.AdminServiceServer
	Controls  musterv1.ControlsServiceServer
	Fleet     musterv1.FleetServiceServer
	Crawls    musterv1.CrawlServiceServer
	Analytics musterv1.AnalyticsServiceServer
}

// Handler serves the routes under /v1/admin/.
func (a Admin) Handler(ctx context.Context, format protojson.MarshalOptions) (http.Handler, error) {
	// A request with a misspelt field is refused, where the gateway's default would ignore the field.
	mux := runtime.NewServeMux(runtime.WithMarshalerOption(runtime.MIMEWildcard, &runtime.JSONPb{MarshalOptions: format}))
	return mux, errors.Join(
		routes.RegisterAdminServiceHandlerServer(ctx, mux, a.Catalog),
		routes.RegisterControlsServiceHandlerServer(ctx, mux, a.Controls),
		routes.RegisterFleetServiceHandlerServer(ctx, mux, a.Fleet),
		routes.RegisterCrawlServiceHandlerServer(ctx, mux, a.Crawls),
		routes.RegisterAnalyticsServiceHandlerServer(ctx, mux, a.Analytics),
	)
}

// ServeOpenAPI serves the OpenAPI file, to any origin.
func ServeOpenAPI(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Access-Control-Allow-Origin", "*")
	_, _ = w.Write(openAPI) // The caller may be gone.
}
