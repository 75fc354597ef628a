package cluster

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

// The files in a folder of credentials.
const (
	authorityFile   = "ca.pem"
	certificateFile = "cert.pem"
	keyFile         = "key.pem"
	gossipKeyFile   = "gossip.key"
	natsTokenFile   = "nats.token"
	natsConfigFile  = "nats.conf"
)

// memberName is the name in the certificate that all members share. They are told apart from outsiders, not from each other.
const memberName = "muster"

// Credentials are what a cluster's members know each other by. A nil one has none, and keeps to loopback.
type Credentials struct {
	tls       *tls.Config
	gossipKey []byte
	natsToken string
}

// LoadCredentials reads a folder that MakeCredentials wrote. For no folder it returns nil.
func LoadCredentials(dir string) (*Credentials, error) {
	if dir == "" {
		return nil, nil
	}
	var errs []error
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(dir, name))
		errs = append(errs, err)
		return data
	}
	authority, certificate, key, gossipKey, token := read(authorityFile), read(certificateFile), read(keyFile), read(gossipKeyFile), read(natsTokenFile)
	if err := errors.Join(errs...); err != nil {
		return nil, fmt.Errorf("read the credentials, which `muster credentials` makes: %w", err)
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("the credentials in %s: %w", dir, err)
	}
	pool := x509.NewCertPool()
	c := &Credentials{natsToken: strings.TrimSpace(string(token)), tls: &tls.Config{
		Certificates: []tls.Certificate{pair}, RootCAs: pool, ClientCAs: pool, ClientAuth: tls.RequireAndVerifyClientCert, ServerName: memberName, MinVersion: tls.VersionTLS13,
	}}
	if c.gossipKey, err = hex.DecodeString(strings.TrimSpace(string(gossipKey))); err != nil || len(c.gossipKey) != 32 || c.natsToken == "" || !pool.AppendCertsFromPEM(authority) {
		return nil, fmt.Errorf("the credentials in %s are damaged: copy the folder again", dir)
	}
	return c, nil
}

// Permit refuses an internal listener's address that is not loopback, unless there are credentials.
func (c *Credentials) Permit(addr string) error {
	if c != nil || addr == "" {
		return nil
	}
	tcp, err := net.ResolveTCPAddr("tcp", addr)
	if err == nil && !tcp.IP.IsLoopback() {
		err = fmt.Errorf("%s is not a loopback address, so it needs --credentials: make them with `muster credentials DIR`", addr)
	}
	return err
}

func (c *Credentials) transport() credentials.TransportCredentials {
	if c == nil {
		return insecure.NewCredentials()
	}
	return credentials.NewTLS(c.tls)
}

// ServerOption has a gRPC server take only the cluster's members.
func (c *Credentials) ServerOption() grpc.ServerOption { return grpc.Creds(c.transport()) }
