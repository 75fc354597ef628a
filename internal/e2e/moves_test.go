package e2e

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/muster-search/muster/internal/testenv"
)

type listedDroplet struct{ Name, State string }

func TestVisitorsNoticeNoMoveDrainOrNewGeneration(t *testing.T) {
	t.Parallel()
	f := newFleet(t, layout{distributors: 2, droplets: 4, replicas: 1})
	f.Import(agency, domainPages(0, 1)...)
	f.oracle.learn()
	visitors := f.oracle.visit(wholeAnswers, f.fronts...)

	random, generation := rand.New(rand.NewPCG(4, 1)), 1
	for moves := 0; moves < scale(10, 100); {
		shard := f.shardOf(domainName(random.IntN(fleetDomains)))
		from, to := shard.Droplets[0], f.spare(shard, random)
		if holdings := f.holdings(); len(holdings) == 3 && len(holdings[from]) == 1 && holdings[to] != nil {
			continue // Queries are to span three droplets.
		}
		f.Must("shard", "move", shard.Domain, "--from", from, "--to", to)
		if now := f.shardOf(shard.Domain).Droplets; !slices.Equal(now, []string{to}) {
			t.Fatalf("after a move to %s, %s is on %v", to, shard.Domain, now)
		}
		if moves++; moves%5 == 0 {
			generation++
			f.fronts[1].Import(agency, domainPages(0, generation)...)
		}
	}

	busy := f.Shards()[0].Droplets[0]
	f.Must("droplet", "drain", busy)
	if listed := JSON[[]listedDroplet](f.Server, "droplet", "list"); f.holdings()[busy] != nil || !slices.Contains(listed, listedDroplet{busy, "drained"}) {
		t.Errorf("after draining %s, the droplets are %v", busy, listed)
	}
	shard := f.Shards()[0]
	f.Run("shard", "move", shard.Domain, "--from", shard.Droplets[0], "--to", busy).Fails(t, 1, "is draining")
	f.Run("droplet", "remove", busy).Fails(t, 1, "is running")
	f.Must("droplet", "resume", busy)
	if plan := f.Must("rebalance", "--dry-run"); !strings.Contains(plan, busy) || f.holdings()[busy] != nil {
		t.Errorf("a dry run says %s", plan)
	}
	f.Must("rebalance")
	if holdings := f.holdings(); len(holdings) != 4 {
		t.Errorf("after a rebalance, the droplets hold %v", holdings)
	}
	f.awaitTidy()
	visitors.stop()
}

// A step is a moment of a move or a publish, as one of its droplets sees it.
type step struct {
	side, method string
	phase        Phase
}

var (
	publishSteps = []step{
		{"target", "Stat", Before}, {"target", "Put", Before}, {"target", "Put", During}, {"target", "Put", After},
		{"target", "PutManifest", Before}, {"target", "PutManifest", After}, {"source", "Delete", Before}, {"source", "Delete", After},
	}
	moveSteps = append([]step{{"source", "Get", Before}, {"source", "Get", During}}, publishSteps...)
)

// There is one copy of each shard, so any loss shows. A publish's source is the droplet with the old generation.
func TestAKillAtAnyStepLosesNothing(t *testing.T) {
	t.Parallel()
	type trial struct {
		step
		operation, victim string
	}
	var trials []trial
	for _, s := range moveSteps {
		trials = append(trials, trial{s, "move", "source"}, trial{s, "move", "target"}, trial{s, "move", "controller"})
	}
	for _, s := range publishSteps {
		trials = append(trials, trial{s, "publish", "target"}, trial{s, "publish", "controller"})
	}
	random := rand.New(rand.NewPCG(4, 3))
	random.Shuffle(len(trials), func(i, j int) { trials[i], trials[j] = trials[j], trials[i] })

	f := newFleet(t, layout{distributors: 1, droplets: 3, replicas: 1, proxied: true, front: []string{"--retain", "1s"}})
	f.Import(agency, domainPages(0, 1)...)
	f.oracle.learn()
	visitors := f.oracle.visit(honestAnswers, f.Server)
	generation, domain := 1, domainName(0)
	for _, trial := range trials[:scale(5, len(trials))] {
		t.Log(trial)
		before := f.shardOf(domain)
		roles := map[string]string{"source": before.Droplets[0], "target": before.Droplets[0]}
		var command Command
		if trial.operation == "move" {
			roles["target"] = f.spare(before, random)
			command = f.Client("shard", "move", domain, "--from", roles["source"], "--to", roles["target"], "--rate", "50kB")
		} else {
			generation++
			command = f.ImportCommand(agency, domainPages(0, generation)...)
		}
		victim := f.Server
		if trial.victim != "controller" {
			victim = f.droplets[indexOf(roles[trial.victim])]
		}
		killed, kill := make(chan struct{}), sync.Once{}
		proxy := f.proxies[indexOf(roles[trial.side])]
		proxy.Meddle(func(method string, phase Phase, message []byte) {
			if method == trial.method && phase == trial.phase && (phase != During || len(message) > 1000) {
				kill.Do(func() { victim.Kill(); close(killed) })
			}
		})
		first := command.Run(t)
		testenv.Eventually(t, "the step is reached", func() bool { return closed(killed) })
		proxy.Meddle(nil)
		victim.Start()
		testenv.Eventually(t, "every domain is searchable", func() bool { return f.Run("search", "--strict", agency, "permit").Code == 0 })

		// It has finished or is undone, and then the same command finishes it.
		finished := func() bool {
			now := f.shardOf(domain)
			if trial.operation == "publish" { // One whose droplet dies may go to another.
				return now.ID != before.ID && len(now.Droplets) == 1
			}
			return now.ID == before.ID && slices.Equal(now.Droplets, []string{roles["target"]})
		}
		if now := f.shardOf(domain); !finished() {
			if first.Code == 0 || now.ID != before.ID || !slices.Equal(now.Droplets, before.Droplets) {
				t.Fatalf("%v became %v, and the command gave %v", before, now, first)
			}
			testenv.Eventually(t, "the command succeeds", func() bool { return command.Run(t).Code == 0 })
		}
		if !finished() {
			t.Fatalf("%v became %v", before, f.shardOf(domain))
		}
		f.awaitTidy()
		visitors.await()
	}
	visitors.stop()
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func TestDamageIsReportedAndNeverServed(t *testing.T) {
	t.Parallel()
	f := newFleet(t, layout{distributors: 1, droplets: 3, replicas: 2, proxied: true, front: []string{"--restore-after", "10m"}})
	visitors := f.oracle.visit(wholeAnswers, f.Server)
	f.awaitTidy()
	shard := f.shardOf(domainName(0))
	from, to := shard.Droplets[0], f.spare(shard, rand.New(rand.NewPCG(0, 0)))

	var flips atomic.Int64
	flip := func(times int64) {
		flips.Store(times)
		f.proxies[indexOf(to)].Meddle(func(method string, _ Phase, message []byte) {
			if method == "Put" && len(message) > 1000 && flips.Add(-1) >= 0 {
				message[500] ^= 1
			}
		})
	}
	flip(1000)
	f.Run("shard", "move", shard.Domain, "--from", from, "--to", to).Fails(t, 1, "SHA-256")
	if now := f.shardOf(shard.Domain); !slices.Equal(now.Droplets, shard.Droplets) {
		t.Errorf("a move that failed left %v", now)
	}
	flip(1)
	f.Must("shard", "move", shard.Domain, "--from", from, "--to", to)

	for _, change := range []func([]byte) []byte{
		func(data []byte) []byte { data[len(data)/2] ^= 1; return data },
		func(data []byte) []byte { return data[:len(data)/2] },
	} {
		droplet := f.droplets[indexOf(to)]
		droplet.Kill()
		f.spoil(f.path(to, shard.ID), change)
		reports := strings.Count(droplet.Log(), "damaged")
		droplet.Start()
		testenv.Eventually(t, "the damage is reported and mended", func() bool {
			return strings.Count(droplet.Log(), "damaged") > reports && digest(f.path(to, shard.ID)) == shard.ID
		})
	}
	visitors.stop()
}
