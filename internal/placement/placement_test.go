package placement_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/muster-search/muster/internal/placement"
)

func randomState(random *rand.Rand, healthy bool) (s placement.State) {
	for i := range 2 + random.IntN(5) {
		d := placement.Droplet{Name: fmt.Sprint("d", i), Up: healthy || random.IntN(4) > 0}
		if !healthy {
			d.Draining, d.Lost, d.Budget = random.IntN(5) == 0, !d.Up && random.IntN(2) == 0, uint64(random.IntN(3))*400
		}
		s.Droplets = append(s.Droplets, d)
	}
	for i := range random.IntN(40) {
		domain := random.IntN(10)
		f := placement.File{ID: fmt.Sprint(i), Domain: fmt.Sprint("site", domain), Agency: fmt.Sprint(domain / 4), Bytes: uint64(1 + random.IntN(100)), Want: 1 + random.IntN(2)}
		for _, holder := range random.Perm(len(s.Droplets))[:1+random.IntN(2)] {
			d := &s.Droplets[holder]
			if f.Holders, d.Load = append(f.Holders, d.Name), d.Load+f.Bytes; !healthy && random.IntN(10) == 0 {
				f.Bad = append(f.Bad, d.Name)
			}
		}
		s.Files = append(s.Files, f)
	}
	return s
}

func droplet(s placement.State, name string) *placement.Droplet { return &s.Droplets[name[1]-'0'] }

func soundCopies(s placement.State, f placement.File) int {
	return len(slices.DeleteFunc(slices.Clone(f.Holders), func(name string) bool { return !droplet(s, name).Up || slices.Contains(f.Bad, name) }))
}

// apply carries a plan out, and checks what every plan must keep to.
func apply(t *testing.T, before placement.State, plan [][]placement.Change) placement.State {
	t.Helper()
	s := placement.State{Droplets: slices.Clone(before.Droplets), Files: slices.Clone(before.Files)}
	for _, c := range slices.Concat(plan...) {
		f := &s.Files[slices.IndexFunc(s.Files, func(f placement.File) bool { return f.ID == c.ID })]
		for _, name := range c.Send {
			if d := droplet(s, name); !d.Up || d.Draining {
				t.Fatalf("%+v sends to %+v", c, d)
			} else if !slices.Contains(f.Holders, name) {
				d.Load += f.Bytes
			}
		}
		for _, name := range c.Drop {
			droplet(s, name).Load -= f.Bytes
		}
		f.Holders, f.Bad = c.After(), slices.DeleteFunc(slices.Clone(f.Bad), func(name string) bool { return slices.Contains(slices.Concat(c.Send, c.Drop), name) })
		if had := soundCopies(s, c.File); had == 0 || soundCopies(s, *f) < min(had, f.Want) {
			t.Fatalf("%+v leaves %+v", c, f)
		}
	}
	for i, d := range s.Droplets {
		if d.Budget > 0 && d.Load > max(d.Budget, before.Droplets[i].Load) {
			t.Fatalf("a plan overfills %+v", d)
		}
	}
	return s
}

func TestRepairKeepsCopiesAndComesToRest(t *testing.T) {
	for seed := range uint64(2000) {
		s := randomState(rand.New(rand.NewPCG(seed, 0)), false)
		plan, stuck := placement.Repair(s)
		for round := 0; len(plan) > 0; round++ {
			if round > 5 {
				t.Fatalf("seed %d: still planning %+v", seed, plan)
			}
			s = apply(t, s, plan)
			plan, stuck = placement.Repair(s)
		}
		for _, f := range s.Files {
			draining := slices.DeleteFunc(slices.Clone(f.Holders), func(name string) bool { return !droplet(s, name).Draining })
			for _, name := range draining {
				if stuck[name] == nil {
					t.Fatalf("seed %d: %+v stays on %s, which is draining, with no reason given", seed, f, name)
				}
			}
			canTake := func(d placement.Droplet) bool {
				return d.Up && !d.Draining && !slices.Contains(f.Holders, d.Name) && (d.Budget == 0 || d.Load+f.Bytes <= d.Budget)
			}
			staying := slices.DeleteFunc(slices.Clone(f.Holders), func(name string) bool { return droplet(s, name).Lost || droplet(s, name).Draining })
			if soundCopies(s, f) > 0 && len(staying) < f.Want && slices.ContainsFunc(s.Droplets, canTake) {
				t.Fatalf("seed %d: %+v is left short of copies", seed, f)
			}
		}
	}
}

func TestRebalanceEvensOutAndComesToRest(t *testing.T) {
	for seed := range uint64(1000) {
		healthy := seed%2 == 0
		s := randomState(rand.New(rand.NewPCG(seed, 1)), healthy)
		s = apply(t, s, placement.Rebalance(s))
		if again := placement.Rebalance(s); len(again) > 0 {
			t.Fatalf("seed %d: a second rebalance plans %+v", seed, again)
		}
		var loads []uint64
		for _, d := range s.Droplets {
			loads = append(loads, d.Load)
		}
		// No file is over 100 bytes, and none is moved that would overshoot.
		if most := slices.Max(loads); healthy && most-slices.Min(loads) > max(most/5, 134) {
			t.Fatalf("seed %d: the loads are %v", seed, loads)
		}
	}
}

func TestAMoveThatCannotBeDoneSaysWhy(t *testing.T) {
	s := placement.State{
		Droplets: []placement.Droplet{{Name: "a", Up: true}, {Name: "b", Up: true}, {Name: "down"}, {Name: "full", Up: true, Budget: 5}, {Name: "leaving", Up: true, Draining: true}},
		Files:    []placement.File{{ID: "1", Domain: "x.gov", Bytes: 10, Holders: []string{"a", "b"}}, {ID: "2", Domain: "y.gov", Holders: []string{"down"}}},
	}
	for move, want := range map[string]string{
		"x.gov a z": `no droplet "z"`, "x.gov a b": "already has", "x.gov a down": "is down", "x.gov a full": "has no room",
		"x.gov a leaving": "is draining", "y.gov a b": "holds nothing", "y.gov down a": "no sound copy",
	} {
		words := strings.Fields(move)
		if _, err := placement.Move(s, words[0], words[1], words[2]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", move, err, want)
		}
	}
}

func TestAnAgencyStaysTogetherWhileItFits(t *testing.T) {
	droplets := []placement.Droplet{{Name: "empty", Up: true, Budget: 100}, {Name: "home", Up: true, Budget: 100, Load: 50}}
	near := placement.Affinity{Agency: map[string]uint64{"home": 50}}
	if small, large := placement.Candidates(droplets, 10, near), placement.Candidates(droplets, 40, near); small[0] != "home" || large[0] != "empty" {
		t.Errorf("a small file goes to %v and a large one to %v", small, large)
	}
}
