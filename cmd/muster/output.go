package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/muster-search/muster/internal/terminal"
)

// output prints a command's results. Its methods make any text safe for a terminal.
type output struct {
	stdout, stderr io.Writer
	// json is the --json flag.
	json bool
}

func outputOf(cmd *cobra.Command) output {
	asJSON, _ := cmd.Flags().GetBool("json") // A command without the flag prints for people.
	return output{cmd.OutOrStdout(), cmd.ErrOrStderr(), asJSON}
}

// line prints one line of the result.
func (o output) line(format string, args ...any) {
	fmt.Fprintln(o.stdout, terminal.Line(fmt.Sprintf(format, args...)))
}

// note prints one line that is not part of the result.
func (o output) note(format string, args ...any) {
	fmt.Fprintln(o.stderr, terminal.Line(fmt.Sprintf(format, args...)))
}

func (o output) table(rows [][]string) error { return terminal.Table(o.stdout, rows) }

// message prints a message in the JSON of the API.
func (o output) message(m proto.Message) error {
	data, err := apiJSON(m)
	if err != nil {
		return err
	}
	return terminal.JSON(o.stdout, data)
}

// printValue prints a Go value as JSON.
func printValue[T any](o output, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return terminal.JSON(o.stdout, data)
}

// printMessages prints messages as one JSON array.
func printMessages[M proto.Message](o output, messages []M) (err error) {
	items := make([]json.RawMessage, len(messages))
	for i, m := range messages {
		if items[i], err = apiJSON(m); err != nil {
			return err
		}
	}
	return printValue(o, items)
}

func apiJSON(m proto.Message) ([]byte, error) {
	return protojson.MarshalOptions{UseProtoNames: true, EmitUnpopulated: true}.Marshal(m)
}

type integer interface{ ~int | ~uint32 | ~uint64 }

// number writes 12345 as "12,345".
func number[N integer](n N) string { return humanize.Comma(int64(n)) }

// counted writes "1 page" or "2 pages".
func counted[N integer](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return number(n) + " " + noun + "s"
}

// ago writes a time as "3 minutes ago".
func ago(t *timestamppb.Timestamp) string {
	if t == nil {
		return "-"
	}
	return humanize.Time(t.AsTime())
}

// list writes a table's cell of several values.
func list(values []string) string {
	if len(values) == 0 {
		return "-"
	}
	return strings.Join(values, ", ")
}

// word writes an enum's value, such as CRAWL_STATE_DONE with the prefix "CRAWL_STATE_", as "done".
func word(value fmt.Stringer, prefix string) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(value.String(), prefix), "_", " "))
}

// done reports a call's end: its error, its response as JSON, or a line for people.
func (o output) done(response proto.Message, err error, format string, args ...any) error {
	if err != nil {
		return err
	} else if o.json {
		return o.message(response)
	}
	o.line(format, args...)
	return nil
}
