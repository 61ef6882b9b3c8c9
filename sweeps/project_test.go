package sweeps

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ablate/internal/usage"
)

// project is a working directory with the sweeps that have been run in it.
type project struct {
	*testing.T
	stored map[string]*Stored
}

func newProject(t *testing.T) project {
	t.Chdir(t.TempDir())
	return project{t, map[string]*Stored{}}
}

func (p project) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p project) write(path, text string) {
	p.Helper()
	p.check(os.MkdirAll(filepath.Dir(path), 0o700))
	p.check(os.WriteFile(path, []byte(text), 0o600))
}

func (p project) prepare(request Request) (*Plan, error) {
	request.Home, _ = filepath.Abs(".ablate")
	return Prepare(p.Context(), request, Sources{Stored: func(name string) (*Stored, error) { return p.stored[name], nil }})
}

func (p project) plan(sweep string, set ...string) *Plan {
	p.Helper()
	plan, err := p.prepare(Request{Sweep: sweep, Set: set})
	p.check(err)
	return plan
}

// planText plans a file named s.yaml.
func (p project) planText(text string, set ...string) *Plan {
	p.Helper()
	p.write("s.yaml", text)
	return p.plan("s.yaml", set...)
}

func (p project) refused(text, want string, set ...string) {
	p.Helper()
	p.write("s.yaml", text)
	if _, err := p.prepare(Request{Sweep: "s.yaml", Set: set}); !usage.Is(err) || !strings.Contains(err.Error(), want) {
		p.Errorf("%.300s %q\ngot  %v\nwant %s", text, set, err, want)
	}
}

// finish stores a plan as if it had run. More trials are those that its search drew.
func (p project) finish(plan *Plan, more ...Trial) {
	stored := &Stored{Definition: plan.Sweep.Definition(), Data: plan.Data}
	for _, t := range append(plan.Trials, more...) {
		stored.Trials = append(stored.Trials, StoredTrial{ID: t.ID, Params: t.Params, Draw: t.Draw, Finished: true})
	}
	p.stored[plan.Sweep.Name] = stored
}

func (p project) equal(got, want any) {
	p.Helper()
	a, _ := json.Marshal(got)
	b, _ := json.Marshal(want)
	if string(a) != string(b) {
		p.Errorf("got  %s\nwant %s", a, b)
	}
}

func (p project) mentions(text any, parts ...string) {
	p.Helper()
	shown := ""
	switch text := text.(type) {
	case error:
		shown = text.Error()
	case []string:
		shown = strings.Join(text, "\n")
	}
	for _, part := range parts {
		if !strings.Contains(shown, part) {
			p.Errorf("%q is not in: %s", part, shown)
		}
	}
}

func collect[T any](trials []Trial, field func(Trial) T) (values []T) {
	for _, t := range trials {
		values = append(values, field(t))
	}
	return values
}

func ids(trials []Trial) []string    { return collect(trials, func(t Trial) string { return t.ID }) }
func titles(trials []Trial) []string { return collect(trials, func(t Trial) string { return t.Title }) }

func paramsOf(trials []Trial) []string {
	return collect(trials, func(t Trial) string { return string(t.Params) })
}

func column(trials []Trial, name string) []any {
	return collect(trials, func(t Trial) any { return Flatten(t.Params)[name] })
}
