package fetch

import (
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"
)

// These tests only classify addresses. Nothing is dialled.
func TestPublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "8.8.8.8 172.15.255.255 172.32.0.1 100.63.0.1 169.253.0.1 2607:f220::1 ::ffff:8.8.8.8 64:ff9b::808:808 2002:808:808::",
		false: "127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1 198.18.0.1 224.0.0.1 255.255.255.255 " +
			":: ::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1 2001:db8::1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if Public(netip.MustParseAddr(address)) != want {
				t.Errorf("Public(%s) is not %v", address, want)
			}
		}
	}
}

func TestOnlyWhatTheOperatorNamedMayBePrivate(t *testing.T) {
	g := guard{networks: []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16")}}
	for _, c := range []struct {
		host, address string
		want          bool
	}{
		{"www.example.gov", "8.8.8.8", true},
		{"www.example.gov", "127.0.0.1", false},
		{"www.example.gov", "10.2.0.1", false},
		{"intranet.example.gov", "::ffff:10.1.0.1", true},
		{"10.2.0.1", "10.2.0.1", true},
		{"docs.localhost", "::1", true},
		{"localhost", "10.2.0.1", false},
		{"localhost.example.gov", "127.0.0.1", false},
	} {
		if g.permits(c.host, netip.MustParseAddr(c.address)) != c.want {
			t.Errorf("%s at %s: want %v", c.host, c.address, c.want)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"30": 30 * time.Second, " 1.5 ": 1500 * time.Millisecond, "-4": 0, "": 0, "soon": 0, "NaN": 0, "1e30": maxPause,
		"Fri, 02 Jan 2026 03:05:05 GMT": time.Minute, "Thu, 01 Jan 2026 00:00:00 GMT": 0,
	} {
		if got := RetryAfter(http.Header{"Retry-After": {value}}, now); got != want {
			t.Errorf("%q: got %v, want %v", value, got, want)
		}
	}
}
