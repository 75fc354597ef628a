package config_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/config"
	"github.com/muster-search/muster/internal/testenv"
)

func load(t *testing.T, text string) (config.File, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "muster.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.Load(path)
}

func TestTheManualsExample(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "configuration.md"))
	if err != nil {
		t.Fatal(err)
	}
	text := string(regexp.MustCompile("(?s)```toml\n(.*?)```").FindSubmatch(manual)[1])
	file, err := load(t, text)
	if err != nil {
		t.Fatal(err)
	}
	agency, domain := file.Agencies[0], file.Domains[0]
	if agency.GetScopes()[2].GetFolder() != "/research/" || agency.GetControls().GetBestBets()[0].GetEndDate() != "2030-12-31" ||
		domain.GetSettings().GetRecrawlInterval().AsDuration() != 72*time.Hour || len(domain.GetTakedowns()) != 2 || time.Duration(file.Limits.Deadline) != 3*time.Second {
		t.Errorf("got %+v", file)
	}
	windows, err := load(t, "\ufeff"+strings.NewReplacer("\n", "\r\n", "2030-12-31", `"2030-12-31"`).Replace(text))
	if err != nil || !proto.Equal(windows.Agencies[0], agency) || !proto.Equal(windows.Domains[0], domain) {
		t.Errorf("as Windows saves it, and with the date in quotes: got %+v, %v", windows, err)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"\n[[agency]]\nidd = 'a'":                                `line 3: unknown key "agency.idd"`,
		"[limits]\n\ndeadline = 'soon'":                          "line 3",
		"version = 2\nnovelty = true":                            "version 2 is for a newer muster",
		"[[agency]]\nname = 'A'":                                 "[[agency]] number 1 has no id",
		"[[agency]]\nid = 'a'\n[[agency]]\nid = 'A'":             `"a" names two agencies`,
		"[[agency]]\nid = 'a'\nweights = {'a.gov' = -1.0}":       "the weight of a.gov is -1",
		"[[domain]]\nname = 'a.gov'\nseeds = ['https://b.gov']":  "b.gov",
		"[[domain]]\nname = 'a.gov'\n[[domain]]\nname = 'A.gov'": "given twice",
		strings.Repeat("#", 16<<20+1):                            "over the limit of 16 MiB",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "muster.toml") {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

func TestALogoIsFoundBesideTheFile(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"logo.svg": "<svg/>", "muster.toml": "[[agency]]\nid = 'a'\nresults_page = {logo = 'logo.svg', colour = 'ABC'}"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	file, err := config.Load(filepath.Join(dir, "muster.toml"))
	if err != nil {
		t.Fatal(err)
	}
	if page := file.Agencies[0].GetResultsPage(); string(page.GetLogo()) != "<svg/>" || page.GetColour() != "#aabbcc" {
		t.Errorf("got %v", page)
	}
}
