// Package e2e tests Muster as its users run it: the real binary, with each role a process of its own.
package e2e

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster-search/muster/internal/testenv"
)

// binaryVariable names the binary under test. Setting it beforehand saves building one.
const binaryVariable = "E2E_BINARY"

// Main builds the binary, with the race detector if the tests have it, and runs the tests.
func Main(m *testing.M) int {
	if config := os.Getenv(natsVariable); config != "" {
		fmt.Fprintln(os.Stderr, serveNATS(config))
		return 1
	}
	if os.Getenv(binaryVariable) != "" {
		return m.Run()
	}
	dir, err := os.MkdirTemp("", "muster-e2e-")
	if err == nil {
		defer os.RemoveAll(dir)
		err = build(filepath.Join(dir, "muster"))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "build muster:", err)
		return 1
	}
	return m.Run()
}

func build(path string) error {
	args := []string{"build", "-tags", "sqlite_fts5", "-buildvcs=false", "-ldflags=-w", "-o", path}
	if testenv.Race() {
		args = append(args, "-race")
	}
	cmd := exec.Command("go", append(args, "github.com/muster-search/muster/cmd/muster")...)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return err
	}
	return os.Setenv(binaryVariable, path)
}

// A Command is one run of the binary.
type Command struct {
	Args []string
	// Env is added to an environment that has no MUSTER_ variable.
	Env   []string
	Stdin string
	// Wrapper comes before the binary, as in {"ip", "netns", "exec", "a"}. It must replace itself with the binary.
	Wrapper []string
	// Program, if set, is run in place of the binary.
	Program string
}

func (c Command) exec() *exec.Cmd {
	line := slices.Concat(c.Wrapper, []string{cmp.Or(c.Program, os.Getenv(binaryVariable))}, c.Args)
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "MUSTER_") })
	cmd.Env = slices.Concat(cmd.Env, []string{"GORACE=atexit_sleep_ms=0"}, c.Env)
	cmd.Stdin = strings.NewReader(c.Stdin)
	cmd.SysProcAttr = dieWithParent()
	return cmd
}

// Result is how a command ended.
type Result struct {
	Code           int
	Stdout, Stderr string
}

// Run waits for the command to end. It may be called from any goroutine.
func (c Command) Run(t testing.TB) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := c.exec()
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Errorf("run muster %s: %v", strings.Join(c.Args, " "), err)
	}
	checkSound(t, "muster "+strings.Join(c.Args, " "), stderr.String())
	return Result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// Run runs the binary with these arguments and waits for it.
func Run(t testing.TB, args ...string) Result {
	t.Helper()
	return Command{Args: args}.Run(t)
}

// OK returns the standard output, and ends the test if the command failed.
func (r Result) OK(t testing.TB) string {
	t.Helper()
	if r.Code != 0 {
		t.Fatalf("exit status %d: %s", r.Code, r.Stderr)
	}
	return r.Stdout
}

// Fails checks the exit status, and that the error has each of the phrases.
func (r Result) Fails(t testing.TB, code int, phrases ...string) {
	t.Helper()
	if r.Code != code || slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(r.Stderr, p) }) {
		t.Errorf("got exit status %d and %q, want %d and %q", r.Code, r.Stderr, code, phrases)
	}
}

func checkSound(t testing.TB, who, stderr string) {
	t.Helper()
	for _, sign := range []string{"WARNING: DATA RACE", "\ngoroutine "} {
		if i := strings.Index(stderr, sign); i >= 0 {
			t.Errorf("%s crashed or raced:\n%.6000s", who, stderr[max(i-500, 0):])
			return
		}
	}
}
