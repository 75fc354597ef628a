package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptrace"
	"sync/atomic"
	"time"
)

// ErrPlainHTTP reports a host that answered a TLS handshake with something else.
var ErrPlainHTTP = errors.New("the server does not speak TLS")

// A Host sends one domain's requests, at its pace.
type Host struct {
	pace
	client *Client
	permit func() error
	jar    *cookiejar.Jar
}

// Host returns a new Host, whose first request waits one delay: another crawler, or this one before a
// restart, may have sent one just now. Permit is asked immediately before each request.
func (c *Client) Host(delay time.Duration, permit func() error) *Host {
	jar, _ := cookiejar.New(nil) // never fails
	return &Host{pace: pace{delay: delay, last: time.Now()}, client: c, permit: permit, jar: jar}
}

// Validators make a request conditional.
type Validators struct {
	ETag, LastModified string
}

// Get waits for the host's turn and sends a request. The caller closes the response.
func (h *Host) Get(ctx context.Context, url string, known Validators) (*Response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	var sent, answered atomic.Pointer[time.Time]
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteHeaders:         func() { sent.Store(new(time.Now())) },
		GotFirstResponseByte: func() { answered.Store(new(time.Now())) },
		// net/http repeats a request by itself when a reused connection fails. The repeat waits its turn too.
		GetConn: func(string) {
			if sent.Swap(nil) != nil {
				h.received(time.Time{}, time.Now())
				if err := h.turn(ctx); err != nil {
					cancel(err)
				}
			}
		},
	})
	request, err := h.request(traced, url, known)
	if err == nil {
		err = h.turn(ctx)
	}
	if err != nil {
		cancel(nil)
		return nil, err
	}

	start := time.Now()
	answer, err := h.client.transport.RoundTrip(request) //nolint:bodyclose // Response.Close does
	if from, to := sent.Load(), answered.Load(); err == nil && from != nil && to != nil {
		h.received(*from, *to)
	} else {
		h.received(time.Time{}, time.Now())
	}
	if err != nil {
		cancel(nil)
		h.client.config.Observe(0, time.Since(start))
		if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
			err = ErrPlainHTTP
		}
		return nil, &Error{Start: start, Err: err}
	}

	h.client.config.Observe(answer.StatusCode, time.Since(start))
	response := &Response{Start: start, Status: answer.StatusCode, Header: answer.Header, client: h.client, answer: answer, ctx: ctx, cancel: cancel}
	// Only redirects may set cookies. That gets past a cookie check, and no page changes how later ones look.
	if response.Location() != "" {
		h.jar.SetCookies(request.URL, answer.Cookies())
	}
	response.Cookies = len(request.Header["Cookie"]) > 0 || len(answer.Header["Set-Cookie"]) > 0
	return response, nil
}

func (h *Host) turn(ctx context.Context) error {
	if err := h.Wait(ctx); err != nil {
		return err
	}
	return h.permit()
}

func (h *Host) request(ctx context.Context, url string, known Validators) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, &Error{Start: time.Now(), Err: fmt.Errorf("cannot be requested: %w", err)}
	}
	request.Header.Set("User-Agent", h.client.config.UserAgent)
	request.Header.Set("Accept", "text/html,application/xhtml+xml,*/*;q=0.8")
	if known.ETag != "" {
		request.Header.Set("If-None-Match", known.ETag)
	}
	if known.LastModified != "" {
		request.Header.Set("If-Modified-Since", known.LastModified)
	}
	for _, cookie := range h.jar.Cookies(request.URL) {
		request.AddCookie(cookie)
	}
	return request, nil
}

// An Error is a failure of the host or of the way to it. Any other error is the crawler's own.
type Error struct {
	Start time.Time
	Err   error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }
