package fetch

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// A Body is a whole response body, in memory or in a file. It counts against a budget until it is closed.
type Body struct {
	Size int64
	// Sum is a hash of the bytes.
	Sum uint64

	data    []byte
	file    *os.File
	release func()
}

// Reader returns a new reader of the body.
func (b *Body) Reader() *io.SectionReader {
	if b.file != nil {
		return io.NewSectionReader(b.file, 0, b.Size)
	}
	return io.NewSectionReader(bytes.NewReader(b.data), 0, b.Size)
}

// Bytes returns the body in memory.
func (b *Body) Bytes() ([]byte, error) {
	if b.file == nil {
		return b.data, nil
	}
	data := make([]byte, b.Size)
	if _, err := io.ReadFull(b.Reader(), data); err != nil {
		return nil, fmt.Errorf("read a spooled body: %w", err)
	}
	return data, nil
}

// Close frees the body.
func (b *Body) Close() {
	if b.file != nil {
		b.file.Close()
	}
	b.release()
}
