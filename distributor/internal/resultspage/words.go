package resultspage

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// words are all that the page says, in one language. A %s takes a value.
type words struct {
	Code, OtherCode, OtherName string
	// dateLayout is that of since_date and until_date.
	dateLayout, dateFormat string
	months                 [12]string

	Search, SearchIn, Suggestions, Skip, Results, ResultsFor, OneResultFor, PageOf           string
	Sort, Relevance, Newest, Filter, Filters, More, Remove, ClearFilters                     string
	Recommended, ShowingFor, SearchInstead, DidYouMean, Relaxed, Missing, Waiting, AndOthers string
	Pages, Page, Previous, Next, Since, Until, Except, Footer                                string
	NoResults, Prompt, Unavailable, Busy, Refused, BadDate, Unknown, UnknownHelp, TryAgain   string
	Advice, Tips                                                                             []string
	// labels name the filters and the periods.
	labels map[string]string
}

var english = words{
	Code: "en", OtherCode: "es", OtherName: "Español", dateLayout: "1/2/2006", dateFormat: "%[2]s %[1]d, %[3]d",
	months: [12]string{"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"},

	Search: "Search", SearchIn: "Search %s", Suggestions: "Suggestions", Skip: "Skip to the results",
	Results: "Results", ResultsFor: "%s results for", OneResultFor: "1 result for", PageOf: "page %d",
	Sort: "Sort:", Relevance: "Best match", Newest: "Newest", Filter: "Filter", Filters: "Filter results", More: "Show more",
	Remove: "Remove filter:", ClearFilters: "Search again without the filters",
	Recommended: "Recommended", ShowingFor: "Showing results for", SearchInstead: "Search instead for", DidYouMean: "Did you mean",
	Relaxed:   "No page has all of your words. These pages have some of them.",
	Missing:   "Some results are missing, because we could not search %s just now. Please try again later.",
	Waiting:   "Still searching %s…",
	AndOthers: "%s and %d more",
	Pages:     "Pages of results", Page: "Page", Previous: "Previous", Next: "Next",
	Since: "From", Until: "To", Except: "Not in", Footer: "Results come from the websites of %s.",
	NoResults: "No results for", Prompt: "What are you looking for?",
	Unavailable: "Search is not available right now", Busy: "Search is busy right now", Refused: "We could not run that search",
	BadDate: "Please give dates as month/day/year, such as 1/31/2030.", TryAgain: "Please try again in a moment.",
	Unknown: "This search page does not exist", UnknownHelp: "Go back to the site that you came from, and try its search box again.",
	Advice: []string{"Check the spelling.", "Try fewer words, or more general ones.", "Try another word for the same thing."},
	Tips: []string{
		`Put quotes around words that must be side by side: "social security"`,
		"Put a minus before a word to leave it out: forms -draft",
		"Ask for one kind of file: report filetype:pdf",
	},
	labels: map[string]string{
		"domain": "Site", "sitelimit": "Only in", "mime_type": "File type", "language": "Language", "tbs": "Updated", "tags": "Topic", "audience": "Audience",
		"content_type": "Content type", "searchgov_custom1": "Category", "searchgov_custom2": "Subcategory", "searchgov_custom3": "Other category",
		"h": "Past hour", "d": "Past day", "w": "Past week", "m": "Past month", "y": "Past year", "html": "Web page",
	},
}

var spanish = words{
	Code: "es", OtherCode: "en", OtherName: "English", dateLayout: "2/1/2006", dateFormat: "%d %s %d",
	months: [12]string{"ene", "feb", "mar", "abr", "may", "jun", "jul", "ago", "sept", "oct", "nov", "dic"},

	Search: "Buscar", SearchIn: "Buscar en %s", Suggestions: "Sugerencias", Skip: "Ir a los resultados",
	Results: "Resultados", ResultsFor: "%s resultados para", OneResultFor: "1 resultado para", PageOf: "página %d",
	Sort: "Ordenar:", Relevance: "Más relevantes", Newest: "Más recientes", Filter: "Filtrar", Filters: "Filtrar resultados", More: "Ver más",
	Remove: "Quitar el filtro:", ClearFilters: "Buscar de nuevo sin los filtros",
	Recommended: "Recomendado", ShowingFor: "Se muestran resultados para", SearchInstead: "Buscar en cambio", DidYouMean: "Quizás quiso decir",
	Relaxed:   "Ninguna página contiene todas sus palabras. Estas páginas contienen algunas.",
	Missing:   "Faltan algunos resultados porque no pudimos buscar en %s en este momento. Inténtelo de nuevo más tarde.",
	Waiting:   "Seguimos buscando en %s…",
	AndOthers: "%s y %d más",
	Pages:     "Páginas de resultados", Page: "Página", Previous: "Anterior", Next: "Siguiente",
	Since: "Desde", Until: "Hasta", Except: "Excepto en", Footer: "Los resultados provienen de los sitios web de %s.",
	NoResults: "No hay resultados para", Prompt: "¿Qué está buscando?",
	Unavailable: "La búsqueda no está disponible en este momento", Busy: "La búsqueda está saturada en este momento", Refused: "No pudimos hacer esa búsqueda",
	BadDate: "Escriba las fechas como día/mes/año, por ejemplo 31/1/2030.", TryAgain: "Inténtelo de nuevo en un momento.",
	Unknown: "Esta página de búsqueda no existe", UnknownHelp: "Vuelva al sitio del que viene y use de nuevo su buscador.",
	Advice: []string{"Revise la ortografía.", "Use menos palabras, o palabras más generales.", "Pruebe con un sinónimo."},
	Tips: []string{
		`Ponga entre comillas las palabras que deben ir juntas: "seguro social"`,
		"Ponga un signo menos delante de una palabra para excluirla: formularios -borrador",
		"Pida un solo tipo de archivo: informe filetype:pdf",
	},
	labels: map[string]string{
		"domain": "Sitio", "sitelimit": "Solo en", "mime_type": "Tipo de archivo", "language": "Idioma", "tbs": "Actualización", "tags": "Tema", "audience": "Público",
		"content_type": "Tipo de contenido", "searchgov_custom1": "Categoría", "searchgov_custom2": "Subcategoría", "searchgov_custom3": "Otra categoría",
		"h": "Última hora", "d": "Último día", "w": "Última semana", "m": "Último mes", "y": "Último año", "html": "Página web",
	},
}

// languages are named in their own words, for those who read them.
var languages = map[string]string{
	"ar": "العربية", "de": "Deutsch", "en": "English", "es": "Español", "fr": "Français", "ht": "Kreyòl ayisyen", "it": "Italiano", "ja": "日本語",
	"ko": "한국어", "pl": "Polski", "pt": "Português", "ru": "Русский", "tl": "Tagalog", "vi": "Tiếng Việt", "zh": "中文",
}

func wordsFor(code string) *words {
	if strings.HasPrefix(strings.ToLower(code), "es") {
		return &spanish
	}
	return &english
}

func (w *words) date(t time.Time) string {
	return fmt.Sprintf(w.dateFormat, t.Day(), w.months[t.Month()-1], t.Year())
}

// Spanish is written with the same commas in the United States.
func number(n uint32) string { return humanize.Comma(int64(n)) }
