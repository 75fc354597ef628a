// Package dates reads dates as pages, sitemaps and people spell them, and refuses to guess.
package dates

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const (
	weekdays = " monday tuesday wednesday thursday friday saturday sunday"
	fillers  = " st nd rd th the of at de del z "
)

var (
	// Hour, minute, second, fraction, half of the day, zone name, and the offset's sign, hours and minutes.
	clockPattern = regexp.MustCompile(`(?:t|\s)(\d{1,2}):(\d\d)(?::(\d\d)([.,]\d+)?)?\s*(?:([ap])\.?m\b\.?)?\s*([a-z]{1,4}\b)?\s*(?:([+-])(\d\d?):?(\d\d)?(?: [a-z]{3,4}$)?)?(?:\s*\([a-z ]+\))?`)
	// ISO 8601 without separators.
	compactPattern = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)(?:t?(\d\d)(\d\d)(\d\d))?(z|[+-]\d{4})?$`)
	wordPattern    = regexp.MustCompile(`\d+|\pL+`)

	errUnreadable = errors.New("is not a date such as 2024-01-31")
)

// Parse returns the instant that s names, in UTC. A time without a zone is in UTC, and a date without
// a time is its midnight. A spelling with two readings, such as 01/02/2024, is an error that gives both.
func Parse(s string) (time.Time, error) {
	s = strings.TrimSpace(s)
	t, err := time.Parse(time.RFC3339, s)
	if err != nil {
		t, err = parseLoosely(strings.ToLower(s))
	}
	// Systems write year 1 or 9999 to mean "none".
	if err == nil && (t.Year() < 1000 || t.Year() > 2999) {
		err = errUnreadable
	}
	if err != nil {
		return time.Time{}, fmt.Errorf("%.60q %w", s, err)
	}
	return t.UTC(), nil
}

func parseLoosely(s string) (time.Time, error) {
	if len(s) > 100 {
		return time.Time{}, errUnreadable
	}
	if m := compactPattern.FindStringSubmatch(s); m != nil {
		s = fmt.Sprintf("%s-%s-%s %s:%s:%s%s", m[1], m[2], m[3], cmp.Or(m[4], "00"), cmp.Or(m[5], "00"), cmp.Or(m[6], "00"), m[7])
	}
	var clock time.Duration
	m := clockPattern.FindStringSubmatch(s)
	if m != nil {
		var err error
		if clock, err = parseClock(m); err != nil {
			return time.Time{}, err
		}
		s = strings.Replace(s, m[0], " ", 1)
	}
	day, err := parseDay(s, m != nil)
	return day.Add(clock), err
}

// parseClock returns the time since midnight UTC for a match of clockPattern.
func parseClock(m []string) (time.Duration, error) {
	hour, minute, second := number(m[1]), number(m[2]), number(m[3])
	if hour > 24 || minute > 59 || second > 60 || m[5] != "" && hour > 12 {
		return 0, errors.New("has a time of day that does not exist")
	}
	switch m[5] {
	case "a":
		hour %= 12
	case "p":
		hour = hour%12 + 12
	}
	zone, ok := zoneHours(m[6])
	if !ok {
		return 0, fmt.Errorf("has the unknown time zone %s: write an offset such as -05:00", strings.ToUpper(m[6]))
	}
	offset := zone * 60
	switch m[7] {
	case "+":
		offset = number(m[8])*60 + number(m[9])
	case "-":
		offset = -number(m[8])*60 - number(m[9])
	}
	return time.Duration(hour*3600+(minute-offset)*60+second) * time.Second, nil
}

// zoneHours knows the zones that RFC 822 names, and those of western Europe.
func zoneHours(name string) (int, bool) {
	switch name {
	case "", "z", "ut", "utc", "gmt":
		return 0, true
	case "cest":
		return 2, true
	case "cet":
		return 1, true
	case "edt":
		return -4, true
	case "est", "cdt":
		return -5, true
	case "cst", "mdt":
		return -6, true
	case "mst", "pdt":
		return -7, true
	case "pst":
		return -8, true
	}
	return 0, false
}

func parseDay(s string, hasClock bool) (time.Time, error) {
	var (
		numbers []string
		month   int
	)
	for _, word := range wordPattern.FindAllString(s, -1) {
		switch {
		case unicode.IsDigit(rune(word[0])):
			numbers = append(numbers, word)
		case month == 0 && monthNumber(word) > 0:
			month = monthNumber(word)
		case len(word) >= 3 && strings.Contains(weekdays, " "+word):
			// A weekday adds nothing.
		case !strings.Contains(fillers, " "+word+" "):
			return time.Time{}, errUnreadable
		}
	}
	n := len(numbers)
	yearFirst, yearLast := n > 0 && len(numbers[0]) == 4, n > 0 && len(numbers[n-1]) == 4
	switch {
	case n == 1 && yearFirst:
		return date(number(numbers[0]), max(month, 1), 1)
	case n == 2 && month > 0 && yearFirst:
		return date(number(numbers[0]), month, number(numbers[1]))
	case n == 2 && month > 0 && yearLast:
		return date(number(numbers[1]), month, number(numbers[0]))
	case n == 2 && month > 0 && hasClock && len(numbers[1]) == 2: // RFC 822, whose years 69 to 99 are of the 1900s
		return date(1969+(number(numbers[1])+31)%100, month, number(numbers[0]))
	case n == 2 && month == 0 && yearFirst:
		return date(number(numbers[0]), number(numbers[1]), 1)
	case n == 3 && month == 0 && yearFirst:
		return date(number(numbers[0]), number(numbers[1]), number(numbers[2]))
	case n == 3 && month == 0 && yearLast:
		return eitherOrder(number(numbers[2]), number(numbers[0]), number(numbers[1]))
	case n == 3 && month == 0, n == 2 && month > 0:
		return time.Time{}, errors.New("has no four-digit year: write it like 2024-01-31")
	}
	return time.Time{}, errUnreadable
}

// eitherOrder returns the date if just one order of month and day gives one.
func eitherOrder(year, a, b int) (time.Time, error) {
	monthFirst, err := date(year, a, b)
	dayFirst, otherErr := date(year, b, a)
	switch {
	case err != nil:
		return dayFirst, otherErr
	case otherErr == nil && a != b:
		return time.Time{}, fmt.Errorf("is ambiguous: write %s or %s", monthFirst.Format(time.DateOnly), dayFirst.Format(time.DateOnly))
	}
	return monthFirst, nil
}

func date(year, month, day int) (time.Time, error) {
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if int(t.Month()) != month || t.Day() != day {
		return time.Time{}, errors.New("is a day that does not exist")
	}
	return t, nil
}

// monthNumber reads an English or Spanish month, whole or shortened, and returns 0 for any other word.
func monthNumber(word string) int {
	for i, names := range [...]string{
		" january enero", " february febrero", " march marzo", " april abril", " may mayo", " june junio", " july julio",
		" august agosto", " september septiembre", " october octubre", " november noviembre", " december diciembre",
	} {
		if len(word) >= 3 && strings.Contains(names, " "+word) {
			return i + 1
		}
	}
	return 0
}

// number reads digits that a pattern has matched; none are 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
