package placement

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/dustin/go-humanize"
)

// Move plans the move of a domain's copies from one droplet to another, or says why it cannot be done.
func Move(s State, domain, from, to string) ([]Change, error) {
	p := newPlanner(s)
	for _, name := range []string{from, to} {
		if p.named[name] == nil {
			return nil, fmt.Errorf("there is no droplet %.100q: `muster droplet list` shows those that exist", name)
		}
	}
	var files []*File
	var bytes uint64
	for i := range p.files {
		f := &p.files[i]
		switch {
		case f.Domain != domain || !slices.Contains(f.Holders, from):
			continue
		case slices.Contains(f.Holders, to):
			return nil, fmt.Errorf("%s already has a copy of %s", to, domain)
		case !p.readable(f):
			return nil, fmt.Errorf("%s has no sound copy on a droplet that is up", domain)
		}
		files, bytes = append(files, f), bytes+f.Bytes
	}
	switch target := p.named[to]; {
	case files == nil:
		return nil, fmt.Errorf("%s holds nothing of %s: `muster shard list %[2]s` shows where it is", from, domain)
	case !target.Up:
		return nil, fmt.Errorf("%s is down", to)
	case target.Draining:
		return nil, fmt.Errorf("%s is draining: `muster droplet resume %[1]s` lets it take files again", to)
	case target.excess(bytes) > 0:
		return nil, fmt.Errorf("%s has no room: %s takes %s, which is %s too much", to, domain, humanize.Bytes(bytes), humanize.Bytes(target.excess(bytes)))
	}
	p.move(files, from, to)
	return p.changes()[0], nil
}

func (p *planner) move(files []*File, from, to string) {
	for _, f := range files {
		p.add(f, to)
		p.drop(f, from)
	}
}

// tolerance is how far apart two droplets' fills may be, as a share of the fuller's, and be even enough.
const tolerance = 0.2

// Rebalance plans moves that even out the droplets that take files: by bytes, or by the share of their
// budgets where all have one. It moves whole agencies where that helps, then domains, and only then single files.
func Rebalance(s State) [][]Change {
	p := newPlanner(s)
	var takers []*Droplet
	for i := range p.droplets {
		if p.droplets[i].takes() {
			takers = append(takers, &p.droplets[i])
		}
	}
	capacity := func(d *Droplet) float64 { return float64(d.Budget) }
	if slices.ContainsFunc(takers, func(d *Droplet) bool { return d.Budget == 0 }) {
		capacity = func(*Droplet) float64 { return 1 }
	}
	fill := func(d *Droplet) float64 { return float64(d.Load) / capacity(d) }
	// Each step lowers the sum of load times fill, so they come to an end.
	step := func() bool {
		slices.SortFunc(takers, func(a, b *Droplet) int { return cmp.Or(cmp.Compare(fill(a), fill(b)), cmp.Compare(a.Name, b.Name)) })
		for _, from := range slices.Backward(takers) {
			for _, to := range takers {
				gap := fill(from) - fill(to)
				if gap > tolerance*fill(from) && p.shift(from, to, gap/(1/capacity(from)+1/capacity(to))) {
					return true
				}
			}
		}
		return false
	}
	for step() {
	}
	return p.changes()
}

// shift moves about so many bytes from one droplet to another, and reports whether it moved any.
func (p *planner) shift(from, to *Droplet, ideal float64) (moved bool) {
	for _, unitOf := range []func(*File) string{
		func(f *File) string { return f.Agency }, func(f *File) string { return f.Domain }, func(f *File) string { return f.ID },
	} {
		units, sizes := map[string][]*File{}, map[string]uint64{}
		for i := range p.files {
			if f := &p.files[i]; slices.Contains(f.Holders, from.Name) && !slices.Contains(f.Holders, to.Name) && p.readable(f) {
				units[unitOf(f)], sizes[unitOf(f)] = append(units[unitOf(f)], f), sizes[unitOf(f)]+f.Bytes
			}
		}
		off := func(unit string) float64 { return math.Abs(float64(sizes[unit]) - ideal) }
		for _, unit := range slices.SortedFunc(maps.Keys(units), func(a, b string) int { return cmp.Or(cmp.Compare(off(a), off(b)), cmp.Compare(a, b)) }) {
			// A move of nearly twice the ideal would only make the two change places.
			if size := sizes[unit]; size > 0 && float64(size) <= 1.5*ideal && to.excess(size) == 0 {
				p.move(units[unit], from.Name, to.Name)
				ideal, moved = ideal-float64(size), true
			}
		}
		if moved {
			return true
		}
	}
	return false
}
