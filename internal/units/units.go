// Package units reads sizes and durations as people write them, in flags and in the config file.
package units

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Size is a number of bytes, written as in 900MB or 2GiB. It is a flag's value and a TOML string.
type Size uint64

// Set reads a size.
func (s *Size) Set(text string) error {
	n, err := humanize.ParseBytes(strings.TrimSpace(text))
	// A comma may be a decimal mark or a separator of thousands.
	if err != nil || strings.Contains(text, ",") || n > 1<<62 {
		return fmt.Errorf("%.50q is not a size such as 900MB or 1.5GB", text)
	}
	*s = Size(n)
	return nil
}

// UnmarshalText is Set.
func (s *Size) UnmarshalText(text []byte) error { return s.Set(string(text)) }

// Type names the value in help.
func (*Size) Type() string { return "SIZE" }

func (s Size) String() string {
	switch {
	case s == 0:
		return "0"
	case s%1000 != 0 && s%1024 == 0:
		return strings.ReplaceAll(humanize.IBytes(uint64(s)), " ", "")
	}
	return strings.ReplaceAll(humanize.Bytes(uint64(s)), " ", "")
}

// Duration is a length of time that is not negative, written as in 500ms, 1h30m or 7d.
type Duration time.Duration

const day = 24 * time.Hour

// ParseDuration reads what time.ParseDuration does, or a whole number of days.
func ParseDuration(text string) (time.Duration, error) {
	plain := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if count, ok := strings.CutSuffix(plain, "d"); ok {
		if days, err := strconv.ParseUint(count, 10, 16); err == nil {
			return time.Duration(days) * day, nil
		}
	}
	d, err := time.ParseDuration(plain)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%.50q is not a length of time such as 500ms, 2s, 6h or 7d", text)
	}
	return d, nil
}

// Set reads a duration.
func (d *Duration) Set(text string) error {
	parsed, err := ParseDuration(text)
	if err == nil {
		*d = Duration(parsed)
	}
	return err
}

// UnmarshalText is Set.
func (d *Duration) UnmarshalText(text []byte) error { return d.Set(string(text)) }

// Type names the value in help.
func (*Duration) Type() string { return "D" }

func (d Duration) String() string {
	plain := time.Duration(d)
	for _, unit := range []struct {
		length time.Duration
		suffix string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if plain > 0 && plain%unit.length == 0 {
			return fmt.Sprint(int64(plain/unit.length), unit.suffix)
		}
	}
	return plain.String()
}
