package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"
)

// Role says what a member does.
type Role string

// The roles that gossip. A crawler learns of droplets from the catalog.
const (
	RoleDroplet     Role = "droplet"
	RoleDistributor Role = "distributor"
)

// A Member is one live node, as it describes itself.
type Member struct {
	Name string `json:"-"`
	Role Role   `json:"role"`
	// Address is its gRPC listener.
	Address    string `json:"address"`
	DiskBudget uint64 `json:"disk_budget,omitempty"`
}

// MemberConfig describes this node and how it finds the others.
type MemberConfig struct {
	Name       string
	Role       Role
	Address    string
	DiskBudget uint64
	// Listen is the gossip address, on TCP and UDP. If empty, it is a loopback port remembered in Dir.
	Listen string
	Dir    string
	// Seeds are the gossip addresses of other members. They need not be up yet.
	Seeds       []string
	Credentials *Credentials
	Logger      *slog.Logger
}

// Members is this node's view of who is alive.
type Members struct {
	list *memberlist.Memberlist
	stop func()

	mu      sync.Mutex
	live    map[string]Member
	gossip  map[string]string // by name, for every member ever seen
	changed chan struct{}
}

// Join starts gossiping. It returns after one try at the seeds, and keeps trying those that are absent.
func Join(config MemberConfig) (*Members, error) {
	meta, err := json.Marshal(Member{Role: config.Role, Address: config.Address, DiskBudget: config.DiskBudget})
	if err != nil || len(meta) > memberlist.MetaMaxSize {
		return nil, fmt.Errorf("the address %.100q is too long to gossip", config.Address)
	}
	if err := config.Credentials.Permit(config.Listen); err != nil {
		return nil, err
	}
	m := &Members{live: map[string]Member{}, gossip: map[string]string{}, changed: make(chan struct{})}
	err = bindStable(config.Dir, "gossip", config.Listen, func(addr string) (bound string, err error) {
		c := memberlist.DefaultLANConfig()
		if c.BindAddr, c.BindPort, err = resolve(addr); err != nil {
			return "", err
		}
		c.Name = config.Name
		c.AdvertisePort = c.BindPort
		c.Label = "muster"
		// A member that restarts with no seeds, before it is missed, hears of the others only this way.
		c.PushPullInterval = 3 * time.Second
		if config.Credentials != nil {
			c.SecretKey = config.Credentials.gossipKey
		}
		// Otherwise a node that comes back on another port is refused until its old entry is reaped.
		c.DeadNodeReclaimTime = time.Millisecond
		delegate := &gossipDelegate{members: m, meta: meta, logger: config.Logger}
		c.Delegate, c.Events, c.Conflict = delegate, delegate, delegate
		c.Logger = slog.NewLogLogger(config.Logger.Handler(), slog.LevelDebug)
		if m.list, err = memberlist.Create(c); err != nil {
			return "", err
		}
		return m.Address(), nil
	})
	if err != nil {
		if m.list != nil {
			_ = m.list.Shutdown()
		}
		return nil, fmt.Errorf("start gossip: %w", err)
	}

	if err := m.rejoin(config.Seeds); err != nil {
		config.Logger.Warn("no member to join yet, or its credentials differ; still trying", "join", strings.Join(config.Seeds, ","))
	}
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	m.stop = func() { cancel(); wg.Wait() }
	wg.Go(func() {
		for Sleep(ctx, time.Second) == nil {
			_ = m.rejoin(config.Seeds) // Absent members are the normal case here.
		}
	})
	return m, nil
}

// rejoin contacts the seeds and former members that are not alive. memberlist forgets the dead, so
// without this a long partition would never heal.
func (m *Members) rejoin(seeds []string) error {
	absent := map[string]bool{}
	for _, seed := range seeds {
		if resolved, err := net.ResolveTCPAddr("tcp", seed); err == nil {
			seed = resolved.String()
		}
		absent[seed] = true
	}
	m.mu.Lock()
	for _, address := range m.gossip {
		absent[address] = true
	}
	for name := range m.live {
		delete(absent, m.gossip[name])
	}
	m.mu.Unlock()
	if len(absent) == 0 {
		return nil
	}
	_, err := m.list.Join(slices.Collect(maps.Keys(absent)))
	return err
}

// Address is this node's gossip address, which others give as a seed.
func (m *Members) Address() string { return m.list.LocalNode().Address() }

// Live returns the members in a role that are not known to be dead, by name.
func (m *Members) Live(role Role) map[string]Member {
	m.mu.Lock()
	defer m.mu.Unlock()
	live := maps.Clone(m.live)
	maps.DeleteFunc(live, func(_ string, member Member) bool { return member.Role != role })
	return live
}

// Changed returns a channel that is closed when a member next joins, changes or goes.
func (m *Members) Changed() <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.changed
}

// Close tells the others that this node is leaving, and stops.
func (m *Members) Close() error {
	m.stop()
	_ = m.list.Leave(250 * time.Millisecond) // If they miss it, their probes will tell them.
	return m.list.Shutdown()
}

// gossipDelegate is called under memberlist's lock, so it must not call back into it.
type gossipDelegate struct {
	members *Members
	meta    []byte
	logger  *slog.Logger
}

func (d *gossipDelegate) note(node *memberlist.Node, alive bool) {
	m := d.members
	m.mu.Lock()
	defer m.mu.Unlock()
	member := Member{Name: node.Name}
	if alive && json.Unmarshal(node.Meta, &member) == nil {
		// A listener on every interface is reached at the address from which its node gossips.
		if at, err := netip.ParseAddrPort(member.Address); err == nil && at.Addr().IsUnspecified() {
			member.Address = net.JoinHostPort(node.Addr.String(), strconv.Itoa(int(at.Port())))
		}
		m.live[node.Name], m.gossip[node.Name] = member, node.Address()
	} else {
		delete(m.live, node.Name)
	}
	close(m.changed)
	m.changed = make(chan struct{})
}

func (d *gossipDelegate) NotifyConflict(existing, other *memberlist.Node) {
	d.logger.Warn("two members have one name; give each its own --name",
		"name", existing.Name, "first", existing.Address(), "second", other.Address())
}

func (d *gossipDelegate) NotifyJoin(node *memberlist.Node)   { d.note(node, true) }
func (d *gossipDelegate) NotifyUpdate(node *memberlist.Node) { d.note(node, true) }
func (d *gossipDelegate) NotifyLeave(node *memberlist.Node)  { d.note(node, false) }
func (d *gossipDelegate) NodeMeta(int) []byte                { return d.meta }
func (*gossipDelegate) NotifyMsg([]byte)                     {}
func (*gossipDelegate) GetBroadcasts(_, _ int) [][]byte      { return nil }
func (*gossipDelegate) LocalState(bool) []byte               { return nil }
func (*gossipDelegate) MergeRemoteState([]byte, bool)        {}
