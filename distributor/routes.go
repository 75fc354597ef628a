package distributor

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"github.com/grpc-ecosystem/grpc-gateway/v2/utilities"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// searchJSON has the proto's own names, and always has the empty fields.
var searchJSON = protojson.MarshalOptions{UseProtoNames: true, EmitUnpopulated: true}

// routes serves the SearchService as JSON.
func (s *searcher) routes(mux *http.ServeMux) {
	mux.HandleFunc("GET /v1/search", s.serveSearch)
	mux.HandleFunc("GET /v1/search/stream", s.serveStream)
}

func (s *searcher) serveSearch(w http.ResponseWriter, r *http.Request) {
	request, err := readSearch(r)
	var response *musterv1.SearchResponse
	if err == nil {
		response, err = s.Search(r.Context(), request)
	}
	if err != nil {
		writeSearchError(w, err)
		return
	}
	writeSearchJSON(w, http.StatusOK, response)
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
	request, err := readSearch(r)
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

func readSearch(r *http.Request) (*musterv1.SearchRequest, error) {
	// Browsers leave a semicolon in a query as it is, and Go would refuse it as an old separator.
	values, err := url.ParseQuery(strings.ReplaceAll(r.URL.RawQuery, ";", "%3B"))
	if err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "the URL's parameters are malformed: %v", err)
	}
	for name, given := range values {
		// A form sends its empty fields too.
		if len(given) == 1 && given[0] == "" {
			delete(values, name)
		}
	}
	if match := values.Get("match"); match != "" {
		name := "MATCH_" + strings.TrimPrefix(strings.ToUpper(match), "MATCH_")
		if _, ok := musterv1.Match_value[name]; !ok {
			return nil, status.Errorf(codes.InvalidArgument, "match is %.40q; it must be auto, all or any", match)
		}
		values.Set("match", name)
	}
	request := &musterv1.SearchRequest{}
	if err := (&runtime.DefaultQueryParser{}).Parse(request, values, utilities.NewDoubleArray(nil)); err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "%.300s", strings.ToValidUTF8(err.Error(), "?"))
	}
	return request, nil
}

func setSearchHeaders(w http.ResponseWriter, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	// Front ends live on the agency's own domains, and all that a search returns is public.
	w.Header().Set("Access-Control-Allow-Origin", "*")
}

func writeSearchError(w http.ResponseWriter, err error) {
	writeSearchJSON(w, runtime.HTTPStatusFromCode(status.Code(err)), status.Convert(err).Proto())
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
