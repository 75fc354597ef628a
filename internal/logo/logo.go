// Package logo says which pictures may be an agency's logo.
package logo

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
)

// MaxBytes is small because a logo is part of its agency's record in the catalog.
const MaxBytes = 64 << 10

// MediaType returns a logo's type, or why it cannot be one.
func MediaType(data []byte) (string, error) {
	switch kind := http.DetectContentType(data); {
	case len(data) > MaxBytes:
		return "", fmt.Errorf("the logo is over the limit of %d KiB; it is shown 48 pixels high, so scale it down", MaxBytes>>10)
	case kind == "image/png" || kind == "image/jpeg" || kind == "image/gif" || kind == "image/webp":
		return kind, nil
	case strings.HasPrefix(kind, "text/") && bytes.Contains(data, []byte("<svg")):
		return "image/svg+xml", nil
	}
	return "", errors.New("the logo is not a PNG, JPEG, GIF, WebP or SVG picture")
}

// Read reads and checks a logo.
func Read(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err == nil {
		_, err = MediaType(data)
	}
	return data, err
}

// ReadFile is Read for a file. An empty path is no logo.
func ReadFile(path string) ([]byte, error) {
	if path == "" {
		return []byte{}, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the logo: %w", err)
	}
	defer file.Close()
	data, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}
