package publish_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster-search/muster/internal/publish"
	"github.com/muster-search/muster/internal/testenv"
	"github.com/muster-search/muster/internal/testenv/catalogtest"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
	"github.com/muster-search/muster/shardd"
)

func TestALargeRewriteIsCommittedInInstalments(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	env := catalogtest.New(t)
	droplet, err := shardd.Start(t.Context(), shardd.Config{Name: "d", Dir: t.TempDir(), Logger: testenv.Logger(t)})
	check(err)
	defer droplet.Close()
	env.AddDroplet("d", droplet.Address())
	p := publish.New(publish.Config{Catalog: env.Catalog, Dialer: env.Dialer, ScratchDir: t.TempDir(), ShardSize: 1000, Logger: testenv.Logger(t)})
	file := func(text string) string {
		path := filepath.Join(t.TempDir(), "guestbook")
		check(os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	published := func() (bodies map[string]string, guestbook string) {
		domain, _ := env.Catalog.Snapshot().Domain("a.gov")
		bodies = map[string]string{}
		for _, shard := range domain.GetGeneration().GetShards() {
			for page, err := range p.Pages(t.Context(), shard) {
				if check(err); bodies[page.GetUrl()] != "" {
					t.Errorf("%s is in two shards", page.GetUrl())
				}
				bodies[page.GetUrl()] = page.GetBody()
			}
		}
		path := filepath.Join(t.TempDir(), "fetched")
		check(p.FetchGuestbook(t.Context(), domain.GetGeneration(), path))
		text, err := os.ReadFile(path)
		check(err)
		return bodies, string(text)
	}
	want := map[string]string{}
	edit := func(edition string, changes func(int) bool) *publish.Batch {
		batch, err := p.NewBatch()
		check(err)
		t.Cleanup(func() { batch.Close() })
		for i := range 48 {
			if url := fmt.Sprintf("https://a.gov/%02d", i); changes(i) {
				want[url] = strings.Repeat(edition+" ", 60)
				check(batch.Put(&musterv1.Page{Url: url, Body: want[url]}))
			}
		}
		return batch
	}
	_, err = p.Publish(t.Context(), edit("old", func(i int) bool { return i < 47 }), publish.Options{Domain: "a.gov", Guestbook: file("first")})
	check(err)

	// Every shard changes, one wholly, and a page is added. Each try is cut off after one commit.
	batch, cutOff, instalments := edit("new", func(i int) bool { return i%4 == 3 || i < 4 }), errors.New("cut off"), 0
	for ; ; instalments++ {
		commits := 0
		_, err := p.Publish(t.Context(), batch, publish.Options{
			Domain: "a.gov", Guestbook: file("last"), Interim: func() (string, error) { return file("interim"), nil },
			Commit: func(*musterv1.Domain) error {
				if commits++; commits > 1 {
					return cutOff
				}
				return nil
			},
		})
		bodies, guestbook := published()
		if err == nil {
			if !maps.Equal(bodies, want) || guestbook != "last" || instalments < 2 {
				t.Errorf("after %d instalments, the guestbook is %q and the pages %v", instalments, guestbook, bodies)
			}
			return
		}
		if delete(bodies, "https://a.gov/47"); !errors.Is(err, cutOff) || len(bodies) != 47 || guestbook != "interim" || instalments > 12 {
			t.Fatalf("instalment %d has %d old pages and the guestbook %q: %v", instalments, len(bodies), guestbook, err)
		}
	}
}
