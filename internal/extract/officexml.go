package extract

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on an Office file's XML, which can inflate to a thousand times the file's size.
const (
	maxInflated = 256 << 20 // bytes in all the parts read
	maxToken    = 4 << 20   // bytes in one tag or text
	maxNesting  = 256
)

// A visitor hears of a part's XML as it streams by. Names have no prefix. Any function may be nil.
type visitor struct {
	start func(xml.StartElement) (enter bool)
	text  func(element string, text []byte)
	end   func(element string)
}

// walk streams a part to a visitor. A part that does not exist is empty.
func (f *officeFile) walk(ctx context.Context, name string, v visitor) error {
	part := f.parts[name]
	if part == nil {
		return nil
	}
	inflated, err := part.Open()
	if err == nil {
		defer inflated.Close()
		err = f.stream(ctx, inflated, v)
	}
	if err == nil || errors.Is(err, errFull) || ctx.Err() != nil {
		return err
	}
	return fmt.Errorf("part %.60q of the Office file cannot be read: %w", name, err)
}

func (f *officeFile) stream(ctx context.Context, part io.Reader, v visitor) error {
	tokenStart := f.inflated
	limited := readerFunc(func(p []byte) (int, error) {
		switch {
		case ctx.Err() != nil:
			return 0, context.Cause(ctx)
		case f.inflated > maxInflated:
			return 0, fmt.Errorf("the file inflates to more than the limit of %d MiB", maxInflated>>20)
		case f.inflated-tokenStart > maxToken:
			return 0, fmt.Errorf("one tag or text is over the limit of %d MiB", maxToken>>20)
		}
		n, err := part.Read(p)
		f.inflated += int64(n)
		return n, err
	})
	d := xml.NewDecoder(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	// The format allows only UTF-8 and UTF-16, which is decoded already.
	d.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }

	var open []string
	skipping := 0 // the depth of the element that the visitor would not enter
	for f.text.len() <= f.maxText {
		tokenStart = f.inflated
		token, err := d.RawToken()
		if errors.Is(err, io.EOF) {
			if len(open) > 0 {
				return io.ErrUnexpectedEOF
			}
			return nil
		} else if err != nil {
			return err
		}
		switch t := token.(type) {
		case xml.StartElement:
			if open = append(open, t.Name.Local[:min(len(t.Name.Local), 64)]); len(open) > maxNesting {
				return fmt.Errorf("it is nested deeper than the limit of %d", maxNesting)
			}
			// Fallback repeats, for older programs, the text of the element before it.
			if skipping == 0 && (t.Name.Local == "Fallback" || v.start != nil && !v.start(t)) {
				skipping = len(open)
			}
		case xml.CharData:
			if skipping == 0 && len(open) > 0 && v.text != nil {
				v.text(open[len(open)-1], t)
			}
		case xml.EndElement:
			if len(open) == 0 {
				return errors.New("an element ends that never began")
			}
			if skipping == 0 && v.end != nil {
				v.end(open[len(open)-1])
			} else if skipping == len(open) {
				skipping = 0
			}
			open = open[:len(open)-1]
		}
	}
	return errFull
}

type readerFunc func([]byte) (int, error)

func (read readerFunc) Read(p []byte) (int, error) { return read(p) }

func xmlAttr(t xml.StartElement, name string) string {
	for _, a := range t.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
