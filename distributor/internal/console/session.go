package console

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/muster-search/muster/distributor/internal/web"
)

const (
	sessionCookie, noticeCookie = "muster_session", "muster_notice"
	sessionLife                 = 12 * time.Hour
)

// sessions is the admin token. A session is a time signed with it, so it holds on every distributor until that time or a new token.
type sessions string

func (s sessions) sign(until int64) string {
	mac := hmac.New(sha256.New, []byte(s))
	fmt.Fprint(mac, "console until ", until)
	return fmt.Sprintf("%d.%x", until, mac.Sum(nil))
}

func (s sessions) holds(r *http.Request) bool {
	for _, cookie := range r.CookiesNamed(sessionCookie) {
		text, _, _ := strings.Cut(cookie.Value, ".")
		if until, err := strconv.ParseInt(text, 10, 64); err == nil && time.Now().Unix() < until && hmac.Equal([]byte(cookie.Value), []byte(s.sign(until))) {
			return true
		}
	}
	return false
}

// guard shows the sign-in form in the place of any page, at that page's URL.
func (c *console) guard() http.HandlerFunc {
	form := parse("signin")
	return func(w http.ResponseWriter, r *http.Request) {
		v := &visit{Request: r, Title: "Sign in", Section: "sign-in"}
		switch token := strings.TrimSpace(v.signInToken()); {
		case token != "" && subtle.ConstantTimeCompare([]byte(token), []byte(c.sessions)) == 1:
			cookie := newCookie(sessionCookie, c.sessions.sign(time.Now().Add(sessionLife).Unix()))
			cookie.Secure = strings.HasPrefix(web.Origin(r), "https:")
			http.SetCookie(w, cookie)
			back := url.URL{Path: strings.TrimSuffix(r.URL.Path, "sign-out"), RawQuery: strings.TrimPrefix(strings.TrimPrefix(r.URL.RawQuery, signInQuery), "&")}
			http.Redirect(w, r, back.RequestURI(), http.StatusSeeOther)
			return
		case token != "":
			v.Error = "That is not the admin token."
		case c.sessions.holds(r):
			c.mux.ServeHTTP(w, r)
			return
		case r.Method == http.MethodPost && !strings.HasSuffix(r.URL.Path, "/sign-out"):
			v.Error = "You are signed out, so nothing was changed."
		}
		render(w, http.StatusUnauthorized, form, v, "?"+signInQuery+"&"+strings.TrimPrefix(r.URL.RawQuery, signInQuery+"&"))
	}
}

const signInQuery = "sign-in"

func (v *visit) signInToken() string {
	if v.Method != http.MethodPost || !strings.HasPrefix(v.URL.RawQuery, signInQuery) {
		return ""
	}
	return v.PostFormValue("token")
}

// newCookie with no value removes the cookie.
func newCookie(name, value string) *http.Cookie {
	cookie := &http.Cookie{Name: name, Value: value, Path: root, HttpOnly: true, SameSite: http.SameSiteStrictMode}
	if value == "" {
		cookie.MaxAge = -1
	}
	return cookie
}

func signOut(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, newCookie(sessionCookie, ""))
	http.Redirect(w, r, root, http.StatusSeeOther)
}

// leaveNotice is for the page that follows a change.
func leaveNotice(w http.ResponseWriter, notice string) {
	http.SetCookie(w, newCookie(noticeCookie, url.QueryEscape(fmt.Sprintf("%.300s", notice))))
}

// takeNotice leaves it alone for the script's refresh of the page before.
func takeNotice(w http.ResponseWriter, r *http.Request) string {
	cookie, err := r.Cookie(noticeCookie)
	if err != nil || r.Method != http.MethodGet || r.Header.Get("X-Refresh") != "" {
		return ""
	}
	leaveNotice(w, "")
	notice, _ := url.QueryUnescape(cookie.Value) // One that is malformed is not ours, and is not shown.
	return notice
}
