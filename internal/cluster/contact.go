package cluster

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

const contactFile = "server.json"

// Contact is what a running server leaves in its data folder, so that commands on the same machine
// can reach it. What the server's roles do not have is empty.
type Contact struct {
	HTTP   string `json:"http"`
	GRPC   string `json:"grpc"`
	Token  string `json:"token"`
	NATS   string `json:"nats"`
	Gossip string `json:"gossip"`
	// TLS says that HTTP and GRPC use it. Pin, if set, is the SHA-256 of the server's certificate, and
	// stands in for its name and authority.
	TLS bool   `json:"tls"`
	Pin string `json:"pin"`
}

// Publish writes the contact where only the server's user can read it.
func (c Contact) Publish(dir string) error {
	data, err := json.MarshalIndent(c, "", "  ")
	if err == nil {
		err = renameio.WriteFile(filepath.Join(dir, contactFile), append(data, '\n'), 0o600)
	}
	if err != nil {
		return fmt.Errorf("write the server's addresses: %w", err)
	}
	return nil
}

// Withdraw removes a folder's contact, if it has one.
func Withdraw(dir string) error {
	if err := os.Remove(filepath.Join(dir, contactFile)); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// FindContact returns the contact of the server on a data folder, waiting for one that is starting.
func FindContact(ctx context.Context, dir string) (Contact, error) {
	for {
		// The file of a killed server may give a port that is now another's.
		switch running, err := Locked(dir); {
		case err != nil:
			return Contact{}, fmt.Errorf("look for a server: %w", err)
		case !running:
			return Contact{}, fmt.Errorf("no server is running on the data folder %s: start one with `muster up`, or give --data DIR or --server ADDR", dir)
		}
		var contact Contact
		data, err := os.ReadFile(filepath.Join(dir, contactFile))
		if err == nil {
			err = json.Unmarshal(data, &contact)
		}
		if !errors.Is(err, os.ErrNotExist) {
			return contact, err
		}
		if err := Sleep(ctx, 20*time.Millisecond); err != nil {
			return Contact{}, fmt.Errorf("the server on %s is still starting: %w", dir, err)
		}
	}
}

// Dial returns a connection to the public gRPC API that sends the token with every call.
func (c Contact) Dial() (*grpc.ClientConn, error) {
	transport := insecure.NewCredentials()
	if c.TLS {
		transport = credentials.NewTLS(&tls.Config{InsecureSkipVerify: c.Pin != "", VerifyConnection: func(state tls.ConnectionState) error {
			if c.Pin != "" && PinOf(state.PeerCertificates[0].Raw) != c.Pin {
				return errors.New("the server's certificate is not the one in its data folder")
			}
			return nil
		}})
	}
	return grpc.NewClient("passthrough:///"+c.GRPC,
		grpc.WithTransportCredentials(transport),
		grpc.WithPerRPCCredentials(bearer(c.Token)),
		grpc.WithNoProxy(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessage)),
	)
}

// PinOf returns the Pin for a certificate.
func PinOf(certificate []byte) string { return fmt.Sprintf("%x", sha256.Sum256(certificate)) }

type bearer string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	if b == "" {
		return nil, nil
	}
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

func (bearer) RequireTransportSecurity() bool { return false }
