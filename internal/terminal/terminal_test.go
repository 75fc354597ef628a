package terminal

import (
	"encoding/json"
	"strings"
	"testing"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const hostile = "é\x1b]0;title\a\u009b2J\r\n\u202eend\x7f"

func TestTextIsInertAndKeepsItsRanges(t *testing.T) {
	got := Highlight(hostile, []*musterv1.Range{{Start: 0, End: 1}, {Start: 17, End: 20}, {Start: 19, End: 99}}, "<", ">")
	if want := "<é>\ufffd]0;title\ufffd\ufffd2J   <end><\ufffd>"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestJSONIsInertAndMeansTheSame(t *testing.T) {
	value, err := json.Marshal(hostile)
	var out strings.Builder
	if err != nil || JSON(&out, value) != nil {
		t.Fatal("cannot write")
	}
	var back string
	if err := json.Unmarshal([]byte(out.String()), &back); err != nil || back != hostile {
		t.Errorf("read back %q, error %v", back, err)
	}
	if strings.ContainsFunc(strings.TrimSpace(out.String()), active) {
		t.Errorf("a control character got through: %q", out.String())
	}
}

func TestTableAlignsWideText(t *testing.T) {
	var out strings.Builder
	if err := Table(&out, [][]string{{"NAME", "N"}, {"护照局", "1"}, {"a\tb", ""}}); err != nil {
		t.Fatal(err)
	}
	if want := "NAME    N\n护照局  1\na b\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
