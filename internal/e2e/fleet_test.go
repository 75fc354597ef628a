package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster-search/muster/internal/testenv"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	agency       = "state"
	fleetDomains = 6
)

var vocabulary = strings.Fields("permit license fishing hunting parks tax refund school bridge water election grant")

// A layout describes a fleet.
type layout struct {
	distributors, droplets, replicas int
	// nats is how many stock servers there are, and gives the fleet credentials. With none, the first distributor embeds one.
	nats int
	// proxied puts a proxy in front of each droplet.
	proxied bool
	// front has more flags for the distributors.
	front []string
}

// A fleet has one agency, spread over all its droplets. They are named d0, d1 and so on.
type fleet struct {
	// Server is the distributor that commands go to.
	*Server
	fronts, droplets, nats []*Server
	proxies                []*Proxy
	oracle                 *oracle
	// shared has the flags that every member needs.
	shared []string
}

func newFleet(t *testing.T, l layout) *fleet {
	f := &fleet{}
	front := append([]string{"--config", PatientConfig(t), "--replicas", fmt.Sprint(l.replicas), "--retain", "5s"}, l.front...)
	if l.nats > 0 {
		f.shared = []string{"--credentials", newCredentials(t)}
		var url string
		f.nats, url = StartNATS(t, l.nats, f.shared[1])
		front = append(front, "--nats", url)
	}
	f.Server = Start(t, "distributor", slices.Concat(front, f.shared, []string{"--gossip", Address(t)})...)
	f.fronts = []*Server{f.Server}
	for range l.distributors - 1 {
		f.fronts = append(f.fronts, Start(t, "distributor", slices.Concat(front, f.shared, []string{"--nats", f.NATS, "--join", f.Gossip, "--gossip", Address(t)})...))
	}
	for range l.droplets {
		listen := []string{"--listen", Address(t), "--gossip", Address(t)}
		if l.proxied {
			proxy := NewProxy(t, listen[1])
			f.proxies, listen = append(f.proxies, proxy), append(listen, "--advertise", proxy.Address)
		}
		f.addDroplet(listen...).Launch()
	}
	f.fill()
	return f
}

func newCredentials(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "credentials")
	Run(t, "credentials", dir).OK(t)
	return dir
}

// addDroplet prepares another droplet.
func (f *fleet) addDroplet(flags ...string) *Server {
	droplet := New(f.t, "shardd", slices.Concat([]string{"--name", fmt.Sprint("d", len(f.droplets)), "--join", f.Gossip}, f.shared, flags)...)
	f.droplets = append(f.droplets, droplet)
	return droplet
}

// fill imports the agency once the droplets are up, and spreads it.
func (f *fleet) fill() {
	f.AwaitDroplets(len(f.droplets))
	var pages []*musterv1.Page
	for i := range fleetDomains {
		pages = append(pages, domainPages(i, 0)...)
	}
	f.Import(agency, pages...)
	f.oracle = newOracle(f.Server)
	f.Must("rebalance")
	for _, droplet := range f.droplets {
		droplet.Await()
	}
	if holders := f.holdings(); len(holders) < 3 {
		f.t.Fatalf("the agency is only on %v", holders)
	}
}

func domainName(i int) string { return fmt.Sprintf("site%d.gov", i) }

// domainPages makes a domain. Even and odd generations give different answers, and each has a shard of its own.
func domainPages(domain, generation int) []*musterv1.Page {
	random := rand.New(rand.NewPCG(uint64(domain), uint64(generation%2)))
	words := func(n int) (text string) {
		for range n {
			text += vocabulary[min(random.IntN(len(vocabulary)), random.IntN(len(vocabulary)))] + " "
		}
		return text
	}
	pages := []*musterv1.Page{{Url: "https://" + domainName(domain) + "/stamp", Title: "Stamp", Body: fmt.Sprint(generation), Language: "en"}}
	for i := range 40 {
		pages = append(pages, &musterv1.Page{Url: fmt.Sprintf("https://%s/%d", domainName(domain), i), Title: words(2), Body: words(3 + random.IntN(30)), Language: "en"})
	}
	return pages
}

// holdings returns the shards that the catalog has on each droplet.
func (f *fleet) holdings() map[string][]ListedShard {
	holdings := map[string][]ListedShard{}
	for _, shard := range f.Shards() {
		for _, droplet := range shard.Droplets {
			holdings[droplet] = append(holdings[droplet], shard)
		}
	}
	return holdings
}

// shardOf returns a domain's only shard.
func (f *fleet) shardOf(domain string) ListedShard {
	return JSON[[]ListedShard](f.Server, "shard", "list", domain)[0]
}

// spare returns a droplet that has no copy of the shard.
func (f *fleet) spare(shard ListedShard, random *rand.Rand) string {
	for {
		if name := fmt.Sprint("d", random.IntN(len(f.droplets))); !slices.Contains(shard.Droplets, name) {
			return name
		}
	}
}

func indexOf(droplet string) int { return int(droplet[1] - '0') }

func (f *fleet) path(droplet, shard string) string {
	return filepath.Join(f.droplets[indexOf(droplet)].Dir, "droplet", "shards", shard+".db.zst")
}

// awaitTidy waits until the droplets have just the files that the catalog says.
func (f *fleet) awaitTidy() {
	f.t.Helper()
	testenv.Eventually(f.t, "the droplets have just the catalog's files", func() bool {
		var want, got []string
		for droplet, shards := range f.holdings() {
			for _, shard := range shards {
				want = append(want, f.path(droplet, shard.ID))
			}
		}
		for i := range f.droplets {
			found, err := filepath.Glob(f.path(fmt.Sprint("d", i), "*"))
			f.Check(err)
			got = append(got, found...)
		}
		slices.Sort(want)
		slices.Sort(got)
		return slices.Equal(got, want)
	})
}

// awaitCopies waits until each shard has so many copies, none of them on the given droplet.
func (f *fleet) awaitCopies(n int, without string) {
	f.t.Helper()
	testenv.Eventually(f.t, "the copies are restored", func() bool {
		return !slices.ContainsFunc(f.Shards(), func(s ListedShard) bool { return len(s.Droplets) != n || slices.Contains(s.Droplets, without) })
	})
}

// spoil rewrites a stored file.
func (f *fleet) spoil(path string, change func([]byte) []byte) {
	data, err := os.ReadFile(path)
	f.Check(err)
	f.Check(os.Chmod(path, 0o600))
	f.Check(os.WriteFile(path, change(data), 0o600))
}
