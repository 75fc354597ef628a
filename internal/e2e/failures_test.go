package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/testenv"
)

// digest returns a file's SHA-256, or that of nothing if it cannot be read.
func digest(path string) string {
	data, _ := os.ReadFile(path)
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

func (s *Server) awaitReady() {
	s.t.Helper()
	testenv.Eventually(s.t, "the distributor is ready", func() bool { code, _ := s.Get("/readyz"); return code == http.StatusOK })
}

// change waits until the catalog takes a change.
func (s *Server) change(name string) {
	s.t.Helper()
	testenv.Eventually(s.t, "a change is taken", func() bool { return s.Run("weight", "set", agency, name+".example", "2").Code == 0 })
}

func TestWithTwoCopiesAnyOneMemberMayFail(t *testing.T) {
	t.Parallel()
	f := newFleet(t, layout{distributors: 2, droplets: 3, replicas: 2, nats: 3, front: []string{"--restore-after", "1s"}})
	visitors := f.oracle.visit(wholeAnswers, f.fronts...)
	for i, node := range f.nats[:scale(1, 3)] {
		node.Kill()
		f.change(fmt.Sprint("without-nats-", i))
		visitors.await()
		node.Launch()
		f.change(fmt.Sprint("with-nats-", i))
	}
	for round := range scale(2, 6) {
		name := fmt.Sprint("d", round%3)
		droplet := f.droplets[indexOf(name)]
		if round%2 == 0 {
			droplet.Kill()
		} else {
			droplet.Freeze()
		}
		visitors.await()
		// The controller goes too, whichever it is, so that the other must take over.
		if round == 0 || *long {
			for _, front := range f.fronts {
				if _, metrics := front.Get("/metrics"); strings.Contains(metrics, "\nmuster_controller 1") {
					front.Kill()
					f.Server = f.fronts[1-slices.Index(f.fronts, front)]
					break
				}
			}
		}
		f.awaitCopies(2, name)
		if round%2 == 0 {
			droplet.Start()
		} else {
			droplet.Thaw()
		}
		for _, front := range f.fronts {
			if !front.Running() {
				front.Start()
			}
		}
		visitors.awaitFronts()
		f.AwaitDroplets(3)
		f.Must("rebalance")
	}
	f.awaitTidy()
	visitors.stop()

	for _, member := range slices.Concat(f.fronts, f.droplets) {
		for _, name := range []string{"nats.token", "gossip.key"} {
			secret, err := os.ReadFile(filepath.Join(f.shared[1], name))
			f.Check(err)
			if said := member.Log() + member.Output(); strings.Contains(said, strings.TrimSpace(string(secret))) || strings.Contains(said, f.Token) {
				t.Errorf("%s has logged a secret", member)
			}
		}
	}
}

func TestWithOneCopyTheMissingDomainsAreNamed(t *testing.T) {
	t.Parallel()
	f := newFleet(t, layout{distributors: 1, droplets: 3, replicas: 1})
	visitors, before := f.oracle.visit(honestAnswers, f.Server), f.Must("shard", "list", "--json")
	var lost []string
	for _, shard := range f.holdings()["d1"] {
		lost = append(lost, shard.Domain)
	}
	f.droplets[1].Kill()
	visitors.await()
	if got := missingFrom(f.Search(agency, "permit")); !slices.Equal(got, lost) {
		t.Errorf("the answer lacks %v, want %v", got, lost)
	}
	f.Run("search", "--strict", agency, "permit").Fails(t, 1, lost[0])
	f.Run("droplet", "remove", "d1").Fails(t, 1, "last copy")

	// A reboot moves nothing.
	f.droplets[1].Start()
	testenv.Eventually(t, "the answer is whole", func() bool { return f.Search(agency, "water").GetCoverage().GetComplete() })
	if after := f.Must("shard", "list", "--json"); after != before {
		t.Errorf("the shards were %s and are %s", before, after)
	}
	visitors.stop()
}

func TestSearchGoesOnWithoutNATS(t *testing.T) {
	t.Parallel()
	f := newFleet(t, layout{distributors: 2, droplets: 3, replicas: 1, nats: 1})
	visitors := f.oracle.visit(wholeAnswers, f.fronts...)
	f.awaitTidy()
	f.nats[0].Kill()
	f.Run("weight", "set", agency, "a.example", "2").Fails(t, 1, "NATS")
	visitors.stop()

	members := slices.Concat(f.fronts, f.droplets)
	for _, member := range members {
		member.Kill()
	}
	for _, member := range members {
		member.Start()
	}
	for _, front := range f.fronts {
		front.awaitReady()
	}
	visitors = f.oracle.visit(wholeAnswers, f.fronts...)
	visitors.await()
	f.nats[0].Launch()
	f.change("back")
	visitors.stop()
}

func TestUpGrowsIntoAFleetAndALostCatalogIsRecovered(t *testing.T) {
	t.Parallel()
	up := Start(t, "up", "--config", PatientConfig(t), "--gossip", Address(t))
	f := &fleet{Server: up}
	f.addDroplet().Launch()
	f.addDroplet().Launch()
	f.AwaitDroplets(3)
	f.Import(agency, slices.Concat(domainPages(0, 0), domainPages(1, 0), domainPages(2, 0))...)
	f.Must("rebalance")
	f.Must("synonym", "add", agency, "licence", "license")
	shards, export := f.Must("shard", "list", "--json"), filepath.Join(t.TempDir(), "catalog.json")
	f.Must("catalog", "export", export)
	want := f.Must("search", agency, "licence")
	testenv.Eventually(t, "the droplets have the latest backup", func() bool { return f.backedUp("licence") })

	for _, recovery := range [][]string{{"catalog", "rebuild"}, {"catalog", "import", export}} {
		up.Kill()
		f.Check(os.RemoveAll(filepath.Join(up.Dir, "nats")))
		up.Start()
		f.AwaitDroplets(3)
		f.Run("search", agency, "licence").Fails(t, 1, agency)
		f.Must(recovery...)
		if got, now := f.Must("search", agency, "licence"), f.Must("shard", "list", "--json"); got != want || now != shards {
			t.Errorf("after %v, the shards are %s and the answer is %s\nwant %s and %s", recovery, now, got, shards, want)
		}
	}
}

// This follows docs/operations.md, with a second loopback address for the machine's own.
func TestUpOpensToOtherMachinesAndMovesToStockNATS(t *testing.T) {
	t.Parallel()
	up := Start(t, "up", "--config", PatientConfig(t))
	up.Import(agency, domainPages(0, 0)...)
	want, export := up.Must("search", agency, "permit"), filepath.Join(t.TempDir(), "catalog.json")
	up.Must("catalog", "export", export)
	up.Stop()

	credentials := newCredentials(t)
	_, url := StartNATS(t, 1, credentials)
	up.Command.Args = append(up.Command.Args, "--credentials", credentials, "--nats", url, "--gossip", strings.Replace(Address(t), ".1:", ".2:", 1))
	up.Start()
	up.AwaitDroplets(1)
	up.Must("catalog", "import", export)
	other := Start(t, "distributor", "--config", PatientConfig(t), "--credentials", credentials, "--nats", url, "--join", up.Gossip)
	other.awaitReady()
	if got, at := other.Must("search", agency, "permit"), other.Status().GetDroplets()[0].GetDroplet().GetAddress(); got != want || !strings.HasPrefix(at, "127.0.0.2:") {
		t.Errorf("the droplet is at %s, and the answer is %s\nwant %s", at, got, want)
	}
}

// backedUp reports whether the first droplet's copy of the catalog has a word.
func (f *fleet) backedUp(word string) bool {
	paths, err := filepath.Glob(filepath.Join(f.droplets[0].Dir, "droplet", "*", "catalog-*"))
	f.Check(err)
	return slices.ContainsFunc(paths, func(path string) bool {
		var backup clusterpb.PutBackupRequest
		data, _ := os.ReadFile(path) // Anything but a whole backup lacks the word.
		_ = proto.Unmarshal(data, &backup)
		export, _ := zstd.DecodeTo(nil, backup.GetExport())
		return strings.Contains(string(export), word)
	})
}
