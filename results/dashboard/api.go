package dashboard

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"ablate/internal/control"
	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/store"
	"ablate/results/table"
	"ablate/sweeps"
)

// api answers the page's questions. Each takes its arguments from the URL's query.
type api struct {
	control.API
	workloads sweeps.Workloads
}

func (a *api) routes() *http.ServeMux {
	mux := http.NewServeMux()
	for path, answer := range map[string]func(*http.Request) (any, error){
		"status": a.status, "table": a.table, "effects": a.effects, "curves": a.curves, "trial": a.trial,
		"importance": a.importance, "files": a.files,
	} {
		mux.Handle("GET /api/"+path, handler(func(w http.ResponseWriter, r *http.Request) error {
			value, err := answer(r)
			if err != nil {
				return err
			}
			w.Header().Set("Content-Type", "application/json")
			return json.NewEncoder(w).Encode(value)
		}))
	}
	mux.Handle("GET /api/media", handler(a.media))
	mux.Handle("GET /api/file", handler(a.file))
	mux.Handle("GET /api/export", handler(a.export))
	mux.Handle("POST /api/export", handler(a.export)) // with more rows than a URL holds
	return mux
}

// handler answers an error with its text.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := r.ParseForm()
	if err != nil {
		err = usage.Errorf("%w", err)
	} else {
		err = h(w, r)
	}
	switch {
	case err == nil:
	case errors.Is(err, store.ErrNoSweep), errors.Is(err, store.ErrNoTrial), errors.Is(err, store.ErrEmpty), errors.Is(err, results.ErrNoMedium),
		errors.Is(err, fs.ErrNotExist):
		http.Error(w, err.Error(), http.StatusNotFound)
	case usage.Is(err):
		http.Error(w, err.Error(), http.StatusBadRequest)
	default:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

// status covers every sweep, or those that are named.
func (a *api) status(r *http.Request) (any, error) { return a.Status(r.Context(), r.Form["sweep"]) }

// steer pauses, resumes, cancels or retries a sweep, or one trial within it.
func (a *api) steer(_ http.ResponseWriter, r *http.Request) error {
	request := control.SteerRequest{Verb: control.Verb(r.FormValue("verb")), Names: []string{r.FormValue("sweep")}}
	if !slices.Contains([]control.Verb{control.Pause, control.Resume, control.Cancel, control.Retry}, request.Verb) {
		return usage.Errorf("%q is not pause, resume, cancel or retry", request.Verb)
	}
	if r.FormValue("sweep") == "" {
		return usage.Errorf("name a sweep")
	}
	if trial := r.FormValue("trial"); trial != "" {
		request.Names, request.Within = []string{trial}, r.FormValue("sweep")
	}
	return a.Steer(r.Context(), request)
}

// view reads sweeps as the arguments sweep, where and at say.
func (a *api) view(r *http.Request) (*results.Set, error) {
	db, err := a.Reader()
	if err != nil {
		return nil, err
	}
	s, err := results.Load(r.Context(), db, a.workloads, r.Form["sweep"]...)
	if err != nil {
		return nil, err
	}
	s.ShowPaused()
	return s, s.Apply(r.Context(), results.View{Where: r.Form["where"], At: r.FormValue("at"), EachTrial: r.FormValue("seeds") == "apart"})
}

// tableOptions give the table, the curves and the menu of metrics one list. A column that is
// brushed stays, even if the filter leaves it one value.
func tableOptions(s *results.Set, r *http.Request) table.Options {
	const most = 6
	metrics := r.Form["metric"]
	if len(metrics) == 0 {
		if metrics = s.MainMetrics(); len(s.About.Columns) == 0 {
			metrics = metrics[:min(len(metrics), most)]
		}
		metrics = append(metrics, s.CurveMetrics()...)
	}
	o := table.Options{Baseline: cmp.Or(r.FormValue("baseline"), s.About.Baseline), EachSeed: r.FormValue("seeds") == "apart"}
	for _, name := range slices.Concat(table.DefaultKeys(s), metrics, r.Form["brushed"]) {
		if !slices.Contains(o.Columns, name) && name != "seed" {
			o.Columns = append(o.Columns, name)
		}
	}
	return o
}

// metricsAmong drops the parameters from a table's columns.
func metricsAmong(s *results.Set, columns []string) []string {
	return slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return !s.IsMetric(name) && !strings.Contains(name, "*") })
}

// rowKey names a trial's row in the page's URL. It is also how a baseline is named.
func rowKey(s *results.Set, t *results.Trial) string {
	if len(s.Parts()) > 1 {
		return t.ShortID() + "@" + t.Sweep
	}
	return t.ShortID()
}
