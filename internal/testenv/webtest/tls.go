package webtest

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http/httptest"
)

// NewSecure starts a web that speaks both TLS and plain HTTP, and returns the authority to trust.
// Its certificate is for example.com and the names directly under it.
func NewSecure() (*Web, *x509.CertPool) {
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	roots := x509.NewCertPool()
	roots.AddCert(lender.Certificate())
	w := unstarted()
	w.server.Listener = eitherListener{w.server.Listener, &tls.Config{Certificates: lender.TLS.Certificates}}
	w.server.Start()
	return w, roots
}

// eitherListener tells the protocols apart by the first byte, which a crawler sends as soon as it connects.
type eitherListener struct {
	net.Listener
	config *tls.Config
}

func (l eitherListener) Accept() (net.Conn, error) {
	const handshake = 0x16
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	peeked := peekedConn{conn, bufio.NewReader(conn)}
	if first, _ := peeked.reader.Peek(1); len(first) == 1 && first[0] == handshake {
		return tls.Server(peeked, l.config), nil
	}
	return peeked, nil
}

type peekedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c peekedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
