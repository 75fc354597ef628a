package console

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/distributor/internal/web"
)

func invalid(format string, args ...any) error {
	return status.Errorf(codes.InvalidArgument, format, args...)
}

// message makes a sentence of an error. One that starts with a name keeps its letter case.
func message(err error) string {
	text := status.Convert(err).Message()
	if first, _, _ := strings.Cut(text, " "); first != "" && strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") == "" {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.ReplaceAll(strings.TrimSuffix(text, "."), "`", "") + "."
}

func (v *visit) readForm() error {
	err := v.ParseForm()
	if err == nil {
		err = v.ParseMultipartForm(maxForm)
	}
	if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return invalid("the form is malformed, or over the limit of %d MiB", maxForm>>20)
	}
	return nil
}

func (v *visit) field(name string) string {
	return strings.TrimSpace(strings.ToValidUTF8(v.PostForm.Get(name), "\ufffd"))
}

func (v *visit) ticked(name string) bool { return v.field(name) != "" }

// items returns those of a field that is a list with commas, or with a line for each.
func (v *visit) items(name string) []string {
	return strings.FieldsFunc(v.field(name), func(r rune) bool { return r == ',' || r == '\n' })
}

// upload reads a file field, and reports whether a file was chosen.
func upload[T any](v *visit, name string, read func(io.Reader) (T, error)) (value T, chosen bool, _ error) {
	if v.MultipartForm == nil || len(v.MultipartForm.File[name]) == 0 {
		return value, false, nil
	}
	file, header, err := v.FormFile(name)
	if err != nil {
		return value, true, err
	}
	defer file.Close()
	if value, err = read(file); err != nil {
		return value, true, invalid("%.100s: %v", header.Filename, err)
	}
	return value, true, nil
}

// fill gives a form its stored values, unless it is being shown again.
func (v *visit) fill(values map[string]string) {
	if v.Values.Get("action") == "save" {
		return
	}
	for name, value := range values {
		v.Values.Set(name, value)
	}
}

func tick(on bool) string {
	if on {
		return "on"
	}
	return ""
}

func download(w http.ResponseWriter, name ...string) {
	web.FileHeaders(w, "text/csv; charset=utf-8", web.Never)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": strings.Join(name, "-") + ".csv"}))
	// Excel takes a file for UTF-8 only by this mark.
	fmt.Fprint(w, "\ufeff")
}

// Parameter returns one of the URL's.
func (v *visit) Parameter(name string) string {
	return strings.TrimSpace(strings.ToValidUTF8(v.URL.Query().Get(name), "\ufffd"))
}

// Link returns this page's URL with one parameter changed.
func (v *visit) Link(name, value string) string {
	values := v.URL.Query()
	values.Set(name, value)
	return (&url.URL{Path: v.URL.Path, RawQuery: values.Encode()}).RequestURI()
}
