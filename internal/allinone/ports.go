package allinone

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/muster-search/muster/internal/cluster"
)

// doors are the public listeners. As a listener it is the HTTP one, which takes no request until it
// is opened, so that /readyz speaks for the whole process.
type doors struct {
	net.Listener
	grpc   net.Listener
	opened chan struct{}
	once   sync.Once
}

func (d *doors) Accept() (net.Conn, error) {
	<-d.opened
	return d.Listener.Accept()
}

func (d *doors) open() {
	if d != nil {
		d.once.Do(func() { close(d.opened) })
	}
}

// claimPorts opens the public listeners, and tries the internal ones that were asked for by number.
func (p *Process) claimPorts(public bool) (err error) {
	if public {
		d := &doors{opened: make(chan struct{})}
		if d.Listener, err = p.listen("http", p.config.HTTP); err != nil {
			return err
		}
		if d.grpc, err = p.listen("grpc", p.config.GRPC); err != nil {
			return err
		}
		p.doors, p.HTTP, p.GRPC = d, cluster.Reachable(d.Addr()), cluster.Reachable(d.grpc.Addr())
		if err := p.secure(d); err != nil {
			return err
		}
	}
	for flag, addr := range map[string]string{"nats-listen": p.config.NATSListen, "gossip": p.config.Gossip, "listen": p.config.Listen} {
		if addr == "" {
			continue
		}
		if err := p.credentials.Permit(addr); err != nil {
			return fmt.Errorf("--%s: %w", flag, err)
		}
		listener, err := p.listen(flag, addr)
		if err != nil {
			return err
		}
		listener.Close()
	}
	return p.serveMetrics()
}

// secure has the doors speak TLS, if the config has a certificate.
func (p *Process) secure(d *doors) error {
	if p.config.TLSCert == "" {
		return nil
	}
	pair, err := tls.LoadX509KeyPair(p.config.TLSCert, p.config.TLSKey)
	if err != nil {
		return fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	d.Listener = tls.NewListener(d.Listener, &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2", "http/1.1"}})
	d.grpc = tls.NewListener(d.grpc, &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2"}})
	p.TLS, p.Pin = true, cluster.PinOf(pair.Certificate[0])
	return nil
}

func (p *Process) serveMetrics() error {
	if p.config.Metrics == "" {
		return nil
	}
	listener, err := p.listen("metrics", p.config.Metrics)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: promhttp.HandlerFor(p.registry, promhttp.HandlerOpts{}), ReadHeaderTimeout: 10 * time.Second}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) }) // It ends only when it is closed.
	p.onClose(func() error { defer serving.Wait(); return server.Close() })
	return nil
}

func (p *Process) listen(flag, addr string) (net.Listener, error) {
	listener, err := net.Listen("tcp", cmp.Or(addr, "127.0.0.1:0"))
	if errors.Is(err, syscall.EADDRINUSE) {
		// The same command run twice finds both busy, and the folder is the better thing to be told of.
		if running, _ := cluster.Locked(p.config.Dir); running {
			return nil, cluster.InUse(p.config.Dir)
		}
		return nil, fmt.Errorf("--%s %s: the address is already in use; give another, or port 0 for any free one", flag, addr)
	}
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", flag, err)
	}
	p.onClose(func() error { listener.Close(); return nil }) // Its server may have closed it already.
	return listener, nil
}
