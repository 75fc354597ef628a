package cluster

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"
)

// Listen opens a TCP listener on addr. One with no port, such as "10.0.0.1:", means a free one, which is
// remembered in dir under name and used again after a restart. An empty one means that on loopback.
func Listen(dir, name, addr string) (net.Listener, error) {
	var listener net.Listener
	err := bindStable(dir, name, addr, func(addr string) (bound string, err error) {
		if listener, err = net.Listen("tcp", addr); err != nil {
			return "", err
		}
		return listener.Addr().String(), nil
	})
	if err != nil && listener != nil {
		listener.Close()
		return nil, err
	}
	return listener, err
}

// bindStable calls bind with addr, or if that has no port with the one that it bound last time.
// Should something else have taken that port, a new one is better than not starting: gossip
// tells the others.
func bindStable(dir, name, addr string, bind func(addr string) (bound string, err error)) error {
	if addr = cmp.Or(addr, "127.0.0.1:"); !strings.HasSuffix(addr, ":") {
		_, err := bind(addr)
		return err
	}
	path := filepath.Join(dir, name+".address")
	last, _ := os.ReadFile(path) // There is none at the first start.
	if _, port, err := net.SplitHostPort(strings.TrimSpace(string(last))); err == nil {
		if _, err := bind(addr + port); err == nil {
			return nil
		}
	}
	bound, err := bind(addr + "0")
	if err != nil {
		return err
	}
	if err = os.MkdirAll(dir, 0o750); err == nil {
		err = renameio.WriteFile(path, []byte(bound+"\n"), 0o640)
	}
	if err != nil {
		return fmt.Errorf("remember the %s address: %w", name, err)
	}
	return nil
}

// Reachable returns an address at which this machine can reach a listener, which for one on every
// interface is loopback.
func Reachable(addr net.Addr) string {
	if tcp, ok := addr.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", strconv.Itoa(tcp.Port))
	}
	return addr.String()
}

// resolve splits an address for libraries that take an IP and a port.
func resolve(addr string) (ip string, port int, err error) {
	tcp, err := net.ResolveTCPAddr("tcp", addr)
	if err != nil {
		return "", 0, err
	}
	if tcp.IP == nil {
		return "0.0.0.0", tcp.Port, nil
	}
	return tcp.IP.String(), tcp.Port, nil
}
