// Package e2e tests the real binary, with its real server, database and child processes.
package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait. It is far above what a quiet machine needs.
const patience = 3 * time.Minute

// binary is the ablate under test: ABLATE_TEST_BINARY, or one built for this run.
var binary = os.Getenv("ABLATE_TEST_BINARY")

func TestMain(m *testing.M) {
	// The parallel tests mostly wait, so more of them can run than there are cores. -parallel overrides this.
	_ = flag.Set("test.parallel", strconv.Itoa(max(runtime.GOMAXPROCS(0), 6))) // any positive number is taken
	os.Exit(buildAndRun(m))
}

func buildAndRun(m *testing.M) int {
	if binary != "" {
		return m.Run()
	}
	dir, err := os.MkdirTemp("", "ablate-e2e")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary = filepath.Join(dir, "ablate")
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "../cmd/ablate").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "building ablate: %v\n%s", err, output)
		return 1
	}
	return m.Run()
}

// project is a user's folder, with a home and a temporary folder of its own.
type project struct {
	t    *testing.T
	dir  string
	home string
	tmp  string
	env  []string // append to it before starting a command
	// launcher goes in front of each command, to run it in other namespaces or as another user.
	launcher []string
}

// listSources makes `go test` run these tests again when the binary's sources change. It knows only of the
// files that a test looks at, and not of those that the build in TestMain reads.
var listSources = sync.OnceValue(func() error {
	return filepath.WalkDir("..", func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != ".." && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		return err
	})
})

func newProject(t *testing.T) *project {
	t.Helper()
	if err := listSources(); err != nil {
		t.Fatal(err)
	}
	p := &project{t: t, dir: t.TempDir(), tmp: t.TempDir()}
	p.home = filepath.Join(p.dir, ".ablate")
	// The developer's own servers, credentials, settings and GPUs stay out of the tests.
	p.env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc([]string{"ABLATE_", "TEMPORAL_", "AWS_", "GIT_", "SLURM_", "PYTHON", "OMP_", "MKL_", "OPENBLAS_NUM"}, func(prefix string) bool {
			return strings.HasPrefix(variable, prefix)
		})
	})
	p.env = append(p.env, "ABLATE_HOME="+p.home, "TMPDIR="+p.tmp, "CUDA_VISIBLE_DEVICES=",
		"TEMPORAL_CONFIG_FILE="+os.DevNull, "AWS_EC2_METADATA_DISABLED=true", "LC_ALL=C",
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "XDG_CONFIG_HOME="+p.tmp)
	return p
}

// write makes a file in the project, executable if it starts with #!, and returns its path.
func (p *project) write(name, content string) string {
	p.t.Helper()
	path := filepath.Join(p.dir, name)
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	check(p.t, os.MkdirAll(filepath.Dir(path), 0o755))
	// A fork in a parallel test would hold the file open for writing, and running it would fail.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	check(p.t, os.WriteFile(path, []byte(content), mode))
	return path
}

// read returns a file of the project, or "" if there is none.
func (p *project) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(p.dir, name))
	return string(content)
}

func (p *project) command(program string, args ...string) *exec.Cmd {
	argv := slices.Concat(p.launcher, []string{program}, args)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

// start runs ablate in the background. The test's end kills it.
func (p *project) start(args ...string) *process {
	p.t.Helper()
	return p.startProgram(binary, args...)
}

// startProgram is start for any program. It gets a process group of its own, as a shell's job does.
func (p *project) startProgram(program string, args ...string) *process {
	p.t.Helper()
	r := &process{t: p.t, cmd: p.command(program, args...), exited: make(chan struct{})}
	r.cmd.Stdout, r.cmd.Stderr = &r.stdout, &r.stderr
	r.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	r.cmd.WaitDelay = time.Second
	check(p.t, r.cmd.Start())
	go func() {
		_ = r.cmd.Wait() // wait reads the status
		close(r.exited)
	}()
	p.t.Cleanup(func() {
		r.kill()
		if p.t.Failed() && r.stderr.String() != "" {
			p.t.Logf("%s %s wrote:\n%s", filepath.Base(program), strings.Join(args, " "), lastBytes(r.stderr.String(), 3000))
		}
	})
	return r
}

// try runs ablate to its end, whatever its status.
func (p *project) try(args ...string) outcome {
	p.t.Helper()
	return p.start(args...).wait()
}

// run runs ablate, requires status 0, and returns its stdout.
func (p *project) run(args ...string) string {
	p.t.Helper()
	o := p.try(args...)
	if o.status != 0 {
		p.t.Fatalf("ablate %s: status %d", strings.Join(args, " "), o.status)
	}
	return o.stdout
}

// json runs ablate with --format json, and decodes its output.
func (p *project) json(into any, args ...string) {
	p.t.Helper()
	check(p.t, json.Unmarshal([]byte(p.run(append(args, "--format", "json")...)), into))
}

// trialRow is a row of `ablate trials`. A metric is a float64, or a string if it is not finite.
type trialRow struct {
	ID, Label, State, Error string
	Params, Metrics         map[string]any
	Attempts                int
	Step                    int64
}

// trials lists a sweep's trials, or none while the sweep is not stored yet.
func (p *project) trials(sweep string) (rows []trialRow) {
	p.t.Helper()
	if output, err := p.command(binary, "trials", sweep, "--format", "json").Output(); err == nil {
		check(p.t, json.Unmarshal(output, &rows))
	}
	return rows
}

// metricRow is a row of `ablate metrics`.
type metricRow struct {
	Trial, Name string
	Step        int64
	Value       any
}

func (p *project) metrics(sweep string) (rows []metricRow) {
	p.t.Helper()
	p.json(&rows, "metrics", sweep)
	return rows
}

// process is a program that a test started.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr lockedBuffer
	exited         chan struct{}
}

type outcome struct {
	status         int // -1 after a signal
	stdout, stderr string
}

func (r *process) wait() outcome {
	r.t.Helper()
	select {
	case <-r.exited:
	case <-time.After(patience):
		r.t.Fatalf("%s is still running after %v", strings.Join(r.cmd.Args, " "), patience)
	}
	return outcome{r.cmd.ProcessState.ExitCode(), r.stdout.String(), r.stderr.String()}
}

func (r *process) running() bool {
	select {
	case <-r.exited:
		return false
	default:
		return true
	}
}

// signal reaches the process alone, not its children.
func (r *process) signal(signal os.Signal) {
	_ = r.cmd.Process.Signal(signal) // it may have ended
}

// interrupt is Ctrl-C, which a terminal sends to the whole job.
func (r *process) interrupt() {
	check(r.t, syscall.Kill(-r.cmd.Process.Pid, syscall.SIGINT))
}

// kill sends SIGKILL to the process alone, and waits for it.
func (r *process) kill() {
	r.signal(os.Kill)
	<-r.exited
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// eventually waits until a condition holds.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s", patience, what)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// mustContain fails the test unless text has every part.
func mustContain(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, lastBytes(text, 3000))
		}
	}
}

// needProgram returns a program's path, and skips the test if it is not installed.
func needProgram(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("%s is not on PATH", name)
	}
	return path
}

// needVariable returns an environment variable, and skips the test if it is not set.
func needVariable(t *testing.T, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Skipf("%s is not set", name)
	}
	return value
}

func lastBytes(text string, n int) string { return text[max(0, len(text)-n):] }
