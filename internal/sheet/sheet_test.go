package sheet_test

import (
	"encoding/csv"
	"io"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster-search/muster/internal/sheet"
)

func wide(row sheet.Row) bool { return len(row.Cells) == 3 }

func TestSpellingsOfOneTable(t *testing.T) {
	want := [][]string{{"a", "", "c"}, {"d, e", `12"`, "f"}}
	for name, text := range map[string]string{
		"plain":      "a,,c\n\"d, e\",\"12\"\"\",f\n",
		"bare quote": "a,,c\n\"d, e\",12\",f",
		"spaces":     "a , , c\n  \"d, e\", 12\" ,f\u00a0\n",
		"tabs":       "a\t\tc\rd, e\t12\"\tf\r",
		"semicolons": "\ufeffsep=;\r\na;;c;;\r\n;;;;\r\n\r\nd, e;12\";f;;\r\n",
		"bars":       "a||c\nd, e|12\"|f\n",
	} {
		rows, err := sheet.Read(strings.NewReader(text), wide)
		var got [][]string
		for _, row := range rows {
			got = append(got, row.Cells)
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, r := range map[string]io.Reader{
		"line 2: a quoted cell":    strings.NewReader("a,b,c\nd,\"e,f\ng,h,i\n"),
		"line 3: a quoted cell":    strings.NewReader("a,12\",c\n\nd,\"e,f\ng,h,i\n"),
		"line 2 is not UTF-8":      strings.NewReader("a,b,c\ncaf\xe9,b,c\n"),
		"over the limit of 32 MiB": strings.NewReader(strings.Repeat("a", sheet.MaxSize+1)),
	} {
		if _, err := sheet.Read(r, wide); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCellsAreNoFormulasAndComeBack(t *testing.T) {
	formula := regexp.MustCompile(`(^|;)[-=+@＝]`)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune(`=+-@＝';",a`)), 1, 8, -1).Draw(t, "text")
		cell := sheet.Cell(text)
		if formula.MatchString(cell) {
			t.Fatalf("%q is written as %q", text, cell)
		}
		var file strings.Builder
		if err := csv.NewWriter(&file).WriteAll([][]string{{"a", cell, "c"}}); err != nil {
			t.Fatal(err)
		}
		if rows, err := sheet.Read(strings.NewReader(file.String()), wide); err != nil || rows[0].Cell(1) != text {
			t.Fatalf("%q came back as %v, %v", text, rows, err)
		}
	})
}
