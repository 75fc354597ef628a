// Package robots reads robots.txt as RFC 9309 defines it, with the Crawl-delay and Sitemap extensions.
package robots

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is how much of a file is read. Hand Parse at least one byte more of a longer file, so that
// it can tell that the last line was cut.
const MaxSize = 500 << 10

// maxDelay keeps an absurd Crawl-delay from overflowing.
const maxDelay = 24 * time.Hour

// Rules is what one robots.txt asks of one crawler. The zero value allows everything.
type Rules struct {
	// Delay is the Crawl-delay, or zero.
	Delay time.Duration
	// Sitemaps holds each Sitemap line's value once, as written: some sites give a relative URL.
	Sitemaps []string

	rules []rule // in order of precedence
}

// Parse returns the rules for the crawler whose product token is agent, such as "muster".
// It cannot fail: a line that makes no sense is skipped.
func Parse(body []byte, agent string) *Rules {
	var (
		named, anyone Rules
		// Only a rule ends a group's User-agent lines (RFC 9309, 2.2.4). A delay, however, is meant for the
		// agents just above it, so it has a group of its own.
		ruleGroup, delayGroup group
		isNamed               bool
		sitemaps              []string
		seen                  = map[string]bool{}
	)
	agent = productToken(agent)
	for line := range strings.FieldsFuncSeq(decode(body), isLineEnd) {
		switch key, value := split(line); key {
		case "user-agent", "useragent", "user agent":
			ours := agent != "" && strings.EqualFold(productToken(value), agent)
			star := value == "*" || strings.HasPrefix(value, "* ") || strings.HasPrefix(value, "*\t")
			ruleGroup.add(ours, star)
			delayGroup.add(ours, star)
			isNamed = isNamed || ours
		case "allow", "disallow", "dissallow", "dissalow", "disalow", "diasllow", "disallaw", "desallow":
			ruleGroup.closed, delayGroup.closed = true, true
			if value != "" {
				ruleGroup.each(&named, &anyone, func(r *Rules) { r.rules = append(r.rules, newRule(value, key == "allow")) })
			}
		case "crawl-delay", "crawldelay", "crawl delay":
			delayGroup.closed = true
			delayGroup.each(&named, &anyone, func(r *Rules) { r.Delay = max(r.Delay, parseDelay(value)) })
		case "sitemap", "site-map":
			if value != "" && !seen[value] {
				seen[value] = true
				sitemaps = append(sitemaps, value)
			}
		}
	}
	r := &anyone
	if isNamed {
		r = &named
	}
	r.Sitemaps = sitemaps
	slices.SortStableFunc(r.rules, func(a, b rule) int { return cmp.Compare(b.precedence, a.precedence) })
	return r
}

// Allowed reports whether the URL with this path and query, such as "/find?q=a", may be fetched.
func (r *Rules) Allowed(pathAndQuery string) bool {
	if len(r.rules) == 0 || pathAndQuery == "/robots.txt" {
		return true
	}
	path := spell(cmp.Or(pathAndQuery, "/"))
	for i := range r.rules {
		if r.rules[i].matches(path) {
			return r.rules[i].allow
		}
	}
	return true
}

// A group says whom the latest run of User-agent lines named.
type group struct{ ours, star, closed bool }

func (g *group) add(ours, star bool) {
	if g.closed {
		*g = group{}
	}
	g.ours, g.star = g.ours || ours, g.star || star
}

func (g *group) each(named, anyone *Rules, apply func(*Rules)) {
	if g.ours {
		apply(named)
	}
	if g.star {
		apply(anyone)
	}
}

func decode(body []byte) string {
	cut := len(body) > MaxSize
	// These decoders replace what they cannot read, and never fail.
	body, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), body[:min(len(body), MaxSize)])
	if cut {
		// Half a rule would allow or ban more than its author meant.
		body = body[:bytes.LastIndexAny(body, "\r\n")+1]
	}
	return string(body)
}

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' }

// split returns a line's key, in lower case, and its value.
func split(line string) (key, value string) {
	line, _, _ = strings.Cut(line, "#")
	if key, value, ok := strings.Cut(line, ":"); ok {
		return strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
	}
	// The meaning of "Disallow /x" is plain enough.
	if words := strings.Fields(line); len(words) == 2 {
		return strings.ToLower(words[0]), words[1]
	}
	return "", ""
}

// productToken returns the name at the start of an agent such as "Muster/1.0 (+https://example.gov)".
func productToken(agent string) string {
	end := strings.IndexFunc(agent, func(r rune) bool {
		return (r|0x20 < 'a' || r|0x20 > 'z') && (r < '0' || r > '9') && r != '-' && r != '_'
	})
	if end < 0 {
		return agent
	}
	return agent[:end]
}

func parseDelay(value string) time.Duration {
	number, _, _ := strings.Cut(value, " ")
	seconds, err := strconv.ParseFloat(number, 64)
	if err != nil || seconds < 0 || math.IsNaN(seconds) || math.IsInf(seconds, 0) {
		return 0
	}
	return time.Duration(min(seconds, maxDelay.Seconds()) * float64(time.Second))
}
