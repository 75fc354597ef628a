package robots

import (
	"strconv"
	"strings"
)

// A rule is one Allow or Disallow line.
type rule struct {
	parts      []string // the text between wildcards
	anchored   bool     // the pattern ended in $
	allow      bool
	precedence int // the longest pattern wins, and Allow wins a tie
}

func newRule(pattern string, allow bool) rule {
	r := rule{allow: allow}
	pattern, r.anchored = strings.CutSuffix(pattern, "$")
	r.parts = strings.Split(pattern, "*")
	length := len(r.parts) - 1
	if r.anchored {
		length++
	}
	for i, part := range r.parts {
		r.parts[i] = spell(part)
		length += len(r.parts[i])
	}
	r.precedence = 2 * length
	if allow {
		r.precedence++
	}
	return r
}

// matches takes each part at its first place, which never needs backtracking.
func (r *rule) matches(path string) bool {
	path, ok := strings.CutPrefix(path, r.parts[0])
	if !ok {
		return false
	}
	for i := 1; i < len(r.parts); i++ {
		if r.anchored && i == len(r.parts)-1 {
			return strings.HasSuffix(path, r.parts[i])
		}
		if _, path, ok = strings.Cut(path, r.parts[i]); !ok {
			return false
		}
	}
	return !r.anchored || path == ""
}

// spell percent-encodes paths and patterns alike (RFC 9309, 2.2.2). A delimiter such as / stays distinct
// from its escape; any other byte equals its escape, which is how a pattern names a literal * or $.
func spell(s string) string {
	const hex = "0123456789ABCDEF"
	var b strings.Builder
	b.Grow(len(s))
	for i := 0; i < len(s); i++ {
		c, escaped := s[i], false
		if c == '%' && i+2 < len(s) {
			if n, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, escaped = byte(n), true
				i += 2
			}
		}
		if isUnreserved(c) || !escaped && strings.IndexByte("/?&=;+", c) >= 0 {
			b.WriteByte(c)
		} else {
			b.Write([]byte{'%', hex[c>>4], hex[c&15]})
		}
	}
	return b.String()
}

func isUnreserved(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '.' || c == '_' || c == '~'
}
