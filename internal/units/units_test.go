package units

import "testing"

func TestSpellings(t *testing.T) {
	for text, want := range map[string]Size{"900MB": 900e6, "900 mb": 900e6, "1.5G": 1.5e9, "128MiB": 128 << 20, "4096": 4096, "1,5GB": 0, "-1": 0, "lots": 0, "": 0} {
		var got Size
		if err := got.Set(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("size %q: got %d, error %v", text, got, err)
		}
	}
	for text, want := range map[string]string{"7d": "7d", "48H": "2d", "1h 30m": "90m", "500ms": "500ms", "0": "0s", "2": "", "-1s": "", "d": ""} {
		var got Duration
		if err := got.Set(text); (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("duration %q: got %v, error %v", text, got, err)
		}
	}
}
