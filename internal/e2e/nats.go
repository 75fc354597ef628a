package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
)

// natsVariable names a config file, and has the test binary be a stock NATS server with it.
const natsVariable = "E2E_NATS_CONFIG"

func serveNATS(config string) error {
	options, err := server.ProcessConfigFile(config)
	if err != nil {
		return err
	}
	s, err := server.NewServer(options)
	if err != nil {
		return err
	}
	s.ConfigureLogger()
	s.Start()
	s.WaitForShutdown()
	return nil
}

// StartNATS runs NATS servers that are set up as docs/operations.md says, and returns the value for --nats.
// Launch starts one again.
func StartNATS(t testing.TB, count int, credentials string) (nodes []*Server, url string) {
	t.Helper()
	var clients, routes []string
	for range count {
		clients, routes = append(clients, Address(t)), append(routes, Address(t))
	}
	for i := range count {
		s := New(t, "nats")
		config := fmt.Sprintf("include nats.conf\nserver_name: n%d\nlisten: %q\njetstream {store_dir: %q, sync_interval: always}\n", i, clients[i], s.Dir)
		if count > 1 {
			config += fmt.Sprintf("cluster {name: muster, listen: %q, tls: $MUSTER_TLS, routes: [\"nats://%s\"]}\n", routes[i], strings.Join(routes, `", "nats://`))
		}
		path := filepath.Join(credentials, fmt.Sprintf("n%d.conf", i))
		s.Check(os.WriteFile(path, []byte(config), 0o600))
		s.Command = Command{Program: os.Args[0], Args: []string{"nats"}, Env: []string{natsVariable + "=" + path}}
		s.Launch()
		nodes = append(nodes, s)
	}
	return nodes, "nats://" + strings.Join(clients, ",nats://")
}
