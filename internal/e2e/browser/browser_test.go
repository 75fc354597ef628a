// Package browser_test uses the results page and the console in headless Chromium.
package browser_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/muster-search/muster/internal/e2e"
	"github.com/muster-search/muster/internal/testenv"
)

var screenshots = flag.String("screenshots", "", "save a picture of every page, at both widths, in this folder")

func TestMain(m *testing.M) { os.Exit(e2e.Main(m)) }

// A tab is a browser with one tab. Its test fails if a page throws, or breaks its Content-Security-Policy.
type tab struct {
	t    *testing.T
	ctx  context.Context
	base string
}

// newTab can reach 127.0.0.1 and, if sites is not empty, any .gov host at that address.
func newTab(t *testing.T, server *e2e.Server, sites string) *tab {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		testenv.Missing(t, "chromium is not installed")
	}
	hosts := "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
	if sites != "" {
		hosts = "MAP *.gov " + sites + ", " + hosts
	}
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", hosts))...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages := chromedp.Console(ctx)
	var reading sync.WaitGroup
	reading.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			} else if m.IsException() || m.Source == "security" {
				t.Errorf("%s: %s", m.URL, m.Text)
			}
		}
	})
	t.Cleanup(func() { closeTab(); stop(); reading.Wait() })
	return &tab{t, ctx, "http://" + server.HTTP}
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// open takes a URL, or a path of the server.
func (b *tab) open(url string) {
	b.t.Helper()
	if url[0] == '/' {
		url = b.base + url
	}
	b.do(chromedp.Navigate(url))
}

func evaluate[T any](b *tab, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%.200s: %v", script, err)
	}
	return value
}

// await waits for a condition, through any change of page.
func (b *tab) await(condition string) {
	b.t.Helper()
	defer func() {
		if text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("location + document.body.innerText")); b.t.Failed() {
			b.t.Logf("the page is %.1500s", text)
		}
	}()
	testenv.Eventually(b.t, condition, func() bool {
		met, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("document.readyState === 'complete' && Boolean("+condition+")"))
		return err == nil && met
	})
}

func (b *tab) awaitText(text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.body.innerText.includes(%q)", text))
}

func (b *tab) press(keys ...string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(strings.Join(keys, "")))
}

// tabTo presses Tab until the focus is on a control whose name starts with the text, and then the keys.
func (b *tab) tabTo(name string, keys ...string) {
	b.t.Helper()
	for range 300 {
		if strings.HasPrefix(evaluate[string](b, `(e => e.matches("a, button, input, select, textarea") ?
			(e.ariaLabel ?? e.labels?.[0]?.textContent ?? e.textContent).trim() : "")(document.activeElement)`), name) {
			b.press(keys...)
			return
		}
		b.press(kb.Tab)
	}
	b.t.Fatalf("the keyboard cannot reach %q in %s", name, evaluate[string](b, "document.body.innerText"))
}

func (b *tab) signIn(token string) {
	b.t.Helper()
	b.open("/console/")
	b.tabTo("Admin token", token, kb.Enter)
	b.awaitText("Add an agency")
}

var axe = sync.OnceValues(func() ([]byte, error) {
	path, err := exec.Command("../../../scripts/axe").Output()
	if err != nil {
		return nil, err
	}
	return os.ReadFile(strings.TrimSpace(string(path)))
})

// audit checks the page against WCAG 2.1 AA at the widths of a desktop and a phone.
func (b *tab) audit(name string) {
	b.t.Helper()
	source, err := axe()
	if err != nil {
		testenv.Missing(b.t, "scripts/axe failed: "+err.Error())
	}
	evaluate[bool](b, "if (!window.axe) {"+string(source)+"\n}; true")
	for _, width := range []int64{360, 1280} {
		b.do(chromedp.EmulateViewport(width, 800))
		for _, fault := range evaluate[[]string](b, `axe.run({runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"], resultTypes: ["violations"], preload: false}).then(found => [
			...found.violations.map(v => v.id + ": " + v.nodes[0].html + " " + v.nodes[0].failureSummary),
			...(found.passes.length < 5 ? ["axe checked next to nothing"] : []),
			...(document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : []),
			...[...document.images].filter(image => !image.naturalWidth).map(image => "a broken picture: " + image.src),
			...performance.getEntriesByType("resource").filter(r => !r.name.startsWith(location.origin)).map(r => "from another host: " + r.name)])`) {
			b.t.Errorf("%s, %d wide: %s", name, width, fault)
		}
		if *screenshots != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			if err == nil {
				err = os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d.png", name, width)), picture, 0o600)
			}
			if err != nil {
				b.t.Fatal(err)
			}
		}
	}
}
