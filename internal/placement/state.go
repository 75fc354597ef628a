package placement

import (
	"maps"
	"slices"
)

// File is a shard or a guestbook of a current generation.
type File struct {
	ID, Domain string
	// Agency names the files that are best kept together with it.
	Agency string
	Bytes  uint64
	// Want is how many copies it should have.
	Want int
	// Holders are the droplets that the catalog names for it. Bad are those of them that lack a sound copy.
	Holders, Bad []string
}

// State is where the files are.
type State struct {
	Droplets []Droplet
	Files    []File
}

// A Change gives a file other holders. No change leaves a file without a sound copy.
type Change struct {
	// File is as it was when the change was planned.
	File
	// Send has the droplets that need the file, and Drop those that are to hold it no longer.
	Send, Drop []string
}

// After returns the file's holders once the change is made.
func (c Change) After() []string {
	after := slices.DeleteFunc(slices.Concat(c.Holders, c.Send), func(name string) bool { return slices.Contains(c.Drop, name) })
	slices.Sort(after)
	return slices.Compact(after)
}

// planner is a state that changes as steps are planned.
type planner struct {
	droplets []Droplet
	named    map[string]*Droplet
	// before has the files as they are, and files as they will be.
	before, files []File
	// These have the bytes on each droplet.
	domains, agencies map[string]map[string]uint64
}

func newPlanner(s State) *planner {
	p := &planner{
		droplets: slices.Clone(s.Droplets), named: map[string]*Droplet{}, before: s.Files, files: slices.Clone(s.Files),
		domains: map[string]map[string]uint64{}, agencies: map[string]map[string]uint64{},
	}
	for i := range p.droplets {
		p.named[p.droplets[i].Name] = &p.droplets[i]
	}
	for i := range p.files {
		for _, holder := range p.files[i].Holders {
			if p.named[holder] == nil {
				p.named[holder] = &Droplet{Name: holder, Lost: true}
			}
			p.count(&p.files[i], holder, p.files[i].Bytes)
		}
	}
	return p
}

// count adds bytes, which may be the negative of some, to a droplet's share of a file's domain and agency.
func (p *planner) count(f *File, droplet string, bytes uint64) {
	for _, by := range [...]struct {
		shares map[string]map[string]uint64
		name   string
	}{{p.domains, f.Domain}, {p.agencies, f.Agency}} {
		if by.shares[by.name] == nil {
			by.shares[by.name] = map[string]uint64{}
		}
		by.shares[by.name][droplet] += bytes
	}
}

// add gives a droplet a sound copy.
func (p *planner) add(f *File, droplet string) {
	if f.Bad = without(f.Bad, droplet); !slices.Contains(f.Holders, droplet) {
		f.Holders = append(slices.Clone(f.Holders), droplet)
		p.named[droplet].Load += f.Bytes
		p.count(f, droplet, f.Bytes)
	}
}

func (p *planner) drop(f *File, droplet string) {
	f.Holders, f.Bad = without(f.Holders, droplet), without(f.Bad, droplet)
	p.named[droplet].Load -= min(f.Bytes, p.named[droplet].Load)
	p.count(f, droplet, -f.Bytes)
}

func without(names []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == name })
}

// readable reports a file with a sound copy on a droplet that is up.
func (p *planner) readable(f *File) bool {
	return slices.ContainsFunc(f.Holders, func(name string) bool { return p.named[name].Up && !slices.Contains(f.Bad, name) })
}

// changes returns what has been planned, each domain's together. A file that went to and fro has none.
func (p *planner) changes() [][]Change {
	byDomain := map[string][]Change{}
	for i, was := range p.before {
		c, now := Change{File: was}, p.files[i]
		for _, name := range now.Holders {
			if !slices.Contains(was.Holders, name) || slices.Contains(was.Bad, name) && !slices.Contains(now.Bad, name) {
				c.Send = append(c.Send, name)
			}
		}
		for _, name := range was.Holders {
			if !slices.Contains(now.Holders, name) {
				c.Drop = append(c.Drop, name)
			}
		}
		if c.Send != nil || c.Drop != nil {
			byDomain[c.Domain] = append(byDomain[c.Domain], c)
		}
	}
	var all [][]Change
	for _, domain := range slices.Sorted(maps.Keys(byDomain)) {
		all = append(all, byDomain[domain])
	}
	return all
}
