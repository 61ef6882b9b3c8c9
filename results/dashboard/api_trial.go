package dashboard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	output "ablate/activities/report"
	"ablate/internal/progress"
	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/store"
	"ablate/results/table"
	"ablate/results/tabular"
	"ablate/sweeps/kept"
)

// logTail is how many bytes of an attempt's output the page shows.
const logTail = 64 << 10

// findTrial reads the trial that the argument trial names, as the sweep sees it. Without a sweep, as its newest does.
func (a *api) findTrial(r *http.Request) (s *results.Set, err error) {
	db, err := a.Reader()
	if err != nil {
		return nil, err
	}
	stored, err := db.FindTrial(r.Context(), r.FormValue("trial"))
	if err != nil {
		return nil, err
	}
	names := r.Form["sweep"]
	if len(names) == 0 {
		if names, err = db.SweepsOf(r.Context(), stored.Key); err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		if s, err = results.LoadSome(r.Context(), db, a.workloads, name, []string{stored.ID}); err != nil || len(s.Trials) == 1 {
			return s, err
		}
	}
	return nil, usage.Errorf("%w %s is in the table of %s", store.ErrNoTrial, stored.ID, strings.Join(names, " or "))
}

type logAnswer struct {
	Attempt int    `json:"attempt"`
	Text    string `json:"text"`
	Cut     bool   `json:"cut"`
}

func (a *api) trial(r *http.Request) (any, error) {
	s, err := a.findTrial(r)
	if err != nil {
		return nil, err
	}
	s.ShowPaused()
	t := s.Trials[0]
	media, mediaErr := s.Media(r.Context(), t)
	attempts, attemptsErr := s.DB.History(r.Context(), t.Key)
	for i := range attempts {
		attempts[i].Error = readable(attempts[i].Error)
	}
	logs, logsErr := s.DB.Logs(r.Context(), t.Key)
	tails := make([]logAnswer, len(logs))
	for i, log := range logs {
		tails[i] = logAnswer{log.Attempt, readable(string(log.Text[max(0, len(log.Text)-logTail):])), len(log.Text) > logTail}
	}
	texts, textsErr := latestTexts(r.Context(), s)
	short, shortErr := shortfall(r.Context(), s)
	var metrics []string
	values := map[string]string{}
	for _, name := range slices.Concat(s.CurveMetrics(), s.Metrics) {
		if value, ok := t.Metrics[name]; ok && values[name] == "" && len(metrics) < mostCharts {
			metrics, values[name] = append(metrics, name), table.StyleOf(s, name, 0).Value(value)
		}
	}
	return map[string]any{
		"sweep": s.Name, "dataLabel": s.DataLabel, "id": t.ID, "label": t.Label, "state": t.State, "step": t.Step, "steps": t.Steps,
		"error": readable(t.Error), "params": parameters(s, t), "provenance": provenance(s, t), "charts": charts(s, metrics), "values": values,
		"media": media, "attempts": append([]store.AttemptRecord{}, attempts...), "logs": tails, "texts": texts, "shortfall": short,
		"held": t.Paused, "sweepState": s.State,
	}, errors.Join(mediaErr, attemptsErr, logsErr, textsErr, shortErr)
}

// readable drops a terminal's colour codes, and keeps the last state of a progress bar's line.
func readable(text string) string {
	lines := strings.Split(string(output.Plain([]byte(text))), "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return strings.Join(lines, "\n")
}

// latestTexts lists the names and values of the one trial of s.
func latestTexts(ctx context.Context, s *results.Set) ([][2]string, error) {
	names, err := s.ReadTexts(ctx)
	texts := make([][2]string, len(names))
	for i, name := range names {
		text := tabular.Plain(s.Trials[0].Texts[name])
		if len(text) > logTail {
			text = strings.ToValidUTF8(text[:logTail], "") + "…"
		}
		texts[i] = [2]string{name, text}
	}
	return texts, err
}

// shortfall compares the one trial of s with its siblings.
func shortfall(ctx context.Context, s *results.Set) (string, error) {
	if !s.Conventions.MayEndShort || s.Trials[0].State != store.Done {
		return "", nil
	}
	whole, err := results.Load(ctx, s.DB, s.Workloads, s.Name)
	if err != nil {
		return "", err
	}
	for _, t := range whole.Trials {
		if t.ID == s.Trials[0].ID {
			return t.Shortfall(), nil
		}
	}
	return "", nil
}

// parameters lists names and values in the sweep's order.
func parameters(s *results.Set, t *results.Trial) (facts [][2]string) {
	for _, name := range s.Parameters() {
		facts = append(facts, [2]string{name, tabular.Plain(t.Params[name])})
	}
	return append(facts, [2]string{"seed", fmt.Sprint(t.Seed)})
}

func provenance(s *results.Set, t *results.Trial) [][2]string {
	return slices.DeleteFunc([][2]string{{"id", t.ID}, {s.About.WorkloadName() + " version", t.Version}, {"code", t.Code}, {"commit", t.Commit}, {"data", t.Data}, {"device", t.Device}, {"host", t.Host}},
		func(fact [2]string) bool { return fact[1] == "" })
}

// media sends a picture or a sound. A program made it, so it gets no rights of its own.
func (a *api) media(w http.ResponseWriter, r *http.Request) error {
	s, err := a.findTrial(r)
	if err != nil {
		return err
	}
	step, err := strconv.ParseInt(r.FormValue("step"), 10, 64)
	if err != nil {
		return usage.Errorf("step: %w", err)
	}
	medium, err := s.Medium(r.Context(), s.Trials[0], r.FormValue("name"), step)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
	w.Header().Set("Content-Type", playable(medium.MIME))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(medium.Content))
	return nil
}

// files lists the names and sizes of what a trial wrote.
func (a *api) files(r *http.Request) (any, error) {
	found, err := a.Files(r.Context(), r.FormValue("trial"))
	return results.Each(found, func(f kept.File) [2]string { return [2]string{f.Name, progress.Size(f.Size)} }), err
}

// file sends one of them, only ever to be saved.
func (a *api) file(w http.ResponseWriter, r *http.Request) error {
	asAttachment(w, path.Base(r.FormValue("name")))
	sent := &countingWriter{Writer: w}
	err := a.CopyFile(r.Context(), r.FormValue("trial"), r.FormValue("name"), sent)
	if err != nil && sent.bytes > 0 {
		panic(http.ErrAbortHandler) // net/http's way to cut a response, so that the browser takes no part for the whole
	}
	return err
}

type countingWriter struct {
	io.Writer
	bytes int
}

func (w *countingWriter) Write(p []byte) (int, error) {
	w.bytes += len(p)
	return w.Writer.Write(p)
}

// playable lets through the type of a picture or a sound, and makes anything else plain bytes.
func playable(mimeType string) string {
	kind, _, err := mime.ParseMediaType(mimeType)
	if err == nil && (strings.HasPrefix(kind, "image/") || strings.HasPrefix(kind, "audio/")) {
		return kind
	}
	return "application/octet-stream"
}
