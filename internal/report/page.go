// Package report makes pages that show what a model has learned: one HTML file
// each, which needs no network. Callers supply the words, and this package the
// pictures and the layout.
package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"sync"

	"github.com/noether/noether/internal/report/figure"
)

// A Page opens with its answer, and backs it up in sections. All its strings
// are plain text.
type Page struct {
	Kind     string // such as "Sensor report"
	Title    string
	Subtitle string
	Answer   string
	Cards    []Card
	Sections []Section
}

// A Tone says whether something is good news. A sign goes with its colour.
type Tone string

// The tones. The zero Tone is neutral.
const (
	Good Tone = "good"
	Fair Tone = "fair"
	Bad  Tone = "bad"
)

// A Card is one headline figure, with sentences that explain it.
type Card struct {
	Label, Value string
	Tone         Tone
	Text         []string
}

// A Section shows those of its parts that are set. A page can have one section
// with Traces and one with a Network.
type Section struct {
	ID, Title string
	Nav       string // its name in the menu, if it is to be there
	Badge     string
	Tone      Tone
	Text      []string
	Facts     []Fact
	Traces    *Traces
	Network   *Network
	Figures   []figure.Figure
	Table     *Table
	Notes     []string
}

// A Fact is a sentence with a label.
type Fact struct{ Label, Text string }

// A Table has rows of headings and rows of cells. A row's first cell names it.
type Table struct{ Head, Rows [][]Cell }

// A Cell is one place in a table.
type Cell struct {
	Text   string
	Note   string // follows the text, more quietly
	Number bool   // aligned to the right
	Strong bool
	Span   int // columns, if more than one
	Tone   Tone
	Target string // the ID of a section to link to
	// Event makes the cell a button that zooms the traces to this event of
	// theirs, counted from 1.
	Event int
}

// Texts makes a row of plain cells.
func Texts(texts ...string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return cells
}

// Numbers makes a row of cells that are aligned to the right.
func Numbers(texts ...string) []Cell {
	cells := Texts(texts...)
	for i := range cells {
		cells[i].Number = true
	}
	return cells
}

//go:embed assets
var assets embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(assets, "assets/page.html"))
})

// asset joins embedded files.
func asset(names ...string) string {
	var all []byte
	for _, name := range names {
		content, err := assets.ReadFile("assets/" + name)
		if err != nil {
			panic(err)
		}
		all = append(append(all, content...), '\n')
	}
	return string(all)
}

// Write writes the page as HTML.
func (p Page) Write(w io.Writer) error {
	style, script := figure.Style+asset("page.css"), asset("page.js")
	if slices.ContainsFunc(p.Sections, func(s Section) bool { return s.Traces != nil }) {
		style += asset("uplot/uPlot.min.css", "traces.css")
		script += "/* uPlot\n" + asset("uplot/LICENSE") + "*/\n" + asset("uplot/uPlot.iife.min.js", "paint.js", "traces.js")
	}
	digest := sha256.Sum256([]byte(script))
	return templates().Execute(w, struct {
		Page
		Style  template.CSS
		Script template.JS
		Digest string // lets this script run, and no other
	}{p, template.CSS(style), template.JS(script), base64.StdEncoding.EncodeToString(digest[:])})
}
