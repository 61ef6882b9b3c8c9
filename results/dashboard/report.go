package dashboard

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/base64"
	"errors"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"ablate/results"
	"ablate/results/plot"
	"ablate/results/store"
	"ablate/results/table"
	"ablate/results/tabular"
)

//go:embed report.html
var reportTemplate string

// These keep a report small enough to send by mail.
const (
	mostExamples = 8
	mediaBudget  = 8 << 20
)

type report struct {
	*results.Set
	Style                      template.CSS
	Written, Tally             string
	Table, Effects, Provenance *tabular.Table
	Figures                    []attachment
	Examples                   []example
	Shared                     [][2]string // the parameters that do not vary
	Failures                   []*results.Trial
}

type attachment struct {
	Name string
	URL  template.URL
}

type example struct {
	Name             string
	Pictures, Sounds []attachment
}

// WriteReport writes a page that needs no other file, no network and no script.
func WriteReport(ctx context.Context, w io.Writer, s *results.Set, o table.Options) error {
	r := report{Set: s, Written: time.Now().Format("2 January 2006"), Tally: results.Tally(s.Trials)}
	for _, name := range []string{"base.css", "table.css", "media.css", "report.css"} {
		sheet, _ := web.ReadFile("web/" + name) // it is embedded
		r.Style += template.CSS(sheet)
	}
	t, err := table.Build(s, o, table.Web)
	if err != nil {
		return err
	}
	r.Table, r.Provenance = t.Table, table.Provenance(s, t.Groups)
	if r.Effects, err = table.Effects(s, table.EffectOptions{Baseline: o.Baseline}, table.Web); err != nil {
		return err
	}
	if err := errors.Join(r.addFigures(ctx), r.addExamples(ctx, t.Groups)); err != nil {
		return err
	}
	for _, name := range s.Parameters() {
		differs := func(t *results.Trial) bool { return t.Params[name] != s.Trials[0].Params[name] }
		if len(s.Trials) > 0 && s.Trials[0].Params[name] != nil && !slices.ContainsFunc(s.Trials, differs) {
			r.Shared = append(r.Shared, [2]string{name, tabular.Plain(s.Trials[0].Params[name])})
		}
	}
	r.Failures = slices.DeleteFunc(slices.Clone(s.Trials), func(t *results.Trial) bool { return t.State != store.Failed })
	page, err := template.New("").Funcs(template.FuncMap{"visible": tabular.Visible, "numeric": numericColumns}).Parse(reportTemplate)
	if err != nil {
		return err
	}
	return page.Execute(w, r)
}

func numericColumns(t *tabular.Table) []bool {
	numeric := make([]bool, len(t.Columns))
	for i := range numeric {
		numeric[i] = t.Numeric(i)
	}
	return numeric
}

func dataURL(mimeType string, content []byte) template.URL {
	return template.URL("data:" + mimeType + ";base64," + base64.StdEncoding.EncodeToString(content))
}

func (r *report) addFigures(ctx context.Context) error {
	for _, kind := range plot.Kinds(r.Workloads) {
		figure, err := kind.Draw(ctx, r.Set, plot.Options{})
		if errors.Is(err, plot.ErrNothing) {
			continue
		} else if err != nil {
			return err
		}
		var svg bytes.Buffer
		if err := figure.WriteSVG(&svg); err != nil {
			return err
		}
		r.Figures = append(r.Figures, attachment{kind.Caption, dataURL("image/svg+xml", svg.Bytes())})
	}
	return nil
}

// addExamples takes the pictures and sounds of the best rows' first trials.
func (r *report) addExamples(ctx context.Context, rows []*results.Group) error {
	rows = slices.DeleteFunc(slices.Clone(rows), func(g *results.Group) bool { return len(g.Counted) == 0 })
	if len(rows) == 0 {
		return nil
	}
	if err := r.Sort(rows, []string{r.Lead()}); err != nil {
		return err
	}
	budget := mediaBudget
	for i, name := range r.Names(rows)[:min(len(rows), mostExamples)] {
		t, e := rows[i].Counted[0], example{Name: name}
		media, err := r.Media(ctx, t)
		if err != nil {
			return err
		}
		for _, m := range slices.CompactFunc(media, func(a, b store.Medium) bool { return a.Name == b.Name }) {
			m, err := r.Medium(ctx, t, m.Name, t.ShownStep())
			if errors.Is(err, results.ErrNoMedium) || len(m.Content) > budget {
				continue
			} else if err != nil {
				return err
			}
			budget -= len(m.Content)
			switch kind := playable(m.MIME); {
			case strings.HasPrefix(kind, "image/"):
				e.Pictures = append(e.Pictures, attachment{m.Name, dataURL(kind, m.Content)})
			case strings.HasPrefix(kind, "audio/"):
				e.Sounds = append(e.Sounds, attachment{m.Name, dataURL(kind, m.Content)})
			}
		}
		if len(e.Pictures)+len(e.Sounds) > 0 {
			r.Examples = append(r.Examples, e)
		}
	}
	return nil
}
