// Package testenv gives tests their outside data, a logger, and a way to wait on a condition.
package testenv

import (
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
	"time"
)

// Data returns the path of a folder of outside test data, under $MUSTER_TESTDATA or else
// ../shared/data beside the repository. Where it is absent the test is skipped, or with CI=true fails.
func Data(t testing.TB, name string) string {
	t.Helper()
	base := os.Getenv("MUSTER_TESTDATA")
	if base == "" {
		base = filepath.Join(Root(t), "..", "shared", "data")
	}
	dir := filepath.Join(base, name)
	if _, err := os.Stat(dir); err != nil {
		Missing(t, "the test data is absent (set MUSTER_TESTDATA): "+err.Error())
	}
	return dir
}

// Missing skips a test that lacks something from outside the project, or with CI=true fails it.
func Missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// Root returns the top folder of the repository.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "buf.yaml")); err == nil {
			return dir
		}
	}
	t.Fatal("the test runs outside the repository")
	return ""
}

// Eventually waits until ok is true. Its limit only ends a hung test: it is no claim about speed.
func Eventually(t testing.TB, what string, ok func() bool) {
	t.Helper()
	began := time.Now()
	for pause := time.Millisecond; !ok(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Since(began) > 3*time.Minute {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(pause)
	}
	if took := time.Since(began); took > 3*time.Second {
		t.Logf("it took %v until %s", took.Round(time.Second), what)
	}
}

// Logger writes to the test's output.
func Logger(t testing.TB) *slog.Logger {
	return slog.New(slog.NewTextHandler(t.Output(), nil))
}

// Race reports whether the tests run under the race detector.
func Race() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
