// Package analytics counts each agency's searches and clicks. A search only joins a queue. Away from it,
// the queries are redacted and summed, and each day's sums are added to a record in NATS that all
// distributors share. Nothing about the visitor reaches this package.
package analytics

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/clusterpb"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	// interval is the most that a kill can lose.
	interval = 10 * time.Second
	// maxQueued and maxQueuedQuery bound the queue's memory. It is emptied long before it is full.
	maxQueued, maxQueuedQuery = 1 << 15, 512
)

// Config is what a Recorder needs.
type Config struct {
	// Name is the distributor's.
	Name      string
	JetStream jetstream.JetStream
	// Retention is how long a day's record is kept after its last change.
	Retention time.Duration
	Logger    *slog.Logger
}

// A Recorder is safe for concurrent use. A nil one counts nothing.
type Recorder struct {
	store  store
	logger *slog.Logger
	now    func() time.Time
	full   chan struct{}

	queueing sync.Mutex
	queue    []event
	dropped  int

	summing sync.Mutex
	sums    map[dayKey]*clusterpb.AnalyticsDay

	writing sync.Mutex
	// unsure has the batches that may or may not be stored. Each is tried again, unchanged, before its day's next.
	unsure map[dayKey]batch
}

type event struct {
	agency, query string
	at            time.Time
	total         uint32
	click, noHits bool
}

// New returns nil if nothing is to be kept.
func New(config Config) *Recorder {
	if config.Retention <= 0 {
		return nil
	}
	return &Recorder{
		store: store{js: config.JetStream, writer: config.Name, retention: max(config.Retention, time.Second)}, logger: config.Logger,
		now: time.Now, full: make(chan struct{}, 1), sums: map[dayKey]*clusterpb.AnalyticsDay{}, unsure: map[dayKey]batch{},
	}
}

// Search counts a search, given its first page.
func (r *Recorder) Search(agency, query string, answer *musterv1.SearchResponse) {
	noHits := answer.GetTotal() == 0 && len(answer.GetBestBets()) == 0 && answer.GetRouteTo() == ""
	r.add(event{agency: agency, query: query, total: answer.GetTotal(), noHits: noHits})
}

// Click counts a click on a link that a query showed.
func (r *Recorder) Click(agency, query string) {
	r.add(event{agency: agency, query: query, click: true})
}

func (r *Recorder) add(e event) {
	if r == nil {
		return
	}
	if len(e.query) > maxQueuedQuery {
		// Half a word might be half an e-mail address, which would not be known for one.
		e.query = e.query[:strings.LastIndexByte(e.query[:maxQueuedQuery], ' ')+1] + "…"
	}
	e.query, e.at = strings.Clone(e.query), r.now()
	r.queueing.Lock()
	defer r.queueing.Unlock()
	if len(r.queue) == maxQueued {
		r.dropped++
	} else if r.queue = append(r.queue, e); len(r.queue) == maxQueued/32 {
		select {
		case r.full <- struct{}{}:
		default:
		}
	}
}

// Run sums and stores until ctx is done, and then stores what is left.
func (r *Recorder) Run(ctx context.Context) {
	if r == nil {
		return
	}
	var summer sync.WaitGroup
	defer summer.Wait()
	summer.Go(func() {
		for {
			select {
			case <-r.full:
				r.sum()
			case <-ctx.Done():
				return
			}
		}
	})
	for configured := false; cluster.Sleep(ctx, interval) == nil; {
		configured = configured || r.store.configure(ctx) == nil
		if err := r.flush(ctx); err != nil {
			r.logger.Debug("the analytics cannot be stored yet", "error", err)
		}
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if err := r.flush(last); err != nil {
		r.logger.Warn("the latest analytics are lost", "error", err)
	}
}

// sum empties the queue into the days' sums.
func (r *Recorder) sum() {
	r.summing.Lock()
	defer r.summing.Unlock()
	r.queueing.Lock()
	events, dropped := r.queue, r.dropped
	r.queue, r.dropped = nil, 0
	r.queueing.Unlock()
	if dropped > 0 {
		r.logger.Warn("some searches came too fast to be counted", "searches", dropped)
	}
	for _, e := range events {
		key := dayKey{e.agency, e.at.UTC().Format(time.DateOnly)}
		if r.sums[key] == nil {
			r.sums[key] = newDay()
		}
		day, query, usage := r.sums[key], redact(e.query), &musterv1.Usage{Clicks: 1}
		if !e.click {
			if usage.Clicks, usage.Searches = 0, 1; e.noHits {
				usage.NoHits = 1
			}
			// To the second, a search could be matched with a web server's log of addresses.
			past := &musterv1.PastSearch{Time: timestamppb.New(e.at.Truncate(time.Minute)), Query: query, Total: e.total}
			day.Latest = slices.Insert(day.Latest[:min(len(day.Latest), maxLatest-1)], 0, past)
		}
		grow(day.Total, usage)
		if count(day, query, usage); len(day.Queries) > 2*maxQueries {
			trim(day, nil, maxQueries)
		}
	}
}

// flush stores all that has been counted. What fails is kept for the next time.
func (r *Recorder) flush(ctx context.Context) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	r.sum()
	if err := r.writeUnsure(ctx); err != nil {
		return err
	}
	r.summing.Lock()
	for key, day := range r.sums {
		r.unsure[key] = batch{rand.Uint64() | 1, day}
	}
	clear(r.sums)
	r.summing.Unlock()
	return r.writeUnsure(ctx)
}

func (r *Recorder) writeUnsure(ctx context.Context) error {
	for key, b := range r.unsure {
		if err := r.store.add(ctx, key, b); err != nil {
			return err
		}
		delete(r.unsure, key)
	}
	return nil
}
