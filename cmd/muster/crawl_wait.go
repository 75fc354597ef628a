package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/crawljob"
	"github.com/muster-search/muster/internal/terminal"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// awaitCrawls shows progress until the given crawls have ended, then prints how. It fails unless all ended well.
func (c *client) awaitCrawls(ctx context.Context, name string, crawls []*musterv1.DomainCrawl) error {
	followed := map[string]bool{}
	for _, d := range crawls {
		followed[d.GetDomain()] = true
	}
	show, stop := showCrawls(c.stderr)
	defer stop()
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		listed, err := c.crawls().ListCrawls(ctx, &musterv1.ListCrawlsRequest{Name: name})
		if err != nil {
			return err
		}
		for _, d := range listed.GetCrawls() {
			// A crawl is not all searchable until the site it moved to is, and the domains that took up its links.
			if followed[d.GetDomain()] {
				followed[d.GetCrawl().GetMovedTo()] = true
			} else if crawljob.Active(d.GetCrawl()) && d.GetCrawl().GetFinished() != nil {
				followed[d.GetDomain()] = true
			}
		}
		crawls = slices.DeleteFunc(listed.GetCrawls(), func(d *musterv1.DomainCrawl) bool { return !followed[d.GetDomain()] })
		if !slices.ContainsFunc(crawls, unfinished) {
			break
		}
		show(crawls)
		if err := cluster.Sleep(ctx, pause); err != nil {
			return err
		}
	}
	stop()
	if err := c.crawlTable(crawls); err != nil {
		return err
	}
	var failures []string
	for _, d := range crawls {
		if d.GetCrawl().GetState() != crawljob.Done {
			failures = append(failures, fmt.Sprintf("%s: %s", d.GetDomain(), cmp.Or(d.GetCrawl().GetWarning(), stateOf(d.GetCrawl()))))
		}
	}
	if len(failures) > 0 {
		return fmt.Errorf("%s did not end well:\n%s", counted(len(failures), "crawl"), strings.Join(failures, "\n"))
	}
	return nil
}

func unfinished(d *musterv1.DomainCrawl) bool {
	return crawljob.Active(d.GetCrawl()) || d.GetCrawl().GetState() == crawljob.Paused
}

// crawlNote says what holds a crawl up, or what is wrong with it.
func crawlNote(crawl *musterv1.Crawl) string {
	switch {
	case crawljob.Active(crawl) && time.Until(crawl.GetNotBefore().AsTime()) > 0:
		return "the host has asked for a pause until " + crawl.GetNotBefore().AsTime().Local().Format(time.DateTime)
	case crawl.GetState() == crawljob.Queued:
		return "waiting for a crawler"
	}
	return crawl.GetWarning()
}

func crawlLine(crawl *musterv1.Crawl) string {
	p := crawl.GetProgress()
	line := fmt.Sprintf("%s, %s, %s of %s URLs", stateOf(crawl), counted(p.GetPages(), "page"), number(p.GetVisited()), number(p.GetVisited()+p.GetQueued()))
	if note := crawlNote(crawl); note != "" {
		line += "; " + note
	}
	return terminal.Line(line)
}

// showCrawls draws a bar for each domain on a terminal, and elsewhere prints a line for each every few seconds.
func showCrawls(w io.Writer) (show func([]*musterv1.DomainCrawl), stop func()) {
	if terminal.Is(w) {
		bars := &crawlBars{progress: mpb.New(mpb.WithOutput(w), mpb.WithWidth(24)), bars: map[string]*crawlBar{}}
		return bars.show, bars.stop
	}
	last := time.Now()
	return func(crawls []*musterv1.DomainCrawl) {
		if time.Since(last) < 5*time.Second {
			return
		}
		last = time.Now()
		for _, d := range crawls {
			if unfinished(d) {
				fmt.Fprintf(w, "%s: %s\n", terminal.Line(d.GetDomain()), crawlLine(d.GetCrawl()))
			}
		}
	}, func() {}
}

type crawlBars struct {
	progress *mpb.Progress
	bars     map[string]*crawlBar
}

type crawlBar struct {
	*mpb.Bar
	crawl atomic.Pointer[musterv1.Crawl]
}

func (b *crawlBars) show(crawls []*musterv1.DomainCrawl) {
	for _, d := range crawls {
		bar := b.bars[d.GetDomain()]
		if bar == nil {
			bar = new(crawlBar)
			bar.Bar = b.progress.AddBar(0,
				mpb.PrependDecorators(decor.Name(terminal.Line(d.GetDomain()), decor.WCSyncSpaceR)),
				mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return crawlLine(bar.crawl.Load()) })))
			b.bars[d.GetDomain()] = bar
		}
		p := d.GetCrawl().GetProgress()
		bar.crawl.Store(d.GetCrawl())
		bar.SetTotal(int64(p.GetVisited()+p.GetQueued()), false)
		bar.SetCurrent(int64(p.GetVisited()))
	}
}

// stop clears the bars. It may be called again.
func (b *crawlBars) stop() {
	if b.bars == nil {
		return
	}
	for _, bar := range b.bars {
		bar.Abort(true)
	}
	b.bars = nil
	b.progress.Wait()
}
