package report

import (
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/reseat-go/reseat/internal/printable"
)

// The style sheets are listed, since their order counts.
var styleSheets = [...]string{"base", "summary", "chart", "panel", "table", "print"}

//go:embed page/page.html page/style page/script
var pageFiles embed.FS

// frame is the part of the page that is the same for every plan.
type frame struct {
	template *template.Template
	Style    template.CSS
	// ImportMap has the text of each of the script's modules, so that they import each other within one file.
	ImportMap template.HTML
}

var pageFrame = sync.OnceValues(func() (f frame, err error) {
	f.template = template.New("page.html").Funcs(template.FuncMap{"printable": printable.Line})
	if _, err = f.template.ParseFS(pageFiles, "page/page.html"); err != nil {
		return f, err
	}
	for _, name := range styleSheets {
		text, err := pageFiles.ReadFile("page/style/" + name + ".css")
		if err != nil {
			return f, err
		}
		f.Style += template.CSS(text)
	}
	f.ImportMap, err = importMap()
	return f, err
})

// importMap returns the element that makes script/plan.js the module "#plan", and so on.
func importMap() (template.HTML, error) {
	files, err := fs.Glob(pageFiles, "page/script/*.js")
	if err != nil {
		return "", err
	}
	imports := map[string]string{}
	for _, file := range files {
		text, err := pageFiles.ReadFile(file)
		if err != nil {
			return "", err
		}
		name := "#" + strings.TrimSuffix(path.Base(file), ".js")
		imports[name] = "data:text/javascript;base64," + base64.StdEncoding.EncodeToString(text)
	}
	text, err := json.Marshal(imports, json.Deterministic(true))
	return template.HTML(`<script type="importmap">{"imports":` + string(text) + `}</script>`), err
}

// page is what the template shows. Its script draws Data.
type page struct {
	Report
	Frame frame
	// Outcome words the cost.
	Outcome string
	// Known tells that Unresolved is complete.
	Known bool
	Kinds []pageKind
	Data  pageData
}

type pageKind struct {
	Label  string
	Family family
}

// WriteHTML writes a page that needs no other file and no network: what was asked and what
// stays broken, the loads before and after, a Gantt chart by node, and a table of the actions.
// A plan with no Dependencies shows those that states and capacities impose.
// It fails if the plan's actions cannot be applied to its origin.
func (r Report) WriteHTML(w io.Writer) (err error) {
	p := page{Report: r, Known: r.Unresolved != nil}
	if p.Frame, err = pageFrame(); err != nil {
		return err
	}
	if p.Data, err = r.pageData(); err != nil {
		return err
	}
	if r.Cost != nil {
		p.Outcome = r.Legend.Describe(r.Cost)
	}
	if gap := r.gap(); gap != "" {
		p.Outcome += "; " + gap
	}
	for _, kind := range tallies(r.Plan) {
		p.Kinds = append(p.Kinds, pageKind{kind.label, kind.family})
	}
	return p.Frame.template.Execute(w, p)
}
