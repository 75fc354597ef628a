package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/testenv"
)

func TestOnlyMembersAreLetIn(t *testing.T) {
	t.Parallel()
	ours, theirs, listen := newCredentials(t), newCredentials(t), Address(t)
	front := Start(t, "distributor", "--credentials", ours)
	Start(t, "shardd", "--credentials", ours, "--join", front.Gossip, "--listen", listen)
	stranger := Start(t, "shardd", "--credentials", theirs, "--join", front.Gossip)
	testenv.Eventually(t, "the stranger is turned away", func() bool { return strings.Contains(stranger.Log(), "credentials differ") })
	front.AwaitDroplets(1)

	for dir, want := range map[string]codes.Code{ours: codes.OK, theirs: codes.Unavailable, "": codes.Unavailable} {
		credentials, err := cluster.LoadCredentials(dir)
		front.Check(err)
		dialer := cluster.Dialer{Credentials: credentials}
		conn, err := dialer.Conn(listen)
		front.Check(err)
		if _, err := clusterpb.NewStoreServiceClient(conn).List(t.Context(), &clusterpb.ListRequest{}); status.Code(err) != want {
			t.Errorf("a droplet, asked with the credentials %q: got %v, want %v", dir, err, want)
		}
		front.Check(dialer.Close())
	}
	if conn, err := nats.Connect(front.NATS); err == nil {
		conn.Close()
		t.Error("NATS took a client with no credentials")
	}
	Command{Args: []string{"status", "--server", front.GRPC}, Env: []string{"MUSTER_TOKEN=wrong"}}.Run(t).Fails(t, 1, "token")
}

func TestThePublicAPIOverTLSAndItsMetrics(t *testing.T) {
	t.Parallel()
	dir, metrics := newCredentials(t), Address(t)
	s := Start(t, "up", "--config", PatientConfig(t), "--metrics", metrics, "--tls-cert", filepath.Join(dir, "cert.pem"), "--tls-key", filepath.Join(dir, "key.pem"))
	s.Import(agency, Permits("a.gov", 1)...)
	authority, err := os.ReadFile(filepath.Join(dir, "ca.pem"))
	s.Check(err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: "muster"}, DisableKeepAlives: true}}
	const path = "/v1/search?agency=state&query=permit"
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+s.HTTP+path, nil)
	s.Check(err)
	response, err := client.Do(request)
	s.Check(err)
	defer response.Body.Close()
	if plain, _ := s.Get(path); response.StatusCode != http.StatusOK || plain == http.StatusOK || response.Header.Get("X-Request-Id") == "" {
		t.Errorf("got %v over TLS, and %d without", response, plain)
	}

	s.HTTP = metrics
	_, text := s.Get("/metrics")
	for _, want := range []string{`muster_searches_total{outcome="complete"} 1`, "muster_droplet_files{", "muster_crawls_running 0"} {
		if !strings.Contains(text, want) {
			t.Errorf("the metrics lack %s", want)
		}
	}
}
