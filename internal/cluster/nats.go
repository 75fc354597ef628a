package cluster

import (
	"errors"
	"fmt"
	"log/slog"
	neturl "net/url"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// NATS is a NATS server with JetStream, running inside this process.
type NATS struct {
	server *server.Server
}

// StartNATS starts a server that keeps its streams in dir and listens on addr, as Listen would.
func StartNATS(dir, addr string, c *Credentials, logger *slog.Logger) (*NATS, error) {
	if err := c.Permit(addr); err != nil {
		return nil, err
	}
	var n *NATS
	err := bindStable(dir, "nats", addr, func(addr string) (bound string, err error) {
		if n, err = startNATS(dir, addr, c, logger); err != nil {
			return "", err
		}
		return n.server.Addr().String(), nil
	})
	if err != nil {
		if n != nil {
			n.Close()
		}
		return nil, fmt.Errorf("start NATS: %w", err)
	}
	return n, nil
}

func startNATS(dir, addr string, c *Credentials, logger *slog.Logger) (*NATS, error) {
	host, port, err := resolve(addr)
	if err != nil {
		return nil, err
	}
	if port == 0 {
		port = server.RANDOM_PORT
	}
	options := &server.Options{
		ServerName: "muster",
		Host:       host,
		Port:       port,
		JetStream:  true,
		StoreDir:   dir,
		// By default a write is acknowledged up to two minutes before it reaches the disk.
		SyncAlways: true,
		MaxPayload: 8 << 20,
		NoSigs:     true,
	}
	if c != nil {
		options.TLSConfig, options.TLSVerify, options.TLSTimeout, options.Authorization = c.tls.Clone(), true, 10, c.natsToken
	}
	s, err := server.NewServer(options)
	if err != nil {
		return nil, err
	}
	log := natsLog{logger: logger, fatal: make(chan error, 1)}
	s.SetLogger(log, false, false)
	s.Start()
	n := &NATS{server: s}
	for deadline := time.Now().Add(time.Minute); ; {
		ready := s.ReadyForConnections(10 * time.Millisecond)
		select {
		case err = <-log.fatal:
		default:
			if ready {
				return n, nil
			}
			if time.Now().Before(deadline) {
				continue
			}
			err = errors.New("not ready after a minute")
		}
		n.Close()
		return nil, err
	}
}

// URL is what other processes pass to Connect.
func (n *NATS) URL() string { return "nats://" + Reachable(n.server.Addr()) }

// Close stops the server and waits for it.
func (n *NATS) Close() error {
	n.server.Shutdown()
	n.server.WaitForShutdown()
	return nil
}

// Connect returns a connection to the NATS servers at url (several are separated by commas). It does
// not wait for one to be up, and never stops trying. While none is, requests fail at once.
func Connect(url string, c *Credentials, logger *slog.Logger) (*nats.Conn, error) {
	var complained atomic.Pointer[string]
	conn, err := nats.Connect(url,
		func(o *nats.Options) error {
			if c != nil {
				o.Secure, o.TLSConfig, o.Token = true, c.tls.Clone(), c.natsToken
			}
			return nil
		},
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) {
			// The same failure comes several times a second.
			cause := fmt.Sprintf("%T", err)
			if last := complained.Swap(&cause); last == nil || *last != cause {
				logger.Warn("cannot connect to NATS; are its address and the --credentials right?", "error", err)
			}
		}),
		nats.Name("muster"),
		nats.RetryOnFailedConnect(true),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(250*time.Millisecond),
		nats.PingInterval(10*time.Second),
		// A buffered write would be applied long after its caller was told that it failed.
		nats.ReconnectBufSize(-1),
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				logger.Warn("lost the connection to NATS", "error", err)
			}
		}),
		nats.ReconnectHandler(func(*nats.Conn) { logger.Info("connected to NATS") }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { logger.Debug("NATS client", "error", err) }),
	)
	if err != nil {
		// The URL may hold a password.
		if errors.As(err, new(*neturl.Error)) {
			err = errors.New("its URL is malformed, and should be like nats://10.0.0.1:4222")
		}
		return nil, fmt.Errorf("connect to NATS: %w", err)
	}
	return conn, nil
}

// natsLog passes on what an operator should see. The server's own logger exits on a fatal error.
type natsLog struct {
	logger *slog.Logger
	fatal  chan error
}

func (l natsLog) Fatalf(format string, v ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, v...):
	default:
		l.Errorf(format, v...)
	}
}
func (l natsLog) Errorf(format string, v ...any) {
	l.logger.Error("NATS: " + fmt.Sprintf(format, v...))
}
func (l natsLog) Warnf(format string, v ...any) { l.logger.Debug("NATS: " + fmt.Sprintf(format, v...)) }
func (natsLog) Noticef(string, ...any)          {}
func (natsLog) Debugf(string, ...any)           {}
func (natsLog) Tracef(string, ...any)           {}
