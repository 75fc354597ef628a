package web

import (
	"encoding/hex"
	"fmt"
	"math"
	"net/http"
)

// serveColour serves an agency's colour as a style sheet, since a page may have no style of its own.
func serveColour(w http.ResponseWriter, r *http.Request) {
	rgb, err := hex.DecodeString(r.PathValue("hex"))
	if err != nil || len(rgb) != 3 {
		http.NotFound(w, r)
		return
	}
	File(w, "text/css; charset=utf-8", Forever, fmt.Appendf(nil, ":root { --brand: #%x; --on-brand: %s; }\n", rgb, textOn([3]byte(rgb))))
}

// textOn picks white or black. On any colour, one of them has WCAG's contrast of 4.5.
func textOn(rgb [3]byte) string {
	var luminance float64
	for i, weight := range [...]float64{0.2126, 0.7152, 0.0722} {
		c := float64(rgb[i]) / 255
		if c <= 0.04045 {
			luminance += weight * c / 12.92
		} else {
			luminance += weight * math.Pow((c+0.055)/1.055, 2.4)
		}
	}
	if 1.05/(luminance+0.05) >= 4.55 {
		return "#fff"
	}
	return "#000"
}
