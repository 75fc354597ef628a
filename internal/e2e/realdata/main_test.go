// These tests run real sites and documents through the binary. They are long sums with little
// concurrency, so scripts/test runs them without the race detector.
package realdata_test

import (
	"os"
	"testing"

	"github.com/muster-search/muster/internal/e2e"
)

func TestMain(m *testing.M) { os.Exit(e2e.Main(m)) }
