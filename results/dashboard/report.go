package dashboard

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"maps"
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
	Style                                  template.CSS
	Written, Tally                         string
	Table, Effects, Importance, Provenance *tabular.Table
	Figures                                []figure
	Examples                               []example
	RowsLeft                               int         // whose pictures and sounds are not among Examples
	Shared                                 [][2]string // the parameters that do not vary
	Failures                               []*results.Trial
}

type figure struct {
	Name         string
	Wide, Narrow template.URL
}

type attachment struct {
	Name string
	URL  template.URL
}

type example struct {
	Name             string
	Pictures, Sounds []attachment
	Omitted          []string // a sentence on each of the others
}

// WriteReport writes a page that needs no other file, no network and no script.
func WriteReport(ctx context.Context, w io.Writer, s *results.Set, o table.Options) error {
	s.ShowPaused()
	return writeReport(ctx, w, s, o, selection{})
}

func writeReport(ctx context.Context, w io.Writer, s *results.Set, o table.Options, chosen selection) error {
	r := report{Set: s, Written: time.Now().Format("2 January 2006")}
	for _, name := range []string{"base.css", "table.css", "media.css", "report.css"} {
		sheet, _ := web.ReadFile("web/" + name) // it is embedded
		r.Style += template.CSS(sheet)
	}
	tabled := o
	tabled.Baseline = cmp.Or(o.Baseline, s.About.Baseline)
	t, err := table.Build(s, tabled, table.Web)
	if err != nil {
		return err
	}
	if chosen.apply(s, t); chosen.brush != "" {
		s.Trials = slices.Concat(results.Each(t.Groups, func(g *results.Group) []*results.Trial { return g.Trials })...)
	}
	r.Table, r.Provenance, r.Tally = t.Table, table.Provenance(s, t.Groups), results.Tally(s.Trials)
	metrics := metricsAmong(s, o.Columns)
	tabulated := results.Each(slices.Sorted(maps.Keys(t.Metrics)), func(i int) string { return t.Metrics[i] })
	if r.Effects, err = table.Effects(s, table.EffectOptions{Columns: tabulated, Baseline: o.Baseline}, table.Web); err != nil {
		return err
	}
	if searched(s) {
		if r.Importance, err = table.Importance(s, table.EffectOptions{Columns: metrics}, table.Web); err != nil {
			return err
		}
	}
	if err := errors.Join(r.addFigures(ctx, plot.Options{Metrics: metrics, Baseline: o.Baseline}), r.addExamples(ctx, t.Groups)); err != nil {
		return err
	}
	for _, name := range s.Parameters() {
		differs := func(t *results.Trial) bool { return t.Params[name] != s.Trials[0].Params[name] }
		if len(s.Trials) > 0 && s.Trials[0].Params[name] != nil && !slices.ContainsFunc(s.Trials, differs) {
			r.Shared = append(r.Shared, [2]string{name, tabular.Plain(s.Trials[0].Params[name])})
		}
	}
	r.Failures = slices.DeleteFunc(slices.Clone(s.Trials), func(t *results.Trial) bool { return t.State != store.Failed })
	page, err := template.New("").Funcs(template.FuncMap{"visible": tabular.Visible, "readable": readable, "plain": tabular.Plain, "numeric": numericColumns}).Parse(reportTemplate)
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

// addFigures draws each figure twice, since type that is scaled to fit a phone cannot be read.
func (r *report) addFigures(ctx context.Context, chosen plot.Options) error {
	for _, kind := range plot.Kinds(r.Workloads) {
		var o plot.Options
		if kind.Name == "curves" || kind.Name == "effects" { // the others have metrics of their own
			o = chosen
		}
		var urls []template.URL
		for _, o.Width = range []plot.Width{plot.TwoColumns, plot.OneColumn} {
			drawn, err := kind.Draw(ctx, r.Set, o)
			if errors.Is(err, plot.ErrNothing) {
				break
			} else if err != nil {
				return err
			}
			var svg bytes.Buffer
			if err := drawn.WriteSVG(&svg); err != nil {
				return err
			}
			urls = append(urls, dataURL("image/svg+xml", svg.Bytes()))
		}
		if len(urls) == 2 {
			r.Figures = append(r.Figures, figure{kind.Caption, urls[0], urls[1]})
		}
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
	for i, name := range r.Names(rows) {
		t, e := rows[i].Counted[0], example{Name: name}
		if len(rows[i].Trials) > 1 {
			e.Name += fmt.Sprintf(", seed %d", t.Seed)
		}
		media, err := r.Media(ctx, t)
		if err != nil {
			return err
		} else if len(media) == 0 {
			continue
		} else if len(r.Examples) == mostExamples {
			r.RowsLeft = len(rows) - i
			break
		}
		for _, listed := range slices.CompactFunc(media, func(a, b store.Medium) bool { return a.Name == b.Name }) {
			m, err := r.Medium(ctx, t, listed.Name, t.ShownStep())
			if err != nil && !errors.Is(err, results.ErrNoMedium) {
				return err
			}
			kind := playable(m.MIME)
			shown := attachment{Name: fmt.Sprintf("%s, step %d", m.Name, m.Step), URL: dataURL(kind, m.Content)}
			switch {
			case err != nil:
				e.Omitted = append(e.Omitted, listed.Name+" was first reported after the step that the table shows.")
			case len(m.Content) > budget:
				e.Omitted = append(e.Omitted, fmt.Sprintf("%s is left out: a report holds %d MiB of pictures and sounds.", m.Name, mediaBudget>>20))
			case strings.HasPrefix(kind, "image/"):
				e.Pictures, budget = append(e.Pictures, shown), budget-len(m.Content)
			case strings.HasPrefix(kind, "audio/"):
				e.Sounds, budget = append(e.Sounds, shown), budget-len(m.Content)
			default:
				e.Omitted = append(e.Omitted, m.Name+" is neither a picture nor a sound.")
			}
		}
		r.Examples = append(r.Examples, e)
	}
	return nil
}
