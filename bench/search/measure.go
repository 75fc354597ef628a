package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"
)

// searchFunc runs an all-words query for its top ten, and returns how many hits it got.
type searchFunc func(ctx context.Context, query string) (hits int, err error)

// contender is one engine doing one job, with its times.
type contender struct {
	name   string
	search searchFunc
	// peer is the contender whose times it is compared with.
	peer  *contender
	times []time.Duration
	hits  int
}

// turn is how many queries a contender runs before the next does. Taking turns puts the machine's
// noise on all of them alike.
const turn = 50

// race has every contender run every query once, and keeps only this run's times.
func race(ctx context.Context, contenders []*contender, queries []string) error {
	for _, c := range contenders {
		c.times, c.hits = nil, 0
	}
	for batch := range slices.Chunk(queries, turn) {
		for _, c := range contenders {
			for _, query := range batch {
				start := time.Now()
				hits, err := c.search(ctx, query)
				if err != nil {
					return fmt.Errorf("%s, %q: %w", c.name, query, err)
				}
				c.times, c.hits = append(c.times, time.Since(start)), c.hits+hits
			}
		}
	}
	return nil
}

// summary returns the mean, the median and the 99th percentile, in milliseconds.
func (c *contender) summary() [3]float64 {
	times := slices.Sorted(slices.Values(c.times))
	var sum time.Duration
	for _, t := range times {
		sum += t
	}
	ms := func(d time.Duration) float64 { return d.Seconds() * 1000 }
	return [3]float64{ms(sum) / float64(len(times)), ms(times[len(times)/2]), ms(times[len(times)*99/100])}
}

func report(to io.Writer, title string, contenders []*contender) {
	fmt.Fprintf(to, "\n%s\n\n| | Mean | p50 | p99 | Hits shown |\n|---|---|---|---|---|\n", title)
	for _, c := range contenders {
		fmt.Fprintf(to, "| %s |", c.name)
		for i, ms := range c.summary() {
			if fmt.Fprintf(to, " %.2f ms", ms); c.peer != nil {
				fmt.Fprintf(to, " (%.1fx)", c.peer.summary()[i]/ms)
			}
			fmt.Fprint(to, " |")
		}
		fmt.Fprintf(to, " %d |\n", c.hits)
	}
}
