package cluster

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/keepalive"

	"github.com/muster-search/muster/internal/requestid"
)

const (
	// maxMessage has room for the deepest page of hits and for the largest page of text.
	maxMessage = 64 << 20
	// pingEvery is the shortest interval that gRPC allows a client.
	pingEvery = 10 * time.Second
)

// NewServer returns a gRPC server whose limits and keepalive match a Dialer's.
func NewServer(options ...grpc.ServerOption) *grpc.Server {
	return grpc.NewServer(append([]grpc.ServerOption{
		grpc.MaxRecvMsgSize(maxMessage),
		grpc.WaitForHandlers(true),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 3 * pingEvery, Timeout: 2 * pingEvery}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pingEvery / 2, PermitWithoutStream: true}),
	}, options...)...)
}

// A Dialer keeps one connection to each address. The zero value is ready to use.
type Dialer struct {
	Credentials *Credentials

	mu     sync.RWMutex
	conns  map[string]*grpc.ClientConn
	closed bool
}

// Conn returns the connection to an address. It does not wait for the other side.
func (d *Dialer) Conn(address string) (*grpc.ClientConn, error) {
	d.mu.RLock()
	conn := d.conns[address]
	d.mu.RUnlock()
	if conn != nil {
		return conn, nil
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return nil, fmt.Errorf("dial %s: shutting down", address)
	}
	if conn := d.conns[address]; conn != nil {
		return conn, nil
	}
	// gRPC's own back-off reaches two minutes, for which a droplet that is back would look dead.
	retry := backoff.DefaultConfig
	retry.BaseDelay, retry.MaxDelay = 50*time.Millisecond, time.Second
	conn, err := grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(d.Credentials.transport()),
		grpc.WithUnaryInterceptor(requestid.Send),
		grpc.WithNoProxy(),
		grpc.WithIdleTimeout(0),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: retry, MinConnectTimeout: 5 * time.Second}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingEvery, Timeout: pingEvery, PermitWithoutStream: true}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessage)),
	)
	if err != nil {
		return nil, fmt.Errorf("dial %s: %w", address, err)
	}
	if d.conns == nil {
		d.conns = map[string]*grpc.ClientConn{}
	}
	d.conns[address] = conn
	return conn, nil
}

// Close closes every connection.
func (d *Dialer) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	var errs []error
	for _, conn := range d.conns {
		errs = append(errs, conn.Close())
	}
	d.conns, d.closed = nil, true
	return errors.Join(errs...)
}
