// Command engine measures a coordinator under many trials. bench/engine.sh runs it for each kind of server.
//
//	engine [-relayed] ABLATE PART...
//
// It uses the Temporal server of TEMPORAL_ADDRESS, or else the embedded one. It reads /proc, so it needs Linux.
package main

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"go.temporal.io/sdk/client"

	"ablate/internal/home"
	"ablate/internal/link"
)

var (
	relayed = flag.Bool("relayed", false, "hide the home from workers, so that they reach only Temporal")
	window  = flag.Duration("window", 30*time.Second, "how long to watch a steady state; for the soak, its length")
	parts   = map[string]func(*rig){"busy": busy, "trivial": trivial, "idle": idle, "simulated": simulated, "removal": removal, "soak": soak}
)

func main() {
	flag.Parse()
	if flag.NArg() < 2 {
		log.Fatal("usage: engine [-relayed] [-window 30s] ABLATE busy|trivial|idle|simulated|removal|soak...")
	}
	for _, name := range flag.Args()[1:] {
		if parts[name] == nil {
			log.Fatalf("there is no part %s", name)
		}
		func() {
			r := &rig{binary: must(filepath.Abs(flag.Arg(0))), dir: must(os.MkdirTemp("", "ablate-bench"))}
			defer r.close()
			r.home = home.Home(filepath.Join(r.dir, ".ablate"))
			r.serve()
			db := must(r.home.ReadResults())
			defer func() { check(db.Close()) }()
			r.db = db.DB()
			parts[name](r)
		}()
	}
}

func check(err error) {
	if err != nil {
		panic(err) // so that the processes are stopped
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func await(what string, done func() bool) {
	for deadline := time.Now().Add(5 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			panic("waited in vain for " + what)
		}
	}
}

func row(name, format string, args ...any) {
	fmt.Printf("  %-52s %s\n", name, fmt.Sprintf(format, args...))
}

// rig is a new home with `ablate serve`.
type rig struct {
	binary, dir string
	home        home.Home
	db          *sql.DB
	coordinator *exec.Cmd
	processes   []*exec.Cmd
}

// start runs ablate on a home, or on none.
func (r *rig) start(h home.Home, args ...string) *exec.Cmd {
	if h != "" {
		args = append(args, "--home", string(h))
	}
	cmd := exec.Command(r.binary, args...)
	cmd.Dir, cmd.Env = r.dir, append(os.Environ(), "XDG_CACHE_HOME="+filepath.Join(r.dir, ".cache"))
	check(cmd.Start())
	r.processes = append(r.processes, cmd)
	return cmd
}

func (r *rig) serve(flags ...string) {
	r.coordinator = r.start(r.home, append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...)
	await("the coordinator", func() bool { owner, running, _ := r.home.Owner(); return running && owner.Dashboard != "" })
}

func (r *rig) close() {
	stop(r.processes...)
	check(os.RemoveAll(r.dir))
}

func stop(processes ...*exec.Cmd) {
	for _, cmd := range processes {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended
	}
	for _, cmd := range processes {
		_ = cmd.Wait()
	}
}

func (r *rig) workersHome() home.Home {
	if *relayed {
		return home.Home(filepath.Join(r.dir, ".elsewhere"))
	}
	return r.home
}

func (r *rig) startWorkers(n, slots int) (workers []*exec.Cmd) {
	for range n {
		workers = append(workers, r.start(r.workersHome(), "worker", "--slots", strconv.Itoa(slots)))
	}
	await("the workers", func() bool { return r.number(`SELECT count(*) FROM workers`) == float64(n) })
	return workers
}

// submit runs `ablate run` on a grid of so many trials.
func (r *rig) submit(h home.Home, command string, trials int, flags ...string) {
	sweep := fmt.Sprintf("method: grid\ncommand: %s\nparameters: {x: {min: 1, max: %d}}\n", command, trials)
	check(os.WriteFile(filepath.Join(r.dir, "s.yaml"), []byte(sweep), 0o600))
	check(r.start(h, append([]string{"run", "s.yaml"}, flags...)...).Wait())
}

func (r *rig) number(query string) (n float64) {
	check(r.db.QueryRow(query).Scan(&n))
	return n
}

func (r *rig) proc(file string) string {
	return string(must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", r.coordinator.Process.Pid, file))))
}

// megabytes is the coordinator's memory, without the pages of files.
func (r *rig) megabytes() float64 {
	return must(strconv.ParseFloat(regexp.MustCompile(`RssAnon:\s*(\d+)`).FindStringSubmatch(r.proc("status"))[1], 64)) / 1000
}

// watch calls each several times a second for the window, and gives the cores that the coordinator used.
func (r *rig) watch(each func()) (cores float64) {
	seconds := func() float64 {
		_, stat, _ := strings.Cut(r.proc("stat"), ") ")
		fields := strings.Fields(stat)
		return float64(must(strconv.Atoi(fields[11]))+must(strconv.Atoi(fields[12]))) / 100
	}
	before, began := seconds(), time.Now()
	for ; time.Since(began) < *window; time.Sleep(100 * time.Millisecond) {
		each()
	}
	return (seconds() - before) / time.Since(began).Seconds()
}

// callsADay gives a function that says at what rate Temporal has relayed calls since.
func (r *rig) callsADay() func() float64 {
	count := func() float64 {
		temporal, _, err := link.Connect(r.home, os.Stderr)
		check(err)
		defer temporal.Close()
		return float64(must(temporal.CountActivities(context.Background(), client.CountActivitiesOptions{})).Count)
	}
	before, began := count(), time.Now()
	return func() float64 { return (count() - before) * 24 / time.Since(began).Hours() }
}

// busy has 8 workers of 32 slots run trials that report the time once a second.
func busy(r *rig) {
	workers := r.startWorkers(8, 32)
	began := time.Now()
	r.submit(r.home, `[bash, -c, 'exec 9<> <(:); while :; do echo "ablate: {\"t\": $EPOCHREALTIME}"; read -t 1 -u 9; done', "${args}"]`, 256, "--detach")
	await("the trials", func() bool { return r.number(`SELECT count(*) FROM summaries`) == 256 })
	last := r.number(`SELECT max(value) FROM points WHERE (trial, step) IN (SELECT trial, min(step) FROM points GROUP BY trial)`)
	row("8 workers x 32 slots: all running after", "%.1f s", last-float64(began.UnixMilli())/1000)
	var delay float64
	calls := r.callsADay()
	row("the coordinator meanwhile", "%.2f cores", r.watch(func() {
		// The oldest report that cannot be read yet came a second after the newest that can.
		delay = max(delay, float64(time.Now().UnixMilli())/1000-r.number(`SELECT min(value) FROM summaries`)-1)
	}))
	row("a report is readable after at most", "%.1f s", delay)
	row("calls through Temporal a day, for each of them", "%.0f", calls()/8)
	stop(workers...)
	row("SIGTERM to those workers hands back", "%.0f of 256", r.number(`SELECT count(*) FROM attempts WHERE outcome = 'handed back'`))
	row("temporal.log", "%d kB", must(os.Stat(r.home.TemporalLog())).Size()/1000)
}

func idle(r *rig) {
	r.startWorkers(8, 1)
	time.Sleep(2 * time.Second) // for Temporal's count to catch up
	calls := r.callsADay()
	r.watch(func() {})
	row("calls through Temporal a day, for an idle worker", "%.0f", calls()/8)
}

// trivial times trials of `true` on 2 slots, from the first one's start to the last one's end.
func trivial(r *rig) {
	rate := func(worker string, trials int) {
		await("the worker", func() bool { return r.number(`SELECT count(*) FROM workers`) == 1 })
		r.submit(r.home, `["true", "${args}"]`, trials, "--slots", "0")
		row("trivial trials a second, "+worker, "%.0f", r.number(`SELECT count(*) / (86400 * (julianday(max(ended)) - julianday(min(started)))) FROM attempts`))
		check(r.start(r.home, "rm", "s").Wait())
		stop(r.processes...)
	}
	r.startWorkers(1, 2)
	if *relayed {
		rate("separate worker", 200)
		return
	}
	rate("separate worker", 2000)
	r.serve("--slots", "2")
	rate("built-in worker", 2000)
	r.serve("--open", "127.0.0.1:7299")
	code := must(exec.Command(r.binary, "invite", "--home", string(r.home)).Output())
	r.start("", "worker", "--slots", "2", "--join", strings.TrimSpace(string(code)))
	rate("joined worker", 2000)
}
