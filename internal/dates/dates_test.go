package dates

import (
	"strings"
	"testing"
	"time"
)

func TestSpellings(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2024-01-31T00:00:00Z": {
			"2024-01-31", " 2024/1/31 ", "2024.01.31", "20240131", "1/31/2024", "31/01/2024", "31.01.2024", "31-Jan-2024",
			"January 31, 2024", "Jan. 31st, 2024", "31 JANUARY 2024", "Wednesday, the 31st of January 2024", "2024 Jan 31",
			"31 de enero de 2024", "1/31/2024 12:00:00 AM",
		},
		"2024-01-31T14:30:00Z": {
			"2024-01-31T14:30:00Z", "2024-01-31T09:30:00-05:00", "2024-01-31T09:30-0500", "2024-01-31 14:30", "2024-01-31t14:30:00.000z",
			"2024-01-31 15:30:00+01", "2024-01-31 14:30:00 +0000 UTC", "2024-01-31T20:00:00+05:30", "20240131T143000Z", "20240131093000-0500",
			"Wed, 31 Jan 2024 14:30:00 GMT", "31 Jan 24 09:30 EST", "Wed Jan 31 14:30:00 2024", "Wed Jan 31 06:30:00 PST 2024",
			"January 31, 2024 at 2:30 p.m.", "January 31, 2024 - 2:30pm", "Wed Jan 31 2024 09:30:00 GMT-0500 (Eastern Standard Time)",
		},
		"2024-03-03T00:00:00Z": {"3/3/2024"},
		"2024-09-01T00:00:00Z": {"2024-09", "Sept 2024"},
		"2024-01-01T00:00:00Z": {"2024"},
		"1999-01-31T00:00:00Z": {"Sun, 31 Jan 99 00:00:00 +0000"},
	} {
		for _, s := range spellings {
			if got, err := Parse(s); err != nil || got.Format(time.RFC3339) != want {
				t.Errorf("%q: got %v, %v, want %s", s, got, err, want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for s, want := range map[string]string{
		"01/02/2024":            "ambiguous: write 2024-01-02 or 2024-02-01",
		"1.2.2024 10:00":        "ambiguous",
		"01/31/24":              "no four-digit year",
		"24-Jan-31":             "no four-digit year",
		"2023-02-29":            "does not exist",
		"13/13/2024":            "does not exist",
		"2024-01-31 25:00":      "does not exist",
		"2024-01-31 10:00 IST":  "unknown time zone IST",
		"0001-01-01T00:00:00Z":  "not a date",
		"45322":                 "not a date",
		"yesterday":             "not a date",
		"January or March 2024": "not a date",
		"":                      "not a date",
	} {
		if got, err := Parse(s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %v, want %q", s, got, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("Wed, 31 Jan 2024 2:30:00.5 pm +0100")
	f.Fuzz(func(t *testing.T, s string) {
		got, err := Parse(s)
		if err == nil && (got.Year() < 999 || got.Year() > 3000) {
			t.Errorf("%q is read as %v", s, got)
		}
	})
}
