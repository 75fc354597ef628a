package distributor

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"github.com/grpc-ecosystem/grpc-gateway/v2/utilities"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/distributor/internal/door"
	"github.com/muster-search/muster/distributor/internal/resultspage"
	"github.com/muster-search/muster/distributor/internal/searchgov"
	"github.com/muster-search/muster/distributor/internal/web"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// searchJSON has the proto's own names, and always has the empty fields.
var searchJSON = protojson.MarshalOptions{UseProtoNames: true, EmitUnpopulated: true}

// routes serves all that is public: the SearchService as JSON, Search.gov's API and the results page.
func (s *searcher) routes(mux *http.ServeMux) {
	mux.Handle("GET /v1/search", serveUnary(s.Search))
	mux.HandleFunc("GET /v1/search/stream", s.serveStream)
	mux.Handle("GET /v1/suggest", serveUnary(s.Suggest))
	mux.Handle("POST /v1/click", serveUnary(s.Click))
	searchgov.API{Find: s.site, Now: s.now}.Routes(mux)
	resultspage.Page{Find: s.site, Now: s.now, Depth: s.limits.PagingDepth}.Routes(mux)
	web.Routes(mux)
}

func serveUnary[R, A proto.Message](call func(context.Context, R) (A, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request R
		var answer A
		request = request.ProtoReflect().New().Interface().(R)
		err := readParameters(r, request)
		if err == nil {
			answer, err = call(r.Context(), request)
		}
		if err != nil {
			writeSearchError(w, err)
			return
		}
		writeSearchJSON(w, http.StatusOK, answer)
	}
}

// serveStream sends each answer as a server-sent event. An error before the first has its own HTTP
// status; a later one can only be an event named error.
func (s *searcher) serveStream(w http.ResponseWriter, r *http.Request) {
	started := false
	send := func(prefix string, message proto.Message) error {
		text, err := searchJSON.Marshal(message)
		if err != nil {
			return err
		}
		if !started {
			started = true
			setSearchHeaders(w, "text/event-stream")
			w.Header().Set("Cache-Control", "no-store")
		}
		if _, err := fmt.Fprintf(w, "%sdata: %s\n\n", prefix, text); err != nil {
			return err
		}
		return http.NewResponseController(w).Flush()
	}
	request := &musterv1.SearchRequest{}
	err := readParameters(r, request)
	if err == nil {
		err = s.stream(r.Context(), request, func(response *musterv1.SearchResponse) error { return send("", response) })
	}
	switch {
	case err != nil && started:
		_ = send("event: error\n", status.Convert(err).Proto()) // The caller may be gone.
	case err != nil:
		writeSearchError(w, err)
	}
}

func readParameters(r *http.Request, request proto.Message) error {
	values, err := weburl.Parameters(r.URL.RawQuery)
	if err != nil {
		return status.Error(codes.InvalidArgument, err.Error())
	}
	for _, enum := range [...]struct {
		field, choices string
		names          map[string]int32
	}{{"match", "auto, all or any", musterv1.Match_value}, {"sort", "relevance or date", musterv1.Sort_value}} {
		if given, prefix := values.Get(enum.field), strings.ToUpper(enum.field)+"_"; given != "" {
			name := prefix + strings.TrimPrefix(strings.ToUpper(given), prefix)
			if _, ok := enum.names[name]; !ok {
				return status.Errorf(codes.InvalidArgument, "%s is %.40q; it must be %s", enum.field, given, enum.choices)
			}
			values.Set(enum.field, name)
		}
	}
	if err := (&runtime.DefaultQueryParser{}).Parse(request, values, utilities.NewDoubleArray(nil)); err != nil {
		return status.Errorf(codes.InvalidArgument, "%.300s", err)
	}
	return nil
}

func setSearchHeaders(w http.ResponseWriter, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	// Front ends live on the agency's own domains, and all that a search returns is public.
	w.Header().Set("Access-Control-Allow-Origin", "*")
}

func writeSearchError(w http.ResponseWriter, err error) {
	writeSearchJSON(w, door.Status(w, err), status.Convert(err).Proto())
}

func writeSearchJSON(w http.ResponseWriter, code int, message proto.Message) {
	text, err := searchJSON.Marshal(message)
	if err != nil {
		writeSearchError(w, status.Error(codes.Internal, "the answer cannot be written as JSON"))
		return
	}
	setSearchHeaders(w, "application/json")
	w.WriteHeader(code)
	_, _ = w.Write(append(text, '\n')) // The caller may be gone.
}
