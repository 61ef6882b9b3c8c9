package plan

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ablate/internal/usage"
	"ablate/sweeps"
	"ablate/sweeps/command"
	"ablate/trainer/workload"
)

// project is a working directory with the sweeps that have been run in it.
type project struct {
	*testing.T
	stored map[string]*sweeps.Stored
}

var workloads = sweeps.Workloads{workload.Trainer{TrustInits: true}, command.Workload{}}

func newProject(t *testing.T) project {
	t.Chdir(t.TempDir())
	return project{t, map[string]*sweeps.Stored{}}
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
	return Prepare(p.Context(), request, Sources{Workloads: workloads, Stored: func(name string) (*sweeps.Stored, error) { return p.stored[name], nil }})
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
func (p project) finish(plan *Plan, more ...sweeps.Trial) {
	stored := &sweeps.Stored{Definition: plan.Sweep.Definition()}
	if plan.Data != nil {
		stored.Data, _ = json.Marshal(plan.Data)
	}
	for _, t := range append(plan.Trials, more...) {
		stored.Trials = append(stored.Trials, sweeps.StoredTrial{ID: t.ID, Params: t.Params, Draw: t.Draw, Finished: true})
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

func collect[T any](trials []sweeps.Trial, field func(sweeps.Trial) T) (values []T) {
	for _, t := range trials {
		values = append(values, field(t))
	}
	return values
}

func ids(trials []sweeps.Trial) []string {
	return collect(trials, func(t sweeps.Trial) string { return t.ID })
}
func titles(trials []sweeps.Trial) []string {
	return collect(trials, func(t sweeps.Trial) string { return t.Title })
}

func paramsOf(trials []sweeps.Trial) []string {
	return collect(trials, func(t sweeps.Trial) string { return string(t.Params) })
}

func column(trials []sweeps.Trial, name string) []any {
	return collect(trials, func(t sweeps.Trial) any { return sweeps.Flatten(t.Params)[name] })
}
