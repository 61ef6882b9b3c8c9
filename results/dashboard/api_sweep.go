package dashboard

import (
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/stats"
	"ablate/results/store"
	"ablate/results/table"
	"ablate/results/tabular"
)

type tableAnswer struct {
	Description  string         `json:"description"`
	DataLabel    string         `json:"dataLabel"`
	Searched     bool           `json:"searched"`
	ScoredAtBest bool           `json:"scoredAtBest"` // the sweep's own values are those of the best step
	Objectives   []string       `json:"objectives"`   // of the Pareto front, if that was asked for
	Lead         string         `json:"lead"`
	Metrics      []string       `json:"metrics"` // all there are
	Charts       []chart        `json:"charts"`
	Seeded       bool           `json:"seeded"` // a configuration has more than one trial
	Columns      []columnAnswer `json:"columns"`
	Rows         []rowAnswer    `json:"rows"`
	Notes        []string       `json:"notes"`
	Failures     []*failure     `json:"failures"`
}

// failure is the trials that failed for one cause.
type failure struct {
	Cause  string      `json:"cause"`
	Trials [][3]string `json:"trials"` // sweep, id, label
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
	Name          string         `json:"name"`
	Key           string         `json:"key"`           // the same under every filter
	Configuration string         `json:"configuration"` // the key of the row of all its seeds
	Sweep         string         `json:"sweep"`
	Trials        [][3]any       `json:"trials"` // id, seed, state
	Provisional   bool           `json:"provisional,omitempty"`
	Front         bool           `json:"front,omitempty"`
	Infeasible    bool           `json:"infeasible,omitempty"`
	Texts         []string       `json:"texts"`
	Values        []any          `json:"values"`          // null where the text is all there is, or the number is not finite
	Whole         map[int]string `json:"whole,omitempty"` // the parameters that Texts has cut
	Best          []int          `json:"best,omitempty"`
}

func (a *api) table(r *http.Request) (any, error) {
	s, err := a.view(r)
	if err != nil {
		return nil, err
	}
	o := tableOptions(s, r)
	t, err := table.Build(s, o, table.Web)
	if err != nil {
		return nil, err
	}
	answer := tableAnswer{DataLabel: s.DataLabel, Searched: searched(s), ScoredAtBest: s.About.Metric.Summary == "best", Lead: s.Lead(), Failures: failures(s.All),
		Metrics: append([]string{}, s.Metrics...), Columns: []columnAnswer{}, Charts: []chart{}, Notes: t.Notes, Rows: []rowAnswer{},
		Seeded: slices.ContainsFunc(s.All, func(t *results.Trial) bool { return t.Seed != s.All[0].Seed })}
	if len(s.Parts()) == 1 {
		answer.Description = s.About.Description
	}
	for i, c := range t.Columns {
		answer.Columns = append(answer.Columns, columnAnswer{c, i < t.Fields, t.Numeric(i), t.Metrics[i], s.Direction(t.Metrics[i])})
		if metric := t.Metrics[i]; metric != "" {
			answer.Charts = append(answer.Charts, charts(s, []string{metric})...)
		}
	}
	keys := map[string]string{}
	for _, trial := range slices.Backward(s.All) {
		keys[trial.Configuration] = rowKey(s, trial)
	}
	for i, name := range s.Names(t.Groups) {
		first, row := t.Groups[i].First(), describeRow(name, t.Groups[i], t.Rows[i], t.Fields)
		if row.Key, row.Configuration = keys[first.Configuration], keys[first.Configuration]; o.EachSeed {
			row.Key = rowKey(s, first)
		}
		answer.Rows = append(answer.Rows, row)
	}
	if r.Form.Has("front") {
		answer.markFront(s, t.Groups)
	}
	return answer, nil
}

func failures(trials []*results.Trial) []*failure {
	found, byCause := []*failure{}, map[string]*failure{}
	for _, t := range trials {
		if t.State != store.Failed {
			continue
		}
		cause, _, _ := strings.Cut(strings.TrimSpace(readable(t.Error)), "\n")
		if byCause[cause] == nil {
			byCause[cause] = &failure{Cause: cause}
			found = append(found, byCause[cause])
		}
		byCause[cause].Trials = append(byCause[cause].Trials, [3]string{t.Sweep, t.ID, t.Label})
	}
	return found
}

func charts(s *results.Set, metrics []string) []chart {
	return results.Each(metrics, func(metric string) chart { return chart{metric, metric + s.Direction(metric).Arrow()} })
}

func describeRow(name string, g *results.Group, cells []tabular.Cell, fields int) rowAnswer {
	row := rowAnswer{Name: name, Sweep: g.First().Sweep, Whole: map[int]string{}, Provisional: g.Provisional, Texts: make([]string, len(cells)), Values: make([]any, len(cells))}
	for _, t := range g.Trials {
		row.Trials = append(row.Trials, [3]any{t.ID, t.Seed, t.State})
	}
	for i, cell := range cells {
		row.Texts[i] = tabular.Visible(cell.String())
		if i < fields && tabular.Plain(cell.Value) != cell.String() {
			row.Whole[i] = tabular.Visible(tabular.Plain(cell.Value))
		}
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
	Factor  string         `json:"factor"`
	From    string         `json:"from"`
	To      string         `json:"to"`
	Pairs   int            `json:"pairs"`
	Effects []effectAnswer `json:"effects"` // for each metric
}

type effectAnswer struct {
	Mean     any    `json:"mean"`
	Low      any    `json:"low"`
	High     any    `json:"high"`
	Text     string `json:"text"`
	Interval string `json:"interval"`
	Verdict  string `json:"verdict"`
	Pairs    int    `json:"pairs"` // those of the contrast that have finite values
}

func effectOptions(r *http.Request) table.EffectOptions {
	return table.EffectOptions{Columns: r.Form["metric"], Baseline: r.FormValue("baseline")}
}

func (a *api) effects(r *http.Request) (any, error) {
	s, err := a.view(r)
	if err != nil {
		return nil, err
	}
	o := effectOptions(r)
	metrics, err := table.EffectMetrics(s, o, table.Web)
	if err != nil {
		return nil, err
	}
	contrasts, notes, err := table.Contrasts(s, o)
	rows := make([]contrastAnswer, len(contrasts))
	for i, c := range contrasts {
		rows[i] = contrastAnswer{Factor: c.Factor, From: results.Spell(c.From), To: results.Spell(c.To), Pairs: len(c.Pairs), Effects: make([]effectAnswer, len(metrics))}
	}
	for j, metric := range metrics {
		direction, style := s.Direction(metric), table.StyleOf(s, metric, 0)
		for i, c := range contrasts {
			if e := c.Effect(metric, direction); e.N > 0 {
				rows[i].Effects[j] = effectAnswer{finite(e.Mean), finite(e.Low), finite(e.High), style.Signed(e.Mean) + table.ShortMark(c.Short()), style.Interval(e.Difference), e.Verdict, e.N}
			}
		}
	}
	return map[string]any{"metrics": charts(s, metrics), "contrasts": rows, "notes": append(table.LeftOutNotes(contrasts, metrics), notes...)}, err
}

// A chart shows about a point for each pixel. The other limits are far above what can be told apart.
const (
	chartPoints = 400
	mostSeries  = 50
	mostCharts  = 200
)

// curves gives, for each metric, a curve for each series: trials' ids parted by commas, then @ and their sweep.
// The arguments from and to limit the steps.
func (a *api) curves(r *http.Request) (any, error) {
	db, err := a.Reader()
	if err != nil {
		return nil, err
	}
	series, metrics := r.Form["series"], r.Form["metric"]
	if len(series) > mostSeries || len(metrics) > mostCharts {
		return nil, usage.Errorf("at most %d rows and %d metrics can be drawn at once", mostSeries, mostCharts)
	}
	from, fromErr := strconv.ParseInt(r.FormValue("from"), 10, 64)
	to, toErr := strconv.ParseInt(r.FormValue("to"), 10, 64)
	if fromErr != nil || toErr != nil {
		from, to = math.MinInt64, math.MaxInt64
	}
	wanted := map[string][]string{}
	for _, name := range series {
		ids, sweep, _ := strings.Cut(name, "@")
		wanted[sweep] = append(wanted[sweep], strings.Split(ids, ",")...)
	}
	sets := map[string]*results.Set{}
	for sweep, ids := range wanted {
		if sets[sweep], err = results.LoadSome(r.Context(), db, a.workloads, sweep, ids); err != nil {
			return nil, err
		}
	}
	answer := map[string]map[string]any{}
	for _, name := range series {
		answer[name] = map[string]any{}
		ids, sweep, _ := strings.Cut(name, "@")
		s := sets[sweep]
		trials := slices.DeleteFunc(slices.Clone(s.Trials), func(t *results.Trial) bool { return !strings.Contains(ids, t.ID) })
		for _, g := range results.Configurations(trials) {
			for _, metric := range metrics {
				c, err := s.CurveBetween(r.Context(), g, metric, chartPoints, from, to)
				if err != nil {
					return nil, err
				}
				points := make([][3]any, len(c.X)) // step, mean, deviation
				for i, x := range c.X {
					points[i] = [3]any{x, finite(c.Mean[i]), finite(c.High[i] - c.Mean[i])}
				}
				answer[name][metric] = points
			}
		}
	}
	return answer, nil
}
