package cluster

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"
)

const credentialYears = 20

// natsConfig is for stock NATS servers to include. It takes the folder and the token.
const natsConfig = `# Include this in each NATS server's config, and give its cluster block "tls: $MUSTER_TLS".
MUSTER_TLS: {ca_file: %q, cert_file: %q, key_file: %q, verify: true}
tls: $MUSTER_TLS
authorization: {token: %q}
max_payload: 8MB
`

// MakeCredentials writes new credentials into a new folder. natsHosts are the names or addresses by which
// the servers of a NATS cluster reach each other. The authority's key is not kept, so nothing more can be signed.
func MakeCredentials(dir string, natsHosts []string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	files, err := certify(natsHosts)
	if err != nil {
		return err
	}
	var gossipKey [32]byte
	_, _ = rand.Read(gossipKey[:]) // It never fails.
	token := rand.Text()
	files[gossipKeyFile], files[natsTokenFile] = []byte(hex.EncodeToString(gossipKey[:])+"\n"), []byte(token+"\n")
	files[natsConfigFile] = fmt.Appendf(nil, natsConfig, filepath.Join(dir, authorityFile), filepath.Join(dir, certificateFile), filepath.Join(dir, keyFile), token)

	if entries, err := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty, and a cluster may depend on what is in it: give a new folder", dir)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err = os.MkdirAll(dir, 0o700)
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	return err
}

func certify(hosts []string) (map[string][]byte, error) {
	// A day's allowance is for machines whose clocks are behind.
	from, until := time.Now().AddDate(0, 0, -1), time.Now().AddDate(credentialYears, 0, 0)
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Muster cluster authority"}, NotBefore: from, NotAfter: until, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	member := &x509.Certificate{
		Subject: pkix.Name{CommonName: memberName}, NotBefore: from, NotAfter: until, KeyUsage: x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, host := range append([]string{memberName, "localhost", "127.0.0.1"}, hosts...) {
		if ip := net.ParseIP(host); ip != nil {
			member.IPAddresses = append(member.IPAddresses, ip)
		} else {
			member.DNSNames = append(member.DNSNames, host)
		}
	}
	authorityKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	memberKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	var errs []error
	add := func(name, kind string) func([]byte, error) {
		return func(der []byte, err error) {
			files[name], errs = pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), append(errs, err)
		}
	}
	add(authorityFile, "CERTIFICATE")(x509.CreateCertificate(rand.Reader, authority, authority, authorityKey.Public(), authorityKey))
	add(certificateFile, "CERTIFICATE")(x509.CreateCertificate(rand.Reader, member, authority, memberKey.Public(), authorityKey))
	add(keyFile, "PRIVATE KEY")(x509.MarshalPKCS8PrivateKey(memberKey))
	return files, errors.Join(errs...)
}
