package controls

import (
	"fmt"
	"slices"
	"strings"

	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// NewTakedown returns the takedown of a page, or of the folder at its URL, and the domain that it belongs to.
func NewTakedown(raw string, folder bool) (domain string, _ *musterv1.Takedown, _ error) {
	if raw = strings.TrimSpace(raw); !strings.Contains(raw, "://") {
		raw = "https://" + raw
	}
	url, err := webURL(raw)
	if err != nil {
		return "", nil, err
	}
	path, _, _ := strings.Cut(weburl.Path(url), "#")
	if folder {
		path, _, _ = strings.Cut(path, "?")
		path = strings.TrimRight(path, "/") + "/"
	}
	return weburl.Domain(url), &musterv1.Takedown{Path: path, Folder: folder}, nil
}

// TakenDown reports whether any of a domain's takedowns covers one of its normalised URLs.
func TakenDown(takedowns []*musterv1.Takedown, url string) bool {
	path, _, _ := strings.Cut(weburl.Path(url), "#")
	return slices.ContainsFunc(takedowns, func(t *musterv1.Takedown) bool {
		return path == t.GetPath() || t.GetFolder() && strings.HasPrefix(path, t.GetPath())
	})
}

// Add returns the takedowns with one more, unless it is there already.
func Add(takedowns []*musterv1.Takedown, t *musterv1.Takedown) []*musterv1.Takedown {
	return put(takedowns, []*musterv1.Takedown{t}, takedownKey)
}

// Lift returns the takedowns without some, and whether each of those was there.
func Lift(takedowns []*musterv1.Takedown, gone ...*musterv1.Takedown) (_ []*musterv1.Takedown, all bool) {
	all = true
	takedowns = remove(takedowns, gone, takedownKey, func(string) { all = false })
	return takedowns, all
}

func takedownKey(t *musterv1.Takedown) string { return fmt.Sprint(t.GetFolder(), t.GetPath()) }
