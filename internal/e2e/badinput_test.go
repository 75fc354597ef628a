package e2e

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
)

func TestBadInputChangesNothing(t *testing.T) {
	t.Parallel()
	s := Start(t, "up", "--config", PatientConfig(t))
	s.Import("nih", Permits("a.gov", 5)...)
	stored := func() string { return s.Must("shard", "list", "--json") + s.Must("agency", "list", "--json") }
	before, answer := stored(), s.Search("nih", "permit")

	const good = `{"url": "https://new.gov/", "title": "New", "body": "permit"}` + "\n"
	for line, cause := range map[string]string{`{"url": `: "JSON", `{"title": "No URL"}`: "url", `{"url": "ftp://a.gov/", "body": "x"}`: "http"} {
		s.Run("import", "--agency", "other", WriteFile(t, "pages.jsonl", good+"\n"+line+"\n"+good)).Fails(t, 1, "line 3", cause, "nothing was imported")
	}
	s.Run("import", "--agency", "no good", WriteFile(t, "pages.jsonl", good)).Fails(t, 1, "not an agency id")
	s.Run("import", "--agency", "nih", "absent.jsonl").Fails(t, 1, "absent.jsonl")
	s.Run("search", "nasa", "permit").Fails(t, 1, `unknown agency "nasa"`)
	s.Run("export", "nasa", filepath.Join(t.TempDir(), "out")).Fails(t, 1, `unknown agency "nasa"`)
	s.Run("search", "nih").Fails(t, 2, "missing QUERY")
	s.Run("serach").Fails(t, 2, "did you mean search")
	s.Run("search", "--file", WriteFile(t, "shard", "not a shard"), "permit").Fails(t, 1, "damaged")
	Run(t, "status", "--data", t.TempDir()).Fails(t, 1, "no server is running")
	Command{Args: []string{"status", "--server", s.GRPC}, Env: []string{"MUSTER_TOKEN=guess"}}.Run(t).Fails(t, 1, "token is wrong")

	fresh := filepath.Join(t.TempDir(), "data")
	Run(t, "up", "--data", fresh, "--http", s.HTTP).Fails(t, 1, "--http "+s.HTTP, "already in use")
	Run(t, "up", "--data", fresh, "--config", WriteFile(t, "bad.toml", "\n[[agency]]\nidd = 'x'")).Fails(t, 1, "line 3", "idd")
	if _, err := os.Stat(fresh); err == nil {
		t.Error("a server that could not start made its data folder")
	}
	Run(t, "up", "--data", s.Dir, "--http", "127.0.0.1:0", "--grpc", "127.0.0.1:0").Fails(t, 1, "in use by another")

	for _, query := range []string{`"`, "'; DROP TABLE page; --", "a AND (", "\x00\xff", "NEAR(", "-", "site:", "***", "intitle:\"", strings.Repeat("护", 200)} {
		if code, body := s.Get("/v1/search?agency=nih&query=" + url.QueryEscape(query)); code != http.StatusOK {
			t.Errorf("%q: got %d %s", query, code, body)
		}
	}
	if code, _ := s.Get("/v1/admin/status"); code != http.StatusUnauthorized {
		t.Errorf("the admin API without a token gives %d", code)
	}
	if after := stored(); after != before || !proto.Equal(s.Search("nih", "permit"), answer) {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestADamagedShardIsNamedAndKept(t *testing.T) {
	t.Parallel()
	s := Start(t, "up", "--config", PatientConfig(t))
	s.Import("nih", slices.Concat(Permits("a.gov", 5), Permits("b.gov", 7))...)
	path := filepath.Join(s.Dir, "droplets", "droplet-1", "shards", JSON[[]ListedShard](s, "shard", "list", "b.gov")[0].ID+".db.zst")
	s.Stop()
	whole, err := os.ReadFile(path)
	s.Check(err)
	s.Check(os.WriteFile(path, whole[:len(whole)/2], 0o600))
	s.Start()

	got := s.Search("nih", "permit")
	if missing := got.GetCoverage().GetMissing(); got.GetTotal() != 5 || len(missing) != 1 || missing[0].GetDomain() != "b.gov" || !strings.Contains(missing[0].GetReason(), "damaged") {
		t.Errorf("got %v", got)
	}
	s.Run("search", "nih", "permit", "--strict").Fails(t, 1, "b.gov", "damaged")
	if status := s.Must("status"); !strings.Contains(status, "is damaged on droplet-1") {
		t.Errorf("the status is\n%s", status)
	}
	if kept, err := os.ReadFile(path); len(kept) != len(whole)/2 {
		t.Errorf("the damaged file was changed: %v", err)
	}
	s.Must("import", "--agency", "nih", "--replace", WriteFile(t, "b.jsonl", `{"url": "https://b.gov/", "title": "B", "body": "permit"}`))
	if got := s.Search("nih", "permit"); got.GetTotal() != 6 || !got.GetCoverage().GetComplete() {
		t.Errorf("after importing the domain anew: %v", got)
	}
}
