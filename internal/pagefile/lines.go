package pagefile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Lines reads one JSON object per line and yields the pages, cleaned. Each error names its line. After a
// bad line the caller may go on to hear of others; a line over the limit or a failed read ends the sequence.
func Lines(r io.Reader, options Options) iter.Seq2[*musterv1.Page, error] {
	options = options.withDefaults()
	return func(yield func(*musterv1.Page, error) bool) {
		scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
		scanner.Buffer(nil, options.MaxLine+len("\r\n"))
		scanner.Split(lineSplitter())
		number := 0
		// After a failed read the scanner still offers what it holds, which is not a whole line.
		for scanner.Scan() && scanner.Err() == nil {
			number++
			// Joining files leaves their byte-order marks at the start of lines.
			line := bytes.TrimSpace(bytes.TrimPrefix(scanner.Bytes(), []byte("\ufeff")))
			if len(line) == 0 {
				continue
			}
			page, err := readLine(line, number, options)
			if err != nil {
				page, err = nil, fmt.Errorf("line %d: %w", number, err)
			}
			if !yield(page, err) {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(nil, fmt.Errorf("line %d: longer than the limit of %s", number+1, humanize.IBytes(uint64(options.MaxLine))))
		} else if err != nil {
			yield(nil, fmt.Errorf("line %d: %w", number+1, err))
		}
	}
}

func readLine(line []byte, number int, options Options) (*musterv1.Page, error) {
	page, err := decodePage(line)
	if err != nil {
		return nil, err
	}
	truncated, err := clean(page, options.MaxText)
	if truncated {
		options.Note(fmt.Sprintf("line %d: the body was cut at the limit of %s", number, humanize.IBytes(uint64(options.MaxText))))
	}
	return page, err
}

// lineSplitter ends lines at LF, CRLF or CR. It remembers how far it has looked, or a long line that
// arrives in small pieces would be searched again for each.
func lineSplitter() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		i := bytes.IndexAny(data[searched:], "\r\n")
		if i < 0 {
			i = len(data)
		} else {
			i += searched
		}
		if !atEOF && (i == len(data) || i == len(data)-1 && data[i] == '\r') || len(data) == 0 {
			searched = i
			return 0, nil, nil
		}
		searched = 0
		if bytes.HasPrefix(data[i:], []byte("\r\n")) {
			return i + 2, data[:i], nil
		}
		return min(i+1, len(data)), data[:i], nil
	}
}
