package e2e

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/muster-search/muster/internal/testenv"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func TestControlsApplyAsTheirCommandsReturn(t *testing.T) {
	t.Parallel()
	s := Start(t, "up", "--config", PatientConfig(t))
	s.Import(agency, slices.Concat(Permits("a.gov", 3), Permits("b.gov", 3))...)
	shards := s.Must("shard", "list")
	check := func(query string, ok func(*musterv1.SearchResponse) bool, command ...string) {
		t.Helper()
		if ok(s.Search(agency, query)) {
			t.Errorf("%v has nothing to change", command)
		}
		if s.Must(command...); !ok(s.Search(agency, query)) {
			t.Errorf("after %v: got %v", command, s.Search(agency, query))
		}
	}
	total := func(n uint32) func(*musterv1.SearchResponse) bool {
		return func(r *musterv1.SearchResponse) bool { return r.GetTotal() == n }
	}
	bets := func(n int) func(*musterv1.SearchResponse) bool {
		return func(r *musterv1.SearchResponse) bool { return len(r.GetBestBets()) == n }
	}
	check("hunting licence", total(6), "synonym", "import", agency, WriteFile(t, "synonyms.csv", "Term;Synonym\r\nhunting licence;permit\r\n"))
	check("hunting licence", total(0), "synonym", "remove", agency, "Permit")
	check("permit", func(r *musterv1.SearchResponse) bool {
		return r.GetHits()[2].GetDomain() == "b.gov" && r.GetHits()[0].GetDomain() == "b.gov"
	}, "weight", "set", agency, "b.gov", "5")
	check("Jobs!", func(r *musterv1.SearchResponse) bool { return r.GetRouteTo() == "https://jobs.gov/" }, "route", "add", agency, "https://jobs.gov/", "jobs")
	check("permit", bets(1), "best-bet", "add", agency, "https://a.gov/1", "--title", "Apply", "--keyword", "permit")
	exported := WriteFile(t, "bets.csv", s.Must("best-bet", "export", agency))
	check("permit", bets(0), "best-bet", "remove", agency, "https://a.gov/1")
	s.Run("best-bet", "import", agency, WriteFile(t, "bad.csv", "Title,URL\nPermit,https://a.gov/2\nNo URL,\n")).Fails(t, 1, "bad.csv", "line 3")
	check("permit", bets(1), "best-bet", "import", agency, exported)
	check("permit", bets(0), "url", "block", "https://a.gov/1")
	check("permit", total(2), "url", "block", "https://b.gov/", "--folder")
	check("permit", total(3), "url", "unblock", "http://a.gov/1")

	s.Must("access", "add-key", agency, "sesame")
	for key, want := range map[string]int{"": http.StatusUnauthorized, "wrong": http.StatusUnauthorized, "sesame": http.StatusOK} {
		if code, body := s.Get("/v1/search?agency=state&query=permit&access_key=" + key); code != want {
			t.Errorf("with the key %q: got %d, %s", key, code, body)
		}
	}
	if now := s.Must("shard", "list"); now != shards {
		t.Errorf("the controls repacked %s as %s", shards, now)
	}
}

func TestTheConfigFileIsFollowed(t *testing.T) {
	t.Parallel()
	const base = "[limits]\ndeadline = '1m'\n[[agency]]\nid = 'state'\ndomains = ['a.gov']\n"
	path := WriteFile(t, "muster.toml", base+"synonyms = [['licence', 'permit']]")
	s := Start(t, "up", "--config", path)
	s.Import(agency, Permits("a.gov", 3)...)
	s.Must("synonym", "add", agency, "pass", "permit")
	totals := func() [2]uint32 {
		return [2]uint32{s.Search(agency, "licence").GetTotal(), s.Search(agency, "pass").GetTotal()}
	}

	s.Check(os.WriteFile(path, []byte(base+"synonyms = 7"), 0o600))
	testenv.Eventually(t, "the fault is logged", func() bool { return strings.Contains(s.Log(), "line 6") })
	if got := totals(); got != [2]uint32{3, 3} {
		t.Errorf("after a faulty file the totals are %v", got)
	}
	// What the file no longer says is withdrawn, and what a command added stays.
	s.Check(os.WriteFile(path, []byte(base+"[[domain]]\nname = 'a.gov'\nblocked_pages = ['/0']"), 0o600))
	testenv.Eventually(t, "the new file applies", func() bool { return totals() == [2]uint32{0, 2} })
}
