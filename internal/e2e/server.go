package e2e

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/testenv"
)

// A Server is a server command with a data folder of its own. It is killed when its test ends, and
// its log is shown if the test failed.
type Server struct {
	// Command may be changed between runs.
	Command Command
	// Contact has its addresses and admin token once it is ready.
	cluster.Contact
	Dir string

	t      testing.TB
	files  string
	cmd    *exec.Cmd
	exited chan struct{}
}

// Start runs a server, such as Start(t, "up", "--droplets", "3"), and waits until it is ready.
func Start(t testing.TB, role string, args ...string) *Server {
	t.Helper()
	s := New(t, role, args...)
	s.Start()
	return s
}

// New prepares a server without running it. It adds --data, and --http and --grpc where they are
// needed and not given.
func New(t testing.TB, role string, args ...string) *Server {
	t.Helper()
	s := &Server{t: t, files: t.TempDir()}
	s.Dir = filepath.Join(s.files, "data")
	s.Command.Args = append([]string{role, "--data", s.Dir}, args...)
	for _, flag := range []string{"--http", "--grpc"} {
		if (role == "up" || role == "distributor") && !slices.Contains(args, flag) {
			s.Command.Args = append(s.Command.Args, flag, Address(t))
		}
	}
	t.Cleanup(func() {
		s.Kill()
		log := s.Log()
		checkSound(t, s.String(), log)
		if t.Failed() {
			t.Logf("the log of %s ends:\n%s", s, log[max(len(log)-6000, 0):])
		}
	})
	return s
}

func (s *Server) String() string { return "muster " + strings.Join(s.Command.Args, " ") }

// Start runs the server, for the first time or again, and waits until it is ready.
func (s *Server) Start() {
	s.t.Helper()
	s.Launch()
	s.Await()
}

// Launch runs the server without waiting for it.
func (s *Server) Launch() {
	s.t.Helper()
	stdout, err := os.Create(filepath.Join(s.files, "stdout"))
	s.Check(err)
	defer stdout.Close()
	stderr, err := os.OpenFile(filepath.Join(s.files, "stderr"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	s.Check(err)
	defer stderr.Close()
	cmd, exited := s.Command.exec(), make(chan struct{})
	cmd.Stdout, cmd.Stderr = stdout, stderr
	s.Check(cmd.Start())
	s.cmd, s.exited = cmd, exited
	go func() {
		defer close(exited)
		_ = cmd.Wait() // The exit status is in the command's state.
	}()
}

// Await waits until the server says that it is ready.
func (s *Server) Await() {
	s.t.Helper()
	testenv.Eventually(s.t, s.String()+" is ready", func() bool {
		if !s.Running() {
			s.t.Fatalf("%s ended with %v", s, s.cmd.ProcessState)
		}
		return strings.Contains(s.Output(), "is ready")
	})
	contact, err := cluster.FindContact(s.t.Context(), s.Dir)
	s.Check(err)
	if contact != s.Contact { // Other goroutines may be reading it during a restart.
		s.Contact = contact
	}
}

// Running reports whether the process has been started and has not ended.
func (s *Server) Running() bool {
	select {
	case <-s.exited:
		return false
	default:
		return s.cmd != nil
	}
}

// PID returns the id of the latest process.
func (s *Server) PID() int { return s.cmd.Process.Pid }

// Kill is kill -9, and waits for the end. It does nothing to a server that is not running.
func (s *Server) Kill() {
	if s.cmd != nil {
		_ = s.cmd.Process.Kill() // It may have ended already.
		<-s.exited
	}
}

// Stop sends SIGTERM, and checks that the server ends cleanly.
func (s *Server) Stop() {
	s.t.Helper()
	s.Check(s.cmd.Process.Signal(syscall.SIGTERM))
	testenv.Eventually(s.t, s.String()+" stops", func() bool { return !s.Running() })
	if !s.cmd.ProcessState.Success() {
		s.t.Errorf("%s ended with %v", s, s.cmd.ProcessState)
	}
}

// Freeze sends SIGSTOP.
func (s *Server) Freeze() { s.Check(s.cmd.Process.Signal(syscall.SIGSTOP)) }

// Thaw sends SIGCONT.
func (s *Server) Thaw() { s.Check(s.cmd.Process.Signal(syscall.SIGCONT)) }

// Output returns what the latest run has printed.
func (s *Server) Output() string { return s.read("stdout") }

// Log returns what all its runs have logged.
func (s *Server) Log() string { return s.read("stderr") }

func (s *Server) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(s.files, name)) // A server that never ran has printed nothing.
	return string(text)
}

// Check ends the test if there is an error.
func (s *Server) Check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("%s: %v", s, err)
	}
}

// given has the ports that Address has handed out, which are free while their servers are down.
var given sync.Map

// Address returns a free loopback address. Its port is below those that the system gives to outgoing
// connections, so it is still free when a killed server starts again.
func Address(t testing.TB) string {
	t.Helper()
	for range 1000 {
		address := fmt.Sprint("127.0.0.1:", 10000+rand.N(22000))
		if _, taken := given.LoadOrStore(address, true); taken {
			continue
		}
		if listener, err := net.Listen("tcp", address); err == nil {
			listener.Close()
			return address
		}
	}
	t.Fatal("no port is free")
	return ""
}
