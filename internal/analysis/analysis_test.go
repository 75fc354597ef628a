package analysis_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/muster-search/muster/internal/analysis"
)

func analyze(text string) (words, codes []string) {
	var a analysis.Analyzer
	for a.Reset(text); a.Next(); {
		words = append(words, string(a.Word))
	}
	for _, code := range a.Codes {
		codes = append(codes, code.Word)
	}
	return words, codes
}

func TestWordsAndCodes(t *testing.T) {
	for _, c := range []struct{ text, words, codes string }{
		{"Renew a PASSPORT.", "renew a passport", ""},
		{"os.path file_name fire&alert", "os path file name fire alert", ""},
		{"U.S. veteran's women’s 5,000 1,2 12,3456", "us veterans womens 5000 1 2 12 3456", ""},
		{"l'avion d’un it's O'Brien", "l avion d un its obrien", ""},
		{"C++ C# vitamin C c++11 a#b", "c++ c# vitamin c c++ 11 a b", ""},
		{"401(k) I-9, COVID‑19 10-10EZ", "401 k i 9 covid 19 10 10ez", "401k i9 covid19 1010ez"},
		{"501(c)(3) e-mail self-employed 1-2-3-4-5", "501 c 3 e mail self employed 1 2 3 4 5", "501c3 email"},
		{"inmigración inmigracio\u0301n Đăng ký Straße", "inmigracion inmigracion dang ky strasse", ""},
		{"beneﬁts eligi\u00adbility Ｗ２ Hawaiʻi", "benefits eligibility w2 hawaii", ""},
		{"请填写W2表格 ガス 여권", "请 填 写 w2 表 格 ガ ス 여 권", ""},
		{"पासपोर्ट мой ёж ΟΔΌΣ", "पासपोर्ट мой еж οδοσ", ""},
		{"wildfire 🔥 \xff\x00 * \"", "wildfire", ""},
		{strings.Repeat("x", 99) + " " + strings.Repeat("ж", 99), strings.Repeat("x", 64) + " " + strings.Repeat("ж", 32), ""},
	} {
		words, codes := analyze(c.text)
		if got := strings.Join(words, " "); got != c.words {
			t.Errorf("words of %q: got %q, want %q", c.text, got, c.words)
		}
		if got := strings.Join(codes, " "); got != c.codes {
			t.Errorf("codes of %q: got %q, want %q", c.text, got, c.codes)
		}
	}
}

func TestStemsFollowTheLanguage(t *testing.T) {
	for _, c := range []struct {
		language, a, b string
		same           bool
	}{
		{"", "running", "runs", true},
		{"es", "vacunas", "vacuna", true},
		{"es", "inmigracion", "inmigraciones", true},
		{"pt", "informacao", "informacoes", true},
		{"es", "running", "runs", false},
		{"vi", "running", "runs", false},
		{"en", "1040s", "1040", false},
	} {
		stemmer := analysis.StemmerFor(c.language)
		if a, b := stemmer.Stem(c.a), stemmer.Stem(c.b); (a == b) != c.same {
			t.Errorf("in %q, %q gives %q and %q gives %q", c.language, c.a, a, c.b, b)
		}
	}
}

// The index relies on these: FTS5 must see each word as one token, and a passage cut at the start
// of a word must give the words that the whole text does.
func FuzzAnalyzer(f *testing.F) {
	for _, seed := range []string{"U.S.A.x c++x 5,000,00 l'a'b", "⑴ ½ ™ ﷺ ǅ", "请W-2表\u0301", "a\xffb", "c#ʼ x.y\u00ad"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		words, _ := analyze(text)
		var s analysis.Scanner
		s.Reset(text)
		for i := 0; s.Next() && i < 50; i++ {
			word := words[i]
			strayASCII := strings.ContainsFunc(word, func(r rune) bool {
				return r < utf8.RuneSelf && !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789+#", r)
			})
			if word == "" || word == "+" || len(word) > analysis.MaxWord || !utf8.ValidString(word) || strayASCII {
				t.Fatalf("%q gives the word %q", text, word)
			}
			before, _ := analyze(text[:s.Start])
			after, _ := analyze(text[s.Start:])
			if len(before) != i || !slices.Equal(after, words[i:]) {
				t.Fatalf("%q cut at %d gives %q and %q, not %q", text, s.Start, before, after, words)
			}
			for stemmer := range analysis.Stemmers {
				if stem := analysis.Stemmer(stemmer).Stem(word); len(stem) > 250 {
					t.Fatalf("%q has a stem too long for the lexicon", word)
				}
			}
		}
	})
}
