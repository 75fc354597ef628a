package catalog_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/testenv"
	"github.com/muster-search/muster/internal/testenv/catalogtest"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func addDomains(t testing.TB, c *catalog.Catalog, names ...string) {
	t.Helper()
	for _, name := range names {
		must(t, c.PutDomain(t.Context(), name, func(*musterv1.Domain) error { return nil }))
	}
}

func setAgency(ctx context.Context, c *catalog.Catalog, id string, aliases []string, scopes ...string) error {
	return c.PutAgency(ctx, id, func(agency *musterv1.Agency) error {
		agency.Aliases, agency.Scopes = aliases, nil
		for _, scope := range scopes {
			agency.Scopes = append(agency.Scopes, &musterv1.Scope{Domain: scope})
		}
		return nil
	})
}

func resolved(s *catalog.Snapshot, name string) string {
	r, ok := s.Resolve(name)
	if !ok {
		return "unknown"
	}
	parts := []string{r.Agency.GetId() + ":"}
	for _, d := range r.Domains {
		parts = append(parts, d.Domain.GetName()+strings.Join(d.Folders, "+"))
	}
	return strings.Join(parts, " ")
}

func TestResolve(t *testing.T) {
	c := catalogtest.New(t).Catalog
	addDomains(t, c, "nih.gov", "www.nih.gov", "a.b.nih.gov:8443", "notnih.gov", "nih.gov.uk", "www.cancer.gov", "[::1]:81", "xn--espaa-rta.gov")
	must(t, setAgency(t.Context(), c, "NIH", []string{"Health"}, "*.nih.gov", "www.nih.gov/news", "WWW.Cancer.gov/a/b/", "www.cancer.gov/a", "www.cancer.gov/a-z", "absent.gov"))
	must(t, setAgency(t.Context(), c, "www.cancer.gov", nil, "https://www.cancer.gov/", "www.nih.gov/año"))

	const nih = "nih: a.b.nih.gov:8443 nih.gov www.cancer.gov/a-z/+/a/ www.nih.gov"
	for name, want := range map[string]string{
		"nih":            nih,
		"HEALTH\t":       nih,
		"www.cancer.gov": "www.cancer.gov: www.cancer.gov www.nih.gov/a%C3%B1o/",
		"WWW.NIH.GOV":    "www.nih.gov: www.nih.gov",
		"[::1]:81":       "[::1]:81: [::1]:81",
		"españa.gov":     "xn--espaa-rta.gov: xn--espaa-rta.gov",
		"absent.gov":     "unknown",
		"heal":           "unknown",
		"*.nih.gov":      "unknown",
		"":               "unknown",
	} {
		if got := resolved(c.Snapshot(), name); got != want {
			t.Errorf("Resolve(%q) = %q, want %q", name, got, want)
		}
	}
	for domain, want := range map[string]int{"www.nih.gov": 2, "a.b.nih.gov:8443": 1, "nih.gov": 1, "notnih.gov": 0} {
		if got := c.Snapshot().AgenciesOf(domain); len(got) != want {
			t.Errorf("%s is in %d agencies, want %d", domain, len(got), want)
		}
	}

	before := c.Snapshot()
	must(t, c.Include(t.Context(), "health", "new.nih.gov", "www.cancer.gov", "notnih.gov"))
	must(t, c.RemoveDomain(t.Context(), "www.cancer.gov"))
	if got, want := resolved(c.Snapshot(), "nih"), "nih: a.b.nih.gov:8443 nih.gov notnih.gov www.nih.gov"; got != want {
		t.Errorf("after the changes: %q, want %q", got, want)
	}
	must(t, c.RemoveAgency(t.Context(), "health"))
	if got := resolved(c.Snapshot(), "health"); got != "unknown" {
		t.Errorf("a removed agency's alias gives %q", got)
	}
	if got := resolved(before, "nih"); got != nih {
		t.Errorf("an old snapshot changed to %q", got)
	}
}

func TestBadChangesStoreNothing(t *testing.T) {
	c, ctx := catalogtest.New(t).Catalog, t.Context()
	must(t, setAgency(ctx, c, "nih", []string{"health"}))
	before := c.Snapshot()
	keep := func(*musterv1.Domain) error { return nil }
	for name, test := range map[string]struct {
		err  error
		want codes.Code
	}{
		"blank id":        {setAgency(ctx, c, " ", nil), codes.InvalidArgument},
		"id with a space": {setAgency(ctx, c, "n h", nil), codes.InvalidArgument},
		"alias taken":     {setAgency(ctx, c, "cdc", []string{"HEALTH"}), codes.InvalidArgument},
		"alias is an id":  {setAgency(ctx, c, "cdc", []string{"nih"}), codes.InvalidArgument},
		"inner wildcard":  {setAgency(ctx, c, "cdc", nil, "www.*.gov"), codes.InvalidArgument},
		"no host":         {setAgency(ctx, c, "cdc", nil, "/news/"), codes.InvalidArgument},
		"other scheme":    {setAgency(ctx, c, "cdc", nil, "ftp://cdc.gov"), codes.InvalidArgument},
		"upper case":      {c.PutDomain(ctx, "CDC.gov", keep), codes.InvalidArgument},
		"update absent":   {c.UpdateDomain(ctx, "cdc.gov", keep), codes.NotFound},
		"remove absent":   {c.RemoveAgency(ctx, "cdc"), codes.NotFound},
		"no change":       {setAgency(ctx, c, "nih", []string{"Health", "health"}), codes.OK},
	} {
		if status.Code(test.err) != test.want {
			t.Errorf("%s: got %v, want %v", name, test.err, test.want)
		}
	}
	must(t, c.Sync(ctx))
	if c.Snapshot() != before {
		t.Error("the catalog changed")
	}
}

func TestWritersInTwoProcessesLoseNoUpdate(t *testing.T) {
	env := catalogtest.New(t)
	var wg sync.WaitGroup
	for _, c := range []*catalog.Catalog{env.Catalog, env.Catalog, env.Open(""), env.Open("")} {
		wg.Go(func() {
			for range 10 {
				var wrote uint32
				err := c.PutDomain(t.Context(), "nih.gov", func(d *musterv1.Domain) error {
					wrote = d.GetCrawl().GetNumber() + 1
					d.Crawl = &musterv1.Crawl{Number: wrote}
					return nil
				})
				if d, _ := c.Snapshot().Domain("nih.gov"); err != nil || d.GetCrawl().GetNumber() < wrote {
					t.Errorf("wrote %d and then saw %d, error %v", wrote, d.GetCrawl().GetNumber(), err)
				}
			}
		})
	}
	wg.Wait()
	must(t, env.Catalog.Sync(t.Context()))
	if d, _ := env.Catalog.Snapshot().Domain("nih.gov"); d.GetCrawl().GetNumber() != 40 {
		t.Errorf("40 increments gave %d", d.GetCrawl().GetNumber())
	}
}

func TestOpensAndReadsWhileNATSIsDown(t *testing.T) {
	env, file := catalogtest.New(t), filepath.Join(t.TempDir(), "catalog")
	first := env.Open(file)
	addDomains(t, first, "a.gov", "b.gov")
	must(t, setAgency(t.Context(), first, "all", []string{"every"}, "*.gov"))
	first.Close()
	must(t, env.Catalog.RemoveDomain(t.Context(), "b.gov"))
	env.Server.Close()
	testenv.Eventually(t, "the connection drops", func() bool { return !env.Conn.IsConnected() })

	second := env.Open(file)
	if got := resolved(second.Snapshot(), "every"); got != "all: a.gov b.gov" || second.Online() {
		t.Errorf("from the file: %q, online %v", got, second.Online())
	}
	if err := second.RemoveDomain(t.Context(), "a.gov"); !errors.Is(err, catalog.ErrUnavailable) {
		t.Errorf("a change without NATS: %v", err)
	}

	env.StartNATS()
	testenv.Eventually(t, "the catalog is online", second.Online)
	addDomains(t, second, "c.gov")
	if got := resolved(second.Snapshot(), "every"); got != "all: a.gov c.gov" {
		t.Errorf("after catching up: %q", got)
	}
}

func TestSavedFileOfAnotherCatalogIsKeptAndADamagedOneIgnored(t *testing.T) {
	file := filepath.Join(t.TempDir(), "catalog")
	old := catalogtest.New(t).Open(file)
	addDomains(t, old, "old.gov")
	old.Close()

	env := catalogtest.New(t)
	fresh := env.Open(file)
	addDomains(t, fresh, "new.gov")
	fresh.Close()
	if _, ok := fresh.Snapshot().Domain("old.gov"); ok || fresh.Snapshot().Revision().Epoch <= old.Snapshot().Revision().Epoch {
		t.Error("the new catalog did not replace the old under a later epoch")
	}
	if kept, _ := filepath.Glob(file + ".*"); len(kept) != 1 {
		t.Errorf("kept aside: %v", kept)
	}

	must(t, os.Truncate(file, 20))
	if _, ok := env.Open(file).Snapshot().Domain("new.gov"); !ok {
		t.Error("a damaged file hid the catalog")
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	env := catalogtest.New(t)
	kv, err := env.JetStream.KeyValue(t.Context(), "muster-catalog")
	must(t, err)
	value, err := proto.Marshal(&clusterpb.CatalogInfo{Format: 2, Epoch: 1})
	must(t, err)
	_, err = kv.Put(t.Context(), "info", value)
	must(t, err)
	_, err = catalog.Open(t.Context(), catalog.Config{NATS: env.Conn, Logger: testenv.Logger(t)})
	if !strings.Contains(fmt.Sprint(err), "newer version") {
		t.Errorf("got %v", err)
	}
}
