package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/muster-search/muster/internal/testenv"
)

const insideVariable = "E2E_IN_NAMESPACES"

// inNamespaces reports whether the test has a network and mounts of its own. If not, it runs the test
// again in a process that has.
func inNamespaces(t *testing.T) bool {
	t.Parallel()
	if os.Getenv(insideVariable) != "" {
		if err := syscall.Mount("none", "/run", "tmpfs", 0, ""); err != nil {
			t.Skip("this machine allows no mounts in a namespace: ", err)
		}
		ip(t, "link set lo up")
		return true
	}
	if _, err := exec.LookPath("ip"); err != nil {
		testenv.Missing(t, "ip, of the package iproute2, is not installed")
	}
	cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$", fmt.Sprint("-long=", *long))
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), insideVariable+"=1"), dieWithParent()
	cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWNS
	cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
	cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	switch out, err := cmd.CombinedOutput(); {
	case cmd.ProcessState == nil:
		t.Skip("this machine allows no user namespaces: ", err)
	case err != nil:
		t.Errorf("%v\n%s", err, out)
	case strings.Contains(string(out), "--- SKIP"):
		t.Skipf("%s", out)
	default:
		t.Logf("%s", out)
	}
	return false
}

func ip(t *testing.T, commands ...string) {
	t.Helper()
	for _, command := range commands {
		if out, err := exec.Command("ip", strings.Fields(command)...).CombinedOutput(); err != nil {
			t.Fatalf("ip %s: %v: %s", command, err, out)
		}
	}
}

// One droplet and one distributor are on the far side of a link that starts to drop every packet.
func TestAPartitionHealsByItself(t *testing.T) {
	if !inNamespaces(t) {
		return
	}
	const near, far = "10.9.0.1", "10.9.0.2"
	ip(t, "netns add far", "link add near type veth peer name far netns far", "addr add "+near+"/24 dev near", "link set near up",
		"-n far addr add "+far+"/24 dev far", "-n far link set far up", "-n far link set lo up")
	afar := []string{"ip", "netns", "exec", "far"}

	Run(t, "shardd", "--data", t.TempDir(), "--listen", near+":7000").Fails(t, 1, "needs --credentials")
	f := &fleet{shared: []string{"--credentials", newCredentials(t)}}
	front := append([]string{"--config", PatientConfig(t), "--replicas", "2", "--restore-after", "1s", "--retain", "5s"}, f.shared...)
	f.Server = Start(t, "distributor", append([]string{"--nats-listen", near + ":4222", "--gossip", near + ":7946"}, front...)...)
	for i, host := range []string{near, near, far} {
		droplet := f.addDroplet("--listen", fmt.Sprint(host, ":700", i), "--gossip", fmt.Sprint(host, ":800", i))
		if host == far {
			droplet.Command.Wrapper = afar
		}
		droplet.Launch()
	}
	remote := New(t, "distributor", append([]string{"--nats", f.NATS, "--join", f.Gossip, "--gossip", far + ":7946", "--http", far + ":80", "--grpc", far + ":81"}, front...)...)
	remote.Command.Wrapper = afar
	remote.Start()
	f.fill()
	f.Import(agency, domainPages(0, 1)...)
	f.oracle.learn()
	visitors := f.oracle.visit(wholeAnswers, f.Server)

	// Packets go to a hardware address that nobody has, so neither side is told.
	ip(t, "neigh replace "+far+" lladdr 02:00:00:00:00:09 dev near nud permanent", "-n far neigh replace "+near+" lladdr 02:00:00:00:00:09 dev far nud permanent")
	healing := time.After(scale(time.Second, time.Minute))
	f.awaitCopies(2, "d2")
	f.Import(agency, domainPages(0, 2)...)
	<-healing
	ip(t, "neigh del "+far+" dev near", "-n far neigh del "+near+" dev far")

	f.AwaitDroplets(3)
	f.awaitTidy()
	f.Must("rebalance")
	want := f.Must("search", "--strict", agency, "permit")
	testenv.Eventually(t, "the far distributor has caught up", func() bool {
		code, _ := remote.Get("/readyz")
		return code == http.StatusOK && remote.Run("search", "--strict", agency, "permit").Stdout == want
	})
	visitors.stop()
	f.oracle.visit(wholeAnswers, remote).stop()
}

func TestAFullDiskRefusesFilesAndKeepsServing(t *testing.T) {
	if !inNamespaces(t) {
		return
	}
	f := newFleet(t, layout{distributors: 1, droplets: 3, replicas: 1})
	small := f.addDroplet()
	f.Check(os.Mkdir(small.Dir, 0o700))
	f.Check(syscall.Mount("none", small.Dir, "tmpfs", 0, "size=600m"))
	t.Cleanup(func() { f.Check(syscall.Unmount(small.Dir, syscall.MNT_DETACH)) })
	small.Start()
	f.AwaitDroplets(4)
	move := func(domain int) Result {
		return f.Run("shard", "move", domainName(domain), "--from", f.shardOf(domainName(domain)).Droplets[0], "--to", "d3")
	}
	move(0).OK(t)
	visitors := f.oracle.visit(wholeAnswers, f.Server)

	var disk syscall.Statfs_t
	f.Check(syscall.Statfs(small.Dir, &disk))
	f.Check(syscall.Mount("none", small.Dir, "tmpfs", syscall.MS_REMOUNT, fmt.Sprint("nr_blocks=", disk.Blocks-disk.Bfree)))
	before := f.shardOf(domainName(1))
	move(1).Fails(t, 1, "d3", "room")
	if now := f.shardOf(domainName(1)); !slices.Equal(now.Droplets, before.Droplets) {
		t.Errorf("a move to a full disk left %v", now)
	}
	// What it holds can still be moved off it.
	f.Must("shard", "move", domainName(0), "--from", "d3", "--to", "d0")
	f.awaitTidy()
	if left, _ := filepath.Glob(f.path("d3", "*")); left != nil {
		t.Errorf("the full disk still has %v", left)
	}
	visitors.stop()
}
