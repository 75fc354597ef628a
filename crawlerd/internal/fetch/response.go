package fetch

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/cespare/xxhash/v2"
)

const (
	// bufferSize is the largest body kept in memory.
	bufferSize = 128 << 10
	// headSize is enough of a body to tell its type.
	headSize = 1 << 10
	// drainSize is the most that is read of an unwanted body in order to keep the connection.
	drainSize = 128 << 10
)

// ErrTooLarge reports a body past its limit.
var ErrTooLarge = errors.New("the body is too large")

// A Response is an answer whose body has not been read.
type Response struct {
	Start  time.Time
	Status int
	Header http.Header
	// Cookies is whether any were sent or set.
	Cookies bool

	client *Client
	answer *http.Response
	reader *bufio.Reader
	done   bool // nothing is gained by reading on
	ctx    context.Context
	cancel context.CancelCauseFunc
}

// Location returns where a redirect leads, as the host spelled it, or "".
func (r *Response) Location() string {
	switch r.Status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return r.Header.Get("Location")
	}
	return ""
}

// Validators returns what makes the next request for the URL conditional.
func (r *Response) Validators() Validators {
	return Validators{ETag: r.Header.Get("Etag"), LastModified: r.Header.Get("Last-Modified")}
}

// Head returns the start of the body without consuming it.
func (r *Response) Head() ([]byte, error) {
	defer r.limitTime(r.client.config.Timeout).Stop()
	head, err := r.source().Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, r.failed(err)
	}
	return head, nil
}

// Prefix returns at most n bytes of the body.
func (r *Response) Prefix(n int64) ([]byte, error) {
	defer r.limitTime(r.client.config.Timeout).Stop()
	prefix, err := io.ReadAll(io.LimitReader(r.source(), n))
	if err != nil {
		return nil, r.failed(err)
	}
	return prefix, nil
}

// ReadPage reads a body of at most limit bytes after decoding. It never waits for room, so that pages keep flowing.
func (r *Response) ReadPage(limit int64) (*Body, error) {
	if r.answer.ContentLength > limit {
		return nil, ErrTooLarge
	}
	defer r.limitTime(2 * r.client.config.Timeout).Stop()
	if !r.client.memory.TryAcquire(bufferSize) {
		return r.spool(r.source(), limit)
	}
	buffer := r.client.buffers.Get().(*[bufferSize]byte)
	defer r.client.buffers.Put(buffer)

	// Not io.ReadFull, which reports a short body and a broken connection alike.
	n, err := 0, error(nil)
	for n < bufferSize && err == nil {
		var more int
		more, err = r.source().Read(buffer[n:])
		n += more
	}
	if !errors.Is(err, io.EOF) || int64(n) > limit {
		defer r.client.memory.Release(bufferSize)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, r.failed(err)
		}
		return r.spool(io.MultiReader(bytes.NewReader(buffer[:n]), r.source()), limit)
	}
	r.done = true
	r.client.memory.Release(bufferSize - int64(n))
	data := bytes.Clone(buffer[:n])
	return &Body{Size: int64(n), Sum: xxhash.Sum64(data), data: data, release: func() { r.client.memory.Release(int64(n)) }}, nil
}

// Length returns the size that the body will have, or -1 if the answer does not say.
func (r *Response) Length() int64 { return r.answer.ContentLength }

// ReadDocument reads a body of at most limit bytes after decoding into a file.
func (r *Response) ReadDocument(limit int64) (*Body, error) {
	if r.answer.ContentLength > limit {
		return nil, ErrTooLarge
	}
	defer r.limitTime(10 * r.client.config.Timeout).Stop()
	return r.spool(r.source(), limit)
}

func (r *Response) spool(source io.Reader, limit int64) (*Body, error) {
	r.done = true
	file, err := os.CreateTemp(r.client.config.SpoolDir, "body-")
	if err != nil {
		return nil, fmt.Errorf("spool a body: %w", err)
	}
	// A file with no name cannot outlive a crash.
	if err := os.Remove(file.Name()); err != nil {
		file.Close()
		return nil, fmt.Errorf("spool a body: %w", err)
	}
	sum := xxhash.New()
	size, err := io.Copy(io.MultiWriter(file, sum), io.LimitReader(source, limit+1))
	if err == nil && size <= limit {
		return &Body{Size: size, Sum: sum.Sum64(), file: file, release: func() {}}, nil
	}
	file.Close()
	if _, ours := errors.AsType[*os.PathError](err); ours {
		return nil, fmt.Errorf("spool a body: %w", err)
	} else if err != nil {
		return nil, r.failed(err)
	}
	return nil, ErrTooLarge
}

// Close frees the connection for the next request, or drops it if much of the body is left.
func (r *Response) Close() {
	if !r.done && r.answer.ContentLength <= drainSize {
		timer := r.limitTime(min(r.client.config.Timeout, time.Second))
		_, _ = io.CopyN(io.Discard, r.answer.Body, drainSize+1) // a failure costs only the connection
		timer.Stop()
	}
	r.answer.Body.Close()
	r.cancel(nil)
}

func (r *Response) source() *bufio.Reader {
	if r.reader == nil {
		r.reader = bufio.NewReaderSize(r.answer.Body, headSize)
	}
	return r.reader
}

func (r *Response) limitTime(limit time.Duration) *time.Timer {
	return time.AfterFunc(limit, func() { r.cancel(fmt.Errorf("not finished after %s", limit)) })
}

func (r *Response) failed(err error) error {
	r.done = true
	if cause := context.Cause(r.ctx); cause != nil {
		err = cause
	}
	return &Error{Start: r.Start, Err: fmt.Errorf("read the body: %w", err)}
}
