package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/muster-search/muster/internal/testenv"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Client returns a client command that is aimed at the server.
func (s *Server) Client(args ...string) Command {
	return Command{Args: args, Env: []string{"MUSTER_DATA=" + s.Dir}}
}

// Run runs a client command against the server.
func (s *Server) Run(args ...string) Result {
	s.t.Helper()
	return s.Client(args...).Run(s.t)
}

// Must is Run for a command that has to succeed. It returns the standard output.
func (s *Server) Must(args ...string) string {
	s.t.Helper()
	return s.Run(args...).OK(s.t)
}

// JSON runs a client command with --json, and decodes what it prints.
func JSON[T any](s *Server, args ...string) (value T) {
	s.t.Helper()
	s.Check(json.Unmarshal([]byte(s.Must(append(slices.Clone(args), "--json")...)), &value))
	return value
}

// Import runs `muster import` on the pages.
func (s *Server) Import(agency string, pages ...*musterv1.Page) {
	s.t.Helper()
	s.ImportCommand(agency, pages...).Run(s.t).OK(s.t)
}

// ImportCommand is the command that Import runs.
func (s *Server) ImportCommand(agency string, pages ...*musterv1.Page) Command {
	s.t.Helper()
	var lines strings.Builder
	for _, page := range pages {
		line, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(page)
		s.Check(err)
		lines.WriteString(string(line) + "\n")
	}
	command := s.Client("import", "--agency", agency, "-")
	command.Stdin = lines.String()
	return command
}

// Conn returns a new connection to the server's gRPC API, with the admin token.
func (s *Server) Conn() *grpc.ClientConn {
	s.t.Helper()
	conn, err := s.Dial()
	s.Check(err)
	s.t.Cleanup(func() { conn.Close() })
	return conn
}

// Search returns the first page of hits, and ends the test if there is an error.
func (s *Server) Search(agency, query string) *musterv1.SearchResponse {
	s.t.Helper()
	conn, err := s.Dial()
	s.Check(err)
	defer conn.Close()
	response, err := musterv1.NewSearchServiceClient(conn).Search(s.t.Context(), &musterv1.SearchRequest{Agency: agency, Query: query})
	s.Check(err)
	return response
}

// Status returns what `muster status` would show.
func (s *Server) Status() *musterv1.GetStatusResponse {
	s.t.Helper()
	conn, err := s.Dial()
	s.Check(err)
	defer conn.Close()
	response, err := musterv1.NewAdminServiceClient(conn).GetStatus(s.t.Context(), &musterv1.GetStatusRequest{})
	s.Check(err)
	return response
}

// Get fetches a path of the server's HTTP API.
func (s *Server) Get(path string) (code int, body string) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, "http://"+s.HTTP+path, nil)
	s.Check(err)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	s.Check(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	s.Check(err)
	return response.StatusCode, string(text)
}

// AwaitDroplets waits until so many droplets are up.
func (s *Server) AwaitDroplets(n int) {
	s.t.Helper()
	testenv.Eventually(s.t, "the droplets have joined", func() bool {
		down := func(d *musterv1.DropletSummary) bool {
			return d.GetDroplet().GetState() != musterv1.DropletState_DROPLET_STATE_UP
		}
		return len(slices.DeleteFunc(s.Status().GetDroplets(), down)) == n
	})
}

// ListedShard is an item of `muster shard list --json`.
type ListedShard struct {
	ID, Domain   string
	Pages, Bytes uint64
	Droplets     []string
}

// Shards runs `muster shard list`.
func (s *Server) Shards() []ListedShard {
	s.t.Helper()
	return JSON[[]ListedShard](s, "shard", "list")
}
