package robots

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// check holds rules to a list of paths, each marked + if it is allowed and - if not.
func check(t *testing.T, name string, r *Rules, paths string) {
	t.Helper()
	for path := range strings.FieldsSeq(paths) {
		if r.Allowed(path[1:]) != (path[0] == '+') {
			t.Errorf("%s: want %s", name, path)
		}
	}
}

func TestRules(t *testing.T) {
	const all = "User-agent: *\n"
	for _, c := range []struct{ name, file, paths string }{
		{"a byte-order mark", "\ufeff" + all + "Disallow: /", "-/ -/a +/robots.txt"},
		{"stacked agents and a query", "User-agent: Muster/2.0\nUser-agent: other\nDisallow: /find?", "-/find?q=a +/find"},
		{"the longest rule", all + "Disallow: /\nAllow: /forms/", "+/forms/a -/forms -/a"},
		{"a tie", all + "Disallow: /a\nAllow: /a", "+/a"},
		{"wildcards", all + "Disallow: /*.xls$\nDisallow: /a*b*b$", "-/d/e.xls +/e.xlsx -/e.xls.xls -/abb +/ab"},
		{"our group replaces *", all + "Disallow: /\nUser-agent: MUSTER\nDisallow:", "+/a"},
		{"another agent's name", "User-agent: must\nUser-agent: muster-news\nUser-agent: muster2\nDisallow: /", "+/a"},
		{"a rule before any group", "Disallow: /a\n" + all + "Disallow: /b # note", "+/a -/b"},
		{"escapes", all + "Disallow: /%7ea\nDisallow: /ñ\nDisallow: /b c\nDisallow: /d%2fe", "-/~a -/%c3%b1 -/b%20c -/d%2Fe +/d/e"},
		{"literal * and $", all + "Disallow: /a%2A\nDisallow: /b%24\nDisallow: /c$d", "-/a* +/ab -/b$ +/b -/c$d"},
		{"a web page", "<html><body>Disallow: /</body></html>", "+/a"},
		{"many wildcards", all + "Disallow: /" + strings.Repeat("*a", 500) + "b", "+/" + strings.Repeat("a", 2000)},
	} {
		check(t, c.name, Parse([]byte(c.file), "muster"), c.paths)
	}
	check(t, "the zero value", &Rules{}, "+/a")
}

func TestDelay(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"10": 10 * time.Second, "0.5": 500 * time.Millisecond, "3 seconds": 3 * time.Second, "1e300": maxDelay,
		"soon": 0, "-1": 0, "NaN": 0, "": 0, "4\nCrawl-delay: junk": 4 * time.Second,
		"2\nUser-agent: other\nCrawl-delay: 60":  2 * time.Second,
		"60\nUser-agent: muster\nCrawl-delay: 2": 2 * time.Second,
	} {
		if got := Parse([]byte("User-agent: *\nCrawl-delay: "+value), "muster").Delay; got != want {
			t.Errorf("%q: got %v, want %v", value, got, want)
		}
	}
}

func TestSitemaps(t *testing.T) {
	got := Parse([]byte("Sitemap: https://a.example/A.xml\nUser-agent: other\nSITEMAP: /b.xml\nsitemap: /b.xml\nSitemap:"), "muster").Sitemaps
	if want := []string{"https://a.example/A.xml", "/b.xml"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestSizeLimit(t *testing.T) {
	const start, atLimit = "User-agent: *\n#", "\nDisallow: /last\nDisallow: /"
	file := start + strings.Repeat("x", MaxSize-len(start)-len(atLimit)) + atLimit
	check(t, "at the limit", Parse([]byte(file), "muster"), "-/a")
	check(t, "past the limit", Parse([]byte(file+"cut\nDisallow: /late"), "muster"), "+/a -/last +/late")
}

func FuzzParse(f *testing.F) {
	f.Add("User-agent: *\nDisallow: /a*%4$\nCrawl-delay: 1", "/a%")
	f.Add("\xff\xfeU\x00", "")
	f.Fuzz(func(t *testing.T, file, path string) {
		r := Parse([]byte(file), "muster")
		if r.Allowed(path) != r.Allowed(spell(path)) && spell(path) != "/robots.txt" {
			t.Errorf("%q and %q are judged differently", path, spell(path))
		}
		if r.Delay < 0 || r.Delay > maxDelay {
			t.Errorf("the delay is %v", r.Delay)
		}
	})
}
