// Package fetch makes a crawler's HTTP requests: at each host's pace, to permitted addresses only, and
// within limits of time, memory and disk. It follows no redirects.
package fetch

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// MaxParallel is the most requests that one host is sent at once, which happens only when it has no delay.
const MaxParallel = 4

// Config sets up a Client.
type Config struct {
	UserAgent string
	// ConnectTo, if set, is the address of every connection.
	ConnectTo string
	// Networks may be dialled although they are not public.
	Networks []netip.Prefix
	// RootCAs replaces the system's certificate authorities.
	RootCAs *x509.CertPool
	// Connections is the most that are kept idle, each for at most IdleTime.
	Connections int
	IdleTime    time.Duration
	// Timeout bounds the wait for a connection, and for an answer to begin.
	Timeout time.Duration
	// Memory bounds the bodies held in memory. The others go to files in SpoolDir.
	Memory   int64
	SpoolDir string
	// Observe is told of each request's status, which is 0 if no answer came.
	Observe func(status int, took time.Duration)
}

// A Client is the connections and budgets that all hosts share.
type Client struct {
	config    Config
	transport *http.Transport
	memory    *semaphore.Weighted
	buffers   sync.Pool
}

// New returns a client.
func New(config Config) *Client {
	// With one request at a time, HTTP/2 would only add to what each of thousands of connections holds.
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &Client{
		config: config,
		transport: &http.Transport{
			DialContext: guard{config.ConnectTo, config.Networks, config.Timeout}.dial,
			Protocols:   &protocols,
			TLSClientConfig: &tls.Config{
				RootCAs:            config.RootCAs,
				ClientSessionCache: tls.NewLRUClientSessionCache(config.Connections),
			},
			TLSHandshakeTimeout:    config.Timeout,
			ResponseHeaderTimeout:  config.Timeout,
			MaxResponseHeaderBytes: 256 << 10,
			MaxIdleConns:           config.Connections,
			MaxIdleConnsPerHost:    MaxParallel,
			IdleConnTimeout:        config.IdleTime,
			WriteBufferSize:        1 << 10,
		},
		memory:  semaphore.NewWeighted(config.Memory),
		buffers: sync.Pool{New: func() any { return new([bufferSize]byte) }},
	}
}

// Close drops the idle connections.
func (c *Client) Close() {
	c.transport.CloseIdleConnections()
}
