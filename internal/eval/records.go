package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A record is one object of a BEIR corpus or queries file.
type record struct {
	ID    text `json:"_id"`
	Title text `json:"title"`
	Text  text `json:"text"`
}

// text takes a number too, as ids often are.
type text string

func (t *text) UnmarshalJSON(value []byte) error {
	var number json.Number
	if value[0] != '"' && json.Unmarshal(value, &number) == nil {
		*t = text(number)
		return nil
	}
	return json.Unmarshal(value, (*string)(t))
}

func decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// records ends at the first error.
func records(r io.Reader) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		decoder := json.NewDecoder(decoded(r))
		for number := 1; ; number++ {
			var next record
			err := decoder.Decode(&next)
			if errors.Is(err, io.EOF) {
				return
			}
			if next.ID = text(strings.TrimSpace(string(next.ID))); err == nil && next.ID == "" {
				err = errors.New(`"_id" is missing`)
			}
			if err != nil {
				yield(record{}, fmt.Errorf(`record %d is not a line such as {"_id": "1", "text": "..."}: %w`, number, err))
				return
			}
			if !yield(next, nil) {
				return
			}
		}
	}
}
