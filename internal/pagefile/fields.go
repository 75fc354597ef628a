package pagefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/muster-search/muster/internal/dates"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func decodePage(line []byte) (*musterv1.Page, error) {
	switch {
	case !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0:
		return nil, errors.New("not UTF-8 text: save the file as UTF-8, uncompressed")
	case line[0] == '[':
		return nil, errors.New("a JSON array, where one object per line is expected: jq -c '.[]' converts it")
	case line[0] != '{':
		return nil, fmt.Errorf(`%.40q is not a JSON object such as {"url": "...", "title": "...", "body": "..."}`, line)
	}
	page := &musterv1.Page{}
	keys := map[string]string{} // each field's key as it was written
	err := eachMember(line, func(key string, value json.RawMessage) error {
		name := fieldName(key)
		known, err := setField(page, name, value)
		if err != nil {
			return fmt.Errorf("%q: %w", key, err)
		}
		if earlier, ok := keys[name]; ok && known {
			return fmt.Errorf("%q and %q give the same field twice", earlier, key)
		}
		keys[name] = key
		return nil
	})
	if err != nil {
		return nil, err
	}
	if keys["body"] == "" && keys["url"] != "" {
		// Ignoring these keys like other unknown ones would quietly import pages without their text.
		for _, name := range []string{"content", "text", "html"} {
			if key := keys[name]; key != "" {
				return nil, fmt.Errorf(`"body" is missing: rename %q if it holds the page's plain text`, key)
			}
		}
		if keys["title"] == "" {
			return nil, errors.New(`"title" and "body" are missing`)
		}
	}
	return page, nil
}

// eachMember visits the members of the one object on a line, in order.
func eachMember(line []byte, visit func(key string, value json.RawMessage) error) error {
	d := json.NewDecoder(bytes.NewReader(line))
	invalid := func(err error) error {
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return errors.New("the JSON object does not end on this line: the line is cut short, or the object is spread over several (jq -c joins them)")
		}
		return fmt.Errorf("invalid JSON: %w", err)
	}
	if _, err := d.Token(); err != nil {
		return invalid(err)
	}
	for d.More() {
		token, err := d.Token()
		if err != nil {
			return invalid(err)
		}
		var value json.RawMessage
		if err := d.Decode(&value); err != nil {
			return invalid(err)
		}
		key, _ := token.(string)
		if err := visit(key, value); err != nil {
			return err
		}
	}
	if _, err := d.Token(); err != nil {
		return invalid(err)
	}
	if rest := line[d.InputOffset():]; len(rest) > 0 {
		return fmt.Errorf("%.20q follows the JSON object: write one object per line, with nothing between them", rest)
	}
	return nil
}

// fieldName makes "content_type", "contentType" and "Content Type" one name.
func fieldName(key string) string {
	name := strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(key))
	switch name {
	case "lang":
		return "language"
	case "thumbnail":
		return "thumbnailurl"
	}
	return strings.TrimPrefix(name, "searchgov")
}

func setField(p *musterv1.Page, name string, value json.RawMessage) (known bool, err error) {
	switch name {
	case "url":
		p.Url, err = text(value)
	case "title":
		p.Title, err = text(value)
	case "body":
		p.Body, err = text(value)
	case "description":
		p.Description, err = text(value)
	case "language":
		p.Language, err = text(value)
	case "mimetype":
		p.MimeType, err = text(value)
	case "thumbnailurl":
		p.ThumbnailUrl, err = text(value)
	case "created":
		p.Created, err = timestamp(value)
	case "updated":
		p.Updated, err = timestamp(value)
	case "headings":
		p.Headings, err = list(value, "\n")
	case "tags":
		p.Tags, err = list(value, ",;")
	case "audience":
		p.Audience, err = list(value, ",;")
	case "contenttype":
		p.ContentType, err = list(value, ",;")
	case "custom1":
		p.Custom1, err = list(value, ",;")
	case "custom2":
		p.Custom2, err = list(value, ",;")
	case "custom3":
		p.Custom3, err = list(value, ",;")
	default:
		return false, nil
	}
	return true, err
}

// text takes a number too, since exporters write a title such as 1040 as one. Null is empty.
func text(value json.RawMessage) (s string, err error) {
	if isNumber(value) {
		return string(value), nil
	}
	if json.Unmarshal(value, &s) != nil {
		return "", fmt.Errorf("expected text, not %.40q", value)
	}
	return s, nil
}

func isNumber(value json.RawMessage) bool {
	return value[0] == '-' || '0' <= value[0] && value[0] <= '9'
}

// list takes an array, or one string that it splits.
func list(value json.RawMessage, separators string) ([]string, error) {
	var items []json.RawMessage
	if json.Unmarshal(value, &items) != nil {
		s, err := text(value)
		return strings.FieldsFunc(s, func(r rune) bool { return strings.ContainsRune(separators, r) }), err
	}
	values := make([]string, len(items))
	for i, item := range items {
		var err error
		if values[i], err = text(item); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func timestamp(value json.RawMessage) (*timestamppb.Timestamp, error) {
	s, err := text(value)
	if s = strings.TrimSpace(s); s == "" {
		return nil, err
	}
	// Unix time, from 1973 on. Shorter numbers are years and dates such as 20240131.
	switch n, _ := strconv.ParseFloat(s, 64); {
	case 1e8 <= n && n < 1e10:
		return timestamppb.New(time.Unix(int64(n), 0)), nil
	case 1e11 <= n && n < 1e13:
		return timestamppb.New(time.UnixMilli(int64(n))), nil
	}
	t, err := dates.Parse(s)
	if err != nil {
		return nil, err
	}
	return timestamppb.New(t), nil
}
