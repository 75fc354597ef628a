// Package catalogtest gives a test a real NATS server and a catalog in it.
package catalogtest

import (
	"log/slog"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/cluster"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Env is closed when its test ends.
type Env struct {
	Server    *cluster.NATS
	Conn      *nats.Conn
	JetStream jetstream.JetStream
	Catalog   *catalog.Catalog
	Dialer    *cluster.Dialer

	t   testing.TB
	dir string
}

// New starts NATS on loopback and opens an empty catalog.
func New(t testing.TB) *Env {
	t.Helper()
	e := &Env{t: t, dir: t.TempDir(), Dialer: &cluster.Dialer{}}
	e.StartNATS()
	t.Cleanup(func() { e.Server.Close() })
	t.Cleanup(func() { e.Dialer.Close() })

	var err error
	e.Conn, err = cluster.Connect(e.Server.URL(), nil, slog.New(slog.DiscardHandler))
	e.check(err)
	t.Cleanup(e.Conn.Close)
	e.JetStream, err = jetstream.New(e.Conn)
	e.check(err)
	e.Catalog = e.Open("")
	return e
}

// StartNATS starts the server again, with its data and at its address, after Server.Close.
func (e *Env) StartNATS() {
	e.t.Helper()
	var err error
	e.Server, err = cluster.StartNATS(e.dir, "", nil, slog.New(slog.DiscardHandler))
	e.check(err)
}

// Open opens the catalog once more, as another process would, saving it to file unless that is empty.
func (e *Env) Open(file string) *catalog.Catalog {
	e.t.Helper()
	c, err := catalog.Open(e.t.Context(), catalog.Config{NATS: e.Conn, File: file, Logger: slog.New(slog.DiscardHandler)})
	e.check(err)
	e.t.Cleanup(func() { c.Close() })
	return c
}

// AddDroplet records a droplet as up, as the controller would on hearing of it.
func (e *Env) AddDroplet(name, address string) {
	e.t.Helper()
	e.check(e.Catalog.PutDroplet(e.t.Context(), name, func(d *musterv1.Droplet) error {
		d.Address, d.State = address, musterv1.DropletState_DROPLET_STATE_UP
		return nil
	}))
}

func (e *Env) check(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}
