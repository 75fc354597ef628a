package fetch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"time"
)

// ErrPrivate reports a host whose name leads to an address that is not on the public internet.
var ErrPrivate = errors.New("not a public address, and not in a network allowed by --allow-network")

var (
	// reserved holds the IANA special-purpose ranges that netip.Addr has no method for.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"),
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("192.0.2.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("198.51.100.0/24"),
		netip.MustParsePrefix("203.0.113.0/24"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/23"),
		netip.MustParsePrefix("2001:db8::/32"),
		netip.MustParsePrefix("3fff::/20"),
	}
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour  = netip.MustParsePrefix("2002::/16")
)

// Public reports whether an address is on the public internet. An IPv6 address that wraps an IPv4 one
// is judged by the one inside.
func Public(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	switch b := addr.As16(); {
	case nat64.Contains(addr):
		return Public(netip.AddrFrom4([4]byte(b[12:])))
	case sixToFour.Contains(addr):
		return Public(netip.AddrFrom4([4]byte(b[2:6])))
	case addr.Is6() && !globalIPv6.Contains(addr):
		return false
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !within(reserved, addr)
}

func within(networks []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(networks, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// guard decides which addresses may be dialled.
type guard struct {
	connectTo string
	networks  []netip.Prefix
	timeout   time.Duration
}

// Inward reports whether a host's very name is an address that is not public. A Client takes such a
// host to have been named by the operator, so one that a site names must not be requested.
func Inward(host string) bool {
	named, err := netip.ParseAddr(host)
	return err == nil && !Public(named) || local(host)
}

func local(host string) bool {
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}

// permits reports whether a catalogued host may be reached at addr. A host that is itself an address,
// or is localhost, has been named by the operator.
func (g guard) permits(host string, addr netip.Addr) bool {
	addr = addr.Unmap()
	if named, err := netip.ParseAddr(host); err == nil && named.Unmap() == addr {
		return true
	}
	return addr.IsLoopback() && local(host) || Public(addr) || within(g.networks, addr)
}

func (g guard) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if g.connectTo != "" {
		return (&net.Dialer{Timeout: g.timeout}).DialContext(ctx, network, g.connectTo)
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	// Such a name is this machine's own (RFC 6761), which not every resolver knows.
	if local(host) {
		address = net.JoinHostPort("localhost", port)
	}
	return g.dialer(host).DialContext(ctx, network, address)
}

// dialer checks each address after the name is resolved, so a name that changes its answer gains nothing.
func (g guard) dialer(host string) *net.Dialer {
	return &net.Dialer{Timeout: g.timeout, Control: func(_, resolved string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		if !g.permits(host, to.Addr()) {
			return fmt.Errorf("%s is at %s: %w", host, to.Addr(), ErrPrivate)
		}
		return nil
	}}
}
