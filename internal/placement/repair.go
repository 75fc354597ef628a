package placement

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
)

// Repair plans the changes that give each file its number of sound copies, on droplets that are neither
// lost nor draining. The inner slices are by domain. It also says why any draining droplet cannot be emptied.
func Repair(s State) (changes [][]Change, stuck map[string]error) {
	p := newPlanner(s)
	stuck = map[string]error{}
	for i := range p.files {
		p.repair(&p.files[i], stuck)
	}
	return p.changes(), stuck
}

func (p *planner) repair(f *File, stuck map[string]error) {
	// A droplet that has just gone down counts as staying, so that a reboot moves nothing.
	var staying, leaving []string
	for _, name := range f.Holders {
		if d := p.named[name]; d.Lost || d.Draining {
			leaving = append(leaving, name)
		} else {
			staying = append(staying, name)
		}
	}
	why := "it has no sound copy on a droplet that is up"
	if p.readable(f) {
		for _, name := range staying {
			if slices.Contains(f.Bad, name) && p.named[name].Up {
				p.add(f, name)
			}
		}
		for len(staying) < f.Want {
			target := p.target(f)
			if target == "" {
				break
			}
			p.add(f, target)
			staying = append(staying, target)
		}
		leaving = p.trim(f, staying, leaving)
		why = fmt.Sprintf("no other droplet that is up lacks it and has room for its %s; add a droplet, or lower the replicas from %d", humanize.Bytes(f.Bytes), f.Want)
	}
	for _, name := range leaving {
		if p.named[name].Draining && stuck[name] == nil {
			stuck[name] = fmt.Errorf("a file of %s cannot leave: %s", f.Domain, why)
		}
	}
}

// target returns the best droplet for another copy, if there is one.
func (p *planner) target(f *File) string {
	for _, name := range Candidates(p.droplets, f.Bytes, Affinity{p.domains[f.Domain], p.agencies[f.Agency]}) {
		if !slices.Contains(f.Holders, name) && p.named[name].excess(f.Bytes) == 0 {
			return name
		}
	}
	return ""
}

// trim drops the copies that are not needed, and returns those that should leave and cannot. Only copies
// on droplets that are up can stand in for one that is dropped.
func (p *planner) trim(f *File, staying, leaving []string) []string {
	up := slices.DeleteFunc(slices.Clone(staying), func(name string) bool { return !p.named[name].Up })
	if len(up) == 0 {
		return leaving
	}
	// A lost copy is worth less than one that can be read.
	slices.SortStableFunc(leaving, func(a, b string) int { return cmp.Compare(p.worth(f, a), p.worth(f, b)) })
	for ; len(leaving) > 0 && len(f.Holders) > f.Want; leaving = leaving[1:] {
		p.drop(f, leaving[0])
	}
	slices.SortFunc(up, func(a, b string) int {
		return cmp.Or(cmp.Compare(p.agencies[f.Agency][a], p.agencies[f.Agency][b]), cmp.Compare(a, b))
	})
	for ; len(up) > f.Want; up = up[1:] {
		p.drop(f, up[0])
	}
	return leaving
}

func (p *planner) worth(f *File, droplet string) int {
	if p.named[droplet].Up && !slices.Contains(f.Bad, droplet) {
		return 1
	}
	return 0
}
