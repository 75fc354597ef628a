package robots

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/muster-search/muster/internal/testenv"
	"github.com/muster-search/muster/internal/weburl"
)

func readFiles(t *testing.T, folder, pattern string) map[string]string {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(testenv.Data(t, folder), pattern))
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, name := range names {
		body, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(name)] = string(body)
	}
	return files
}

// TestSpecification runs Google's test suite. Muster differs only where the suite asks for what RFC 9309 does not.
func TestSpecification(t *testing.T) {
	// By file and number of the expectation in it.
	differences := map[string]string{
		"BOM-characters 2":  "Google skips the first two bytes of a byte-order mark",
		"BOM-characters 3":  "Google skips the first byte of a byte-order mark",
		"index-page 1":      "Google takes Allow: /a/index.html to allow /a/",
		"non-ascii-paths 3": "Google compares the URL unencoded; 2.2.2 says to encode it",
		"non-ascii-paths 5": "the same",
		"non-ascii-paths 6": "Google keeps %62 distinct from b; 2.2.2 says to decode it",
		"user-agent-name 2": `Google matches no group for its own name "Foo Bar", which is not a product token`,
	}
	field := regexp.MustCompile(`(\w+):\s*((?:"(?:\\.|[^"\\])*"\s*)+|[A-Z_]+)`)
	literal := regexp.MustCompile(`"(?:\\.|[^"\\])*"`)
	total := 0
	for name, source := range readFiles(t, "robots-spec", "*.textproto") {
		values, number := map[string]string{}, 0
		for _, m := range field.FindAllStringSubmatch(source, -1) {
			values[m[1]] = ""
			for _, quoted := range literal.FindAllString(m[2], -1) {
				s, err := strconv.Unquote(quoted)
				if err != nil {
					t.Fatalf("%s: %s: %v", name, quoted, err)
				}
				values[m[1]] += s
			}
			if m[1] != "expected_outcome" {
				continue
			}
			number++
			total++
			id := fmt.Sprint(strings.TrimSuffix(name, ".textproto"), " ", number)
			got := Parse([]byte(values["robotstxt"]), values["useragent"]).Allowed(weburl.Path(values["testurl"]))
			if agrees := got == (m[2] == "ALLOWED"); agrees == (differences[id] != "") {
				t.Errorf("%s: allowed is %v for %q under %q", id, got, values["testurl"], values["robotstxt"])
			}
		}
	}
	if total != 146 {
		t.Errorf("ran %d expectations, want 146", total)
	}
}

// The expectations follow from reading each file against RFC 9309.
func TestCrawlerCommons(t *testing.T) {
	const newsweek = "-/login.aspx -/a/output/print +/news"
	files := readFiles(t, "crawler-commons", "robots/*")
	covered := map[string]bool{}
	for _, c := range []struct {
		file, agent, paths string
		seconds, sitemaps  int
	}{
		{"astore.amazon.com-robots", "muster", "+/a", 5, 0},
		{"crawl-delay-group-merging", "mybot", "-/private/ +/login/", 10, 0},
		{"crawl-delay-group-merging", "yourbot", "-/private/ -/login/", 0, 0},
		{"crawl-delay-group-merging", "muster", "+/private/", 30, 0},
		{"directive-typos-robots", "bot1", "-/desallow/ -/dissalow/ +/useragent/", 0, 0},
		{"directive-typos-robots", "bot2", "-/useragent/", 0, 0},
		{"directive-typos-robots", "bot4", "-/useragent-no-colon/", 0, 0},
		{"dos-line-endings", "muster", "+/a", 1, 0},
		{"extended-standard-robots", "bot3", "+/a", 0, 0},
		{"extension-robots", "mybot", "-/private/ +/secret/ +/admin/", 0, 1},
		{"extensions-group-merging", "mybot", "-/private/ -/login/ +/a", 0, 0},
		{"extensions-group-merging", "muster", "-/a +/llms.txt", 0, 0},
		{"format-errors-robots", "bot1", "-/whitespace-before-colon/ -/no-colon/ +/no-colon-useragent/", 0, 1},
		{"format-errors-robots", "bot3", "+/whitespace-before-colon -/a", 0, 1},
		{"malformed-path", "muster", "-/wiki/Wikipedia_talk:Mediation_Committee/ -/wiki/Wikipedia_talk%3Mediation_Committee/ +/wiki/", 0, 0},
		{"many-user-agents", "BlackWidow", "-/a", 0, 0},
		{"many-user-agents", "muster", "+/a -/bot-trap/", 0, 0},
		{"merge-rules", "wget", "+/foo/bar -/tmp/bar", 0, 0},
		{"merge-rules", "muster", "-/foo/bar +/ckh/bar", 0, 0},
		{"precedence-of-rules", "testy", "-/foo +/foo/bar -/foo/baz", 0, 0},
		{"precedence-of-rules", "wget", "-/ +/foo +/index.html", 0, 0},
		{"relative-sitemap-robots", "muster", "-/files/a +/a", 0, 1},
		{"rfc9309-example-longest-match-robots", "foobot", "+/example/page/a -/example/page/disallowed.gif", 0, 0},
		{"rfc9309-example-rule-group-merging", "examplebot", "-/foo -/bar -/baz", 0, 0},
		{"rfc9309-example-rule-group-merging", "muster", "-/foo +/baz", 0, 0},
		{"rfc9309-example-simple-robots", "muster", "-/a.gif -/example/a +/publications/a.gif", 0, 0},
		{"rfc9309-example-simple-robots", "foobot", "-/a +/example/page.html", 0, 0},
		{"rfc9309-example-simple-robots", "bazbot", "+/a.gif -/example/page.html", 0, 0},
		{"rfc9309-example-simple-robots", "quxbot", "+/example/a", 0, 0},
		{"robots-with-utf16be-bom", "muster", newsweek, 0, 1},
		{"robots-with-utf16le-bom", "muster", newsweek, 0, 1},
		{"robots-with-utf8-bom", "muster", newsweek, 0, 1},
		{"sitemap-robots-dedup", "muster", "+/a", 0, 1},
		{"sitemap-robots", "muster", "+/a", 0, 2}, // a bare URL is no record
		{"twitter.com-robots", "msnbot", "-/a?b -/a/with_friends +/a", 10, 0},
		{"twitter.com-robots", "googlebot", "-/a?b", 0, 0},
		{"wildcards", "muster", "-/gp/registry/wishlist/a/reserve -/a/gcrnsts +/wishlist/universal/a", 0, -1},
		{"www.flot.com-robots", "muster", "-/admin/ +/a", 0, 1},
	} {
		file := files[c.file+".txt"]
		covered[c.file+".txt"] = true
		if c.sitemaps < 0 {
			c.sitemaps = strings.Count(file, "\nSitemap:")
		}
		r := Parse([]byte(file), c.agent)
		check(t, c.file+" for "+c.agent, r, c.paths)
		if r.Delay != time.Duration(c.seconds)*time.Second || len(r.Sitemaps) != c.sitemaps {
			t.Errorf("%s for %s: delay %v, sitemaps %q", c.file, c.agent, r.Delay, r.Sitemaps)
		}
	}
	for name := range files {
		if !covered[name] {
			t.Errorf("%s has no expectation", name)
		}
	}
}

// A plainGroup is a group as a second, simple reader sees it. That reader shares no code with Parse, and
// matches with regular expressions.
type plainGroup struct {
	agents []string
	rules  []plainRule
}

type plainRule struct {
	text    string
	pattern *regexp.Regexp
	allow   bool
}

var record = regexp.MustCompile(`(?im)^[ \t\x{feff}]*(user-agent|allow|disallow|sitemap|crawl-delay)[ \t]*:[ \t]*([^#\n]*)`)

func readPlainly(file string) (groups []*plainGroup, sitemaps []string, delays map[string]time.Duration) {
	groups, delays = []*plainGroup{{}}, map[string]time.Duration{}
	var lastKey string
	var run []string // the latest unbroken User-agent lines
	for _, m := range record.FindAllStringSubmatch(strings.ReplaceAll(file, "\r", "\n"), -1) {
		key, value, g := strings.ToLower(m[1]), strings.TrimSpace(m[2]), groups[len(groups)-1]
		switch key {
		case "user-agent":
			if len(g.rules) > 0 {
				g = &plainGroup{}
				groups = append(groups, g)
			}
			if lastKey != key {
				run = nil
			}
			name := regexp.MustCompile(`^(\*|[\w-]*)`).FindString(strings.ToLower(value))
			g.agents, run = append(g.agents, name), append(run, name)
		case "sitemap":
			if value != "" && !slices.Contains(sitemaps, value) {
				sitemaps = append(sitemaps, value)
			}
		case "crawl-delay":
			delay, _ := time.ParseDuration(value + "s")
			for _, name := range run {
				delays[name] = max(delays[name], delay)
			}
		default:
			value = strings.ReplaceAll(value, "%20", " ")
			body, anchored := strings.CutSuffix(value, "$")
			pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(body), `\*`, ".*")
			if anchored {
				pattern += "$"
			}
			g.rules = append(g.rules, plainRule{value, regexp.MustCompile(pattern), key == "allow"})
		}
		lastKey = key
	}
	return groups, sitemaps, delays
}

func plainlyAllowed(groups []*plainGroup, agent, path string) bool {
	best := plainRule{allow: true}
	for _, g := range groups {
		for _, r := range g.rules {
			isBetter := len(r.text) > len(best.text) || len(r.text) == len(best.text) && r.allow
			if isBetter && slices.Contains(g.agents, agent) && r.pattern.MatchString(path) {
				best = r
			}
		}
	}
	return best.allow || path == "/robots.txt"
}

// TestGovernmentFiles compares the two readers on real files, for the agents they name and paths made from their rules.
func TestGovernmentFiles(t *testing.T) {
	files := readFiles(t, "robots-gov", "*.txt")
	if len(files) != 114 {
		t.Fatalf("found %d files", len(files))
	}
	verdicts := map[bool]int{}
	for name, file := range files {
		groups, sitemaps, delays := readPlainly(file)
		agents, paths := []string{"*"}, []string{"/", "/index.html"}
		for _, g := range groups {
			agents = append(agents, g.agents...)
			for _, r := range g.rules {
				path := "/" + strings.TrimPrefix(strings.NewReplacer("*", "x/y", "$", "").Replace(r.text), "/")
				paths = append(paths, path, path+"z?q=1")
			}
		}
		slices.Sort(agents)
		slices.Sort(paths)
		paths = slices.Compact(paths)
		for _, agent := range slices.Compact(agents) {
			if agent == "" {
				continue
			}
			r := Parse([]byte(file), strings.Replace(agent, "*", "muster", 1))
			if r.Delay != delays[agent] || !slices.Equal(r.Sitemaps, sitemaps) {
				t.Errorf("%s for %s: delay %v, want %v; sitemaps %q, want %q", name, agent, r.Delay, delays[agent], r.Sitemaps, sitemaps)
			}
			for _, path := range paths {
				want := plainlyAllowed(groups, agent, path)
				if verdicts[want]++; r.Allowed(path) != want {
					t.Errorf("%s for %s: %s should be allowed: %v", name, agent, path, want)
				}
			}
		}
	}
	if t.Logf("%d allowed, %d banned", verdicts[true], verdicts[false]); verdicts[true] < 1000 || verdicts[false] < 1000 {
		t.Error("the comparison is too thin")
	}
}
