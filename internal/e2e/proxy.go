package e2e

import (
	"errors"
	"io"
	"net"
	"path"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/muster-search/muster/internal/cluster"
)

// A Phase is a moment in a call.
type Phase string

const (
	// Before is before the droplet hears of the call.
	Before Phase = "before"
	// During is as each message passes, in either direction.
	During Phase = "during"
	// After is once the droplet has ended the call, and before the caller knows.
	After Phase = "after"
)

// A Meddler is told of each moment of each call, and holds the call up until it returns. During a call it
// has the message's bytes, and may change them.
type Meddler func(method string, phase Phase, message []byte)

// A Proxy stands in front of a droplet that was given its address as --advertise.
type Proxy struct {
	Address string
	meddler atomic.Pointer[Meddler]
}

// NewProxy passes calls on to the target.
func NewProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	p := &Proxy{Address: Address(t)}
	p.Meddle(nil)
	var dialer cluster.Dialer
	conn, err := dialer.Conn(target)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", p.Address)
	if err != nil {
		t.Fatal(err)
	}
	server := cluster.NewServer(grpc.UnknownServiceHandler(func(_ any, caller grpc.ServerStream) error { return p.pass(caller, conn) }))
	go func() { _ = server.Serve(listener) }() // It ends at Stop.
	t.Cleanup(func() {
		server.Stop()
		dialer.Close()
	})
	return p
}

// Meddle sets the meddler, or with nil removes it.
func (p *Proxy) Meddle(m Meddler) {
	if m == nil {
		m = func(string, Phase, []byte) {}
	}
	p.meddler.Store(&m)
}

// stream is either end of a call.
type stream interface {
	SendMsg(any) error
	RecvMsg(any) error
}

func (p *Proxy) pass(caller grpc.ServerStream, conn *grpc.ClientConn) error {
	method, _ := grpc.MethodFromServerStream(caller)
	tell := func(phase Phase, message []byte) { (*p.meddler.Load())(path.Base(method), phase, message) }
	// An empty message keeps any other's bytes as unknown fields.
	pump := func(from, to stream) (err error) {
		for err == nil {
			message := &emptypb.Empty{}
			if err = from.RecvMsg(message); err == nil {
				tell(During, message.ProtoReflect().GetUnknown())
				err = to.SendMsg(message)
			}
		}
		return err
	}
	tell(Before, nil)
	droplet, err := conn.NewStream(caller.Context(), &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method)
	if err != nil {
		return err
	}
	go func() {
		if errors.Is(pump(caller, droplet), io.EOF) {
			_ = droplet.CloseSend() // It never fails.
		}
	}()
	if err := pump(droplet, caller); !errors.Is(err, io.EOF) {
		return err
	}
	tell(After, nil)
	return nil
}
