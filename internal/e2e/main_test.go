package e2e

import (
	"flag"
	"os"
	"testing"
)

var long = flag.Bool("long", false, "run the long forms of the fault tests, as scripts/soak does")

func TestMain(m *testing.M) { os.Exit(Main(m)) }

// scale picks the size of a fault test.
func scale[T any](quick, full T) T {
	if *long {
		return full
	}
	return quick
}
