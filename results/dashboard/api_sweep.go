package dashboard

import (
	"net/http"
	"slices"
	"strings"

	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/stats"
	"ablate/results/table"
	"ablate/results/tabular"
)

type tableAnswer struct {
	Description string         `json:"description"`
	DataLabel   string         `json:"dataLabel"`
	Method      string         `json:"method"`
	Lead        string         `json:"lead"`
	Metrics     []string       `json:"metrics"` // all there are
	Charts      []chart        `json:"charts"`
	Seeded      bool           `json:"seeded"` // a configuration has more than one trial
	Columns     []columnAnswer `json:"columns"`
	Rows        []rowAnswer    `json:"rows"`
	Notes       []string       `json:"notes"`
}

type chart struct {
	Metric string `json:"metric"`
	Title  string `json:"title"`
}

type columnAnswer struct {
	tabular.Column
	Field     bool              `json:"field"` // the label or a parameter
	Numeric   bool              `json:"numeric"`
	Metric    string            `json:"metric,omitempty"`
	Direction results.Direction `json:"direction"`
}

// rowAnswer has lists where it could have objects, since there may be many thousands.
type rowAnswer struct {
	Name        string   `json:"name"`
	Trials      [][3]any `json:"trials"` // id, seed, state
	Provisional bool     `json:"provisional,omitempty"`
	Texts       []string `json:"texts"`
	Values      []any    `json:"values"` // null where the text is all there is, or the number is not finite
	Best        []int    `json:"best,omitempty"`
}

func (a *api) table(r *http.Request) (any, error) {
	s, err := a.view(r)
	if err != nil {
		return nil, err
	}
	o := tableOptions(r)
	t, err := table.Build(s, o, table.Web)
	if err != nil {
		return nil, err
	}
	if len(o.Columns) == 0 {
		o.Columns = s.CurveMetrics()
	}
	answer := tableAnswer{Description: s.About.Description, DataLabel: s.DataLabel, Method: s.Method, Lead: s.Lead(),
		Metrics: append([]string{}, s.Metrics...), Columns: []columnAnswer{}, Charts: charts(s, o.Columns), Notes: t.Notes, Rows: []rowAnswer{},
		Seeded: slices.ContainsFunc(s.All, func(t *results.Trial) bool { return t.Seed != s.All[0].Seed })}
	for i, c := range t.Columns {
		answer.Columns = append(answer.Columns, columnAnswer{c, i < t.Fields, t.Numeric(i), t.Metrics[i], s.Direction(t.Metrics[i])})
	}
	for i, name := range s.Names(t.Groups) {
		answer.Rows = append(answer.Rows, describeRow(name, t.Groups[i], t.Rows[i]))
	}
	return answer, nil
}

func charts(s *results.Set, metrics []string) []chart {
	return results.Each(metrics, func(metric string) chart { return chart{metric, metric + s.Direction(metric).Arrow()} })
}

func describeRow(name string, g *results.Group, cells []tabular.Cell) rowAnswer {
	row := rowAnswer{Name: name, Provisional: g.Provisional, Texts: make([]string, len(cells)), Values: make([]any, len(cells))}
	for _, t := range g.Trials {
		row.Trials = append(row.Trials, [3]any{t.ID, t.Seed, t.State})
	}
	for i, cell := range cells {
		row.Texts[i] = tabular.Visible(cell.String())
		if number, ok := cell.Value.(int); ok {
			row.Values[i] = number
		} else if number, ok := results.Number(cell.Value); ok {
			row.Values[i] = finite(number)
		}
		if cell.Best {
			row.Best = append(row.Best, i)
		}
	}
	return row
}

// finite is nil for a number that JSON cannot hold.
func finite(number float64) any {
	if stats.Finite(number) {
		return number
	}
	return nil
}

type contrastAnswer struct {
	Factor  string          `json:"factor"`
	From    string          `json:"from"`
	To      string          `json:"to"`
	Pairs   int             `json:"pairs"`
	Effects []*effectAnswer `json:"effects"` // for each metric; null without pairs
}

type effectAnswer struct {
	Mean     any    `json:"mean"`
	Low      any    `json:"low"`
	High     any    `json:"high"`
	Text     string `json:"text"`
	Interval string `json:"interval"`
	Verdict  string `json:"verdict"` // better, worse, or unclear
}

func (a *api) effects(r *http.Request) (any, error) {
	s, err := a.view(r)
	if err != nil {
		return nil, err
	}
	o := table.EffectOptions{Columns: r.Form["metric"], Baseline: r.FormValue("baseline")}
	metrics, err := table.EffectMetrics(s, o, table.Web)
	if err != nil {
		return nil, err
	}
	contrasts, notes, err := table.Contrasts(s, o)
	rows := make([]contrastAnswer, len(contrasts))
	for i, c := range contrasts {
		rows[i] = contrastAnswer{Factor: c.Factor, From: results.Spell(c.From), To: results.Spell(c.To), Pairs: len(c.Pairs), Effects: make([]*effectAnswer, len(metrics))}
	}
	for j, metric := range metrics {
		direction, style := s.Direction(metric), table.StyleOf(s, metric, 0)
		for i, c := range contrasts {
			if e := c.Effect(metric, direction); e.N > 0 {
				rows[i].Effects[j] = &effectAnswer{finite(e.Mean), finite(e.Low), finite(e.High), style.Signed(e.Mean) + table.ShortMark(c.Short()), style.Interval(e.Difference), verdict(e, direction)}
			}
		}
	}
	return map[string]any{"metrics": charts(s, metrics), "contrasts": rows, "notes": notes}, err
}

func verdict(e results.Effect, direction results.Direction) string {
	switch gain := float64(direction) * e.Mean; {
	case e.Clear() && gain > 0:
		return "better"
	case e.Clear() && gain < 0:
		return "worse"
	}
	return "unclear"
}

// A chart shows about a point for each pixel. The other limits are far above what can be told apart.
const (
	chartPoints = 400
	mostSeries  = 50
	mostCharts  = 200
)

// curves gives, for each metric, a curve for each series: a list of trials' ids, parted by commas.
func (a *api) curves(r *http.Request) (any, error) {
	db, err := a.Reader()
	if err != nil {
		return nil, err
	}
	name, series, metrics := r.FormValue("sweep"), r.Form["series"], r.Form["metric"]
	if len(series) > mostSeries || len(metrics) > mostCharts {
		return nil, usage.Errorf("at most %d rows and %d metrics can be drawn at once", mostSeries, mostCharts)
	}
	s, err := results.LoadSome(r.Context(), db, a.workloads, name, strings.Split(strings.Join(series, ","), ","))
	if err != nil {
		return nil, err
	}
	answer := map[string]map[string]any{}
	for _, ids := range series {
		answer[ids] = map[string]any{}
		trials := slices.DeleteFunc(slices.Clone(s.Trials), func(t *results.Trial) bool { return !strings.Contains(ids, t.ID) })
		for _, g := range results.Configurations(trials) {
			for _, metric := range metrics {
				c, err := s.Curve(r.Context(), g, metric, chartPoints)
				if err != nil {
					return nil, err
				}
				points := make([][3]any, len(c.X)) // step, mean, deviation
				for i, x := range c.X {
					points[i] = [3]any{x, finite(c.Mean[i]), finite(c.High[i] - c.Mean[i])}
				}
				answer[ids][metric] = points
			}
		}
	}
	return answer, nil
}
