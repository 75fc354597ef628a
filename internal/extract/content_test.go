package extract

import (
	"strings"
	"testing"
)

const (
	article     = `<h1>Camping</h1><p>Sites open in May.</p>`
	articleText = "Camping\nSites open in May."
	menuLinks   = `<a href=/a>About us</a> <a href=/b>Newsroom</a> <a href=/c>Contact</a>`
)

func TestChromeIsLeftOut(t *testing.T) {
	for name, source := range map[string]string{
		"around main":       `<p>Alert</p><main>` + article + `</main><p>Small print</p>`,
		"landmarks":         `<header>Parks</header><nav>Menu</nav>` + article + `<aside>Sign up for our news.</aside><footer>Address</footer>`,
		"roles":             `<div role=banner>Parks</div><div role=search>Find</div>` + article + `<div role=contentinfo>Address</div>`,
		"names":             `<div id=siteHeader>Parks</div><div class="top_nav">Menu</div>` + article + `<div class=sidebar>Sign up.</div><div id=pagefooter>Address</div>`,
		"site name as h1":   `<header><h1>Parks</h1><p>For everyone</p></header>` + article,
		"title as h2":       `<div id=header><h1>Parks</h1></div><h2>Camping</h2><p>Sites open in May.`,
		"inside main":       `<main><ol class=usa-breadcrumb><li>Home</ol>` + article + `<aside>` + menuLinks + `</aside><a href=#top>Back to top</a></main>`,
		"cookie notice":     article + `<div class="cookie-banner">We use cookies. <button>Accept</button></div>`,
		"cookie notice id":  article + `<div id="cookie-consent"><h2>Cookies</h2><p>We use them.</p></div><footer>Address</footer>`,
		"skip link":         `<a href="#c">Skip to main content</a>` + article,
		"share icons":       `<main>` + article + `<div id=share>Share this: <a href=/f><img alt=F></a><a href=/t><img alt=T></a></div></main>`,
		"unnamed menus":     `<table><tr><td><ul><li><a href=/a>About</a><li><a href=/b>News</a></ul><td>` + article + `</table><p>` + menuLinks + `<p>© 2024 Parks`,
		"outside content":   `<div id=content>` + article + `</div><ul><li><a href=/a>About</a><li><a href=/b>News</a></ul>`,
		"body in a form":    `<form id=aspnetForm><div class=TopNavigation>Menu</div><select><option>One</select>` + article + `</form>`,
		"hidden":            article + `<p hidden>a<p style="DISPLAY: none">b<p aria-hidden=true>c<p class=sr-only>d<p class=hidden>e<noscript>f</noscript>`,
		"not text":          article + `<script>a</script><style>b</style><template>c</template><svg><text>d</text></svg><!-- e -->`,
		"layout names":      `<div class="sidebar-left layout"><div class=menu>Menu</div>` + article + `</div>`,
		"empty main":        `<main></main><nav>Menu</nav>` + article,
		"header not closed": `<header><nav>Menu</nav><main>` + article + `</main>`,
		"shown by a script": `<div style="display:none"><nav>Menu</nav>` + article + `</div>`,
	} {
		if got := extractHTML(t, source).Page.Body; got != articleText {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestContentIsKept(t *testing.T) {
	long := strings.Repeat("A sentence of some length. ", 10)
	for name, source := range map[string]string{
		"an article's header":   `<article><header><h1>T</h1><p>kept</p></header><p>` + long + `</article>`,
		"a page header":         `<div class=page-header><h1>T</h1><p>kept</p></div><p>` + long,
		"a card's header":       article + `<div class=card-header>kept</div>`,
		"a closed accordion":    article + `<h3><button aria-controls=a>Question</button></h3><div id=a hidden>kept</div>`,
		"an accordion's button": article + `<button class=usa-accordion__button>kept</button>`,
		"a closed tab":          article + `<div role=tabpanel aria-hidden=true>kept</div>`,
		"details":               article + `<details><summary>More</summary>kept</details>`,
		"shown on wide screens": article + `<div class="hidden md:block">kept</div>`,
		"a call-out":            `<main>` + article + `<aside>kept</aside></main>`,
		"complementary parts":   `<main>` + article + `<article role=complementary>kept</article></main>`,
		"a book's sidebar":      `<div class=section>` + article + long + `<div class=sidebar>kept ` + long + `</div></div>`,
		"a section on cookies":  `<main>` + article + `<div id=cookie-notice><h2>Cookie notice</h2><p>kept</div></main>`,
		"a list of links":       `<h1>Forms</h1><ul><li><a href=/a>kept</a><li><a href=/b>Refund</a><li><a href=/c>Permit</a></ul>`,
		"only links":            `<ul><li><a href=/a>kept</a><li><a href=/b>Refund</a></ul>`,
		"links without heading": `<p>Pick a form.</p><ul><li><a href=/a>kept</a><li><a href=/b>Refund</a></ul><p>` + long + `<h2>Help</h2>`,
		"a lunch menu":          `<main>` + article + `<div class=menu>Soup, kept warm</div></main>`,
		"has-sidebar":           article + long + `<div class=has-sidebar>kept</div>`,
		"a second main":         `<main>` + article + `</main><main>kept</main>`,
		"text outside main":     `<main>Loading</main>` + article + strings.Repeat(long, 4) + `kept`,
		"a custom element":      `<main><usa-alert>kept</usa-alert></main>`,
		"a quotation's footer":  article + `<blockquote>Words<footer>kept</footer></blockquote>`,
		"highlighted code":      article + `<pre><span class=header>kept</span></pre>`,
	} {
		if got := extractHTML(t, source).Page.Body; !strings.Contains(got, "kept") {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestWordsAndLines(t *testing.T) {
	for source, want := range map[string]string{
		`<p>un<b>broken</b> word<p>next<br>line`:                   "unbroken word\nnext\nline",
		`<table><tr><td>a<td>b<tr><th>c<td>d</table>`:              "a b\nc d",
		"<pre>a  b\n\n c</pre>":                                    "a b\nc",
		`<p>fees<sup>2</sup> on the 1<sup>st</sup>`:                "fees 2 on the 1st",
		`<p>a<p><span hidden>x</span>b <span hidden>y</span>c`:     "a\nb c",
		`<p>a<span hidden>x </span> b`:                             "a b",
		`<p>beneﬁts&nbsp;for eligi&shy;ble <code>&lt;b&gt;</code>`: "benefits for eligible <b>",
	} {
		if got := extractHTML(t, source).Page.Body; got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}
