package dashboard

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"

	"ablate/internal/progress"
	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/store"
	"ablate/results/table"
	"ablate/results/tabular"
	"ablate/sweeps"
)

// Source is the part of the control API that the dashboard uses.
type Source interface {
	Reader() (store.Reader, error)
	Status(ctx context.Context, sweeps []string) (progress.Status, error)
}

// api answers the page's questions. Each takes its arguments from the URL's query.
type api struct {
	Source
	workloads sweeps.Workloads
}

func (a *api) routes() *http.ServeMux {
	mux := http.NewServeMux()
	for path, answer := range map[string]func(*http.Request) (any, error){
		"status": a.status, "table": a.table, "effects": a.effects, "curves": a.curves, "trial": a.trial,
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
	mux.Handle("GET /api/export", handler(a.export))
	return mux
}

// handler answers an error with its text.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch err := h(w, r); {
	case err == nil:
	case errors.Is(err, store.ErrNoSweep), errors.Is(err, store.ErrNoTrial), errors.Is(err, store.ErrEmpty), errors.Is(err, results.ErrNoMedium):
		http.Error(w, err.Error(), http.StatusNotFound)
	case usage.Is(err):
		http.Error(w, err.Error(), http.StatusBadRequest)
	default:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

// status covers every sweep, or the one that is named.
func (a *api) status(r *http.Request) (any, error) {
	name := r.FormValue("sweep")
	if name != "" {
		status, err := a.Status(r.Context(), []string{name})
		if !errors.Is(err, store.ErrNoSweep) && !errors.Is(err, store.ErrEmpty) {
			return status, err
		}
	}
	status, err := a.Status(r.Context(), nil)
	if name != "" { // the page waits for a sweep that is not there
		status.Sweeps = status.Sweeps[:0]
	}
	return status, err
}

// view reads a sweep as the arguments sweep, where and at say.
func (a *api) view(r *http.Request) (*results.Set, error) {
	db, err := a.Reader()
	if err != nil {
		return nil, err
	}
	s, err := results.Load(r.Context(), db, a.workloads, r.FormValue("sweep"))
	if err != nil {
		return nil, err
	}
	return s, s.Apply(r.Context(), results.View{Where: r.Form["where"], At: r.FormValue("at"), EachTrial: r.FormValue("seeds") == "apart"})
}

func tableOptions(r *http.Request) table.Options {
	return table.Options{Columns: r.Form["metric"], Baseline: r.FormValue("baseline"), EachSeed: r.FormValue("seeds") == "apart", Sort: r.Form["sort"]}
}

// export sends the table as a file, or the report.
func (a *api) export(w http.ResponseWriter, r *http.Request) error {
	s, err := a.view(r)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	extension := r.FormValue("format")
	if extension == "html" {
		err = WriteReport(r.Context(), &file, s, tableOptions(r))
	} else {
		err = writeTable(&file, s, tableOptions(r), extension)
	}
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": s.FileStem() + "." + extension}))
	_, err = file.WriteTo(w)
	return err
}

func writeTable(w io.Writer, s *results.Set, o table.Options, extension string) error {
	var format tabular.Format
	if err := format.Set(extension); err != nil {
		return usage.Errorf("%w", err)
	}
	t, err := table.Build(s, o, format)
	if err != nil {
		return err
	}
	return t.Write(w, format)
}
