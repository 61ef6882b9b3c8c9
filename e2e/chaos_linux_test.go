package e2e

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	_ "github.com/mattn/go-sqlite3"
)

const (
	chaosSteps = 200
	// lostAfter is the coordinator's patience with a silent worker, shortened so that faults can outlast it.
	lostAfter = 7 * time.Second
)

// chaos is a coordinator and two workers on other hosts, with their home and scratch files on one small disk.
type chaos struct {
	*project
	site        *site
	random      *rand.Rand
	disk        string
	open        []string // the coordinator's flags, if workers join it by a code
	coordinator *process
	hosts       [2]host
	workers     [2]*process
	felt        map[string]int // evidence that the faults took effect
	freezer     sync.Mutex     // held by whoever stops and continues processes
}

func testChaos(t *testing.T, s *site) { newChaos(t, s).endure(faults) }

// endure makes each kind of fault once. ABLATE_CHAOS_FAULTS asks for more, and ABLATE_CHAOS_SEED for others.
func (c *chaos) endure(kinds []fault) {
	t := c.t
	count, err := strconv.Atoi(cmp.Or(os.Getenv("ABLATE_CHAOS_FAULTS"), strconv.Itoa(len(kinds))))
	check(t, err)
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("ABLATE_CHAOS_SEED"), "1"), 10, 64)
	check(t, err)
	c.random = rand.New(rand.NewPCG(seed, 2))
	c.revive()
	want := undisturbedFindings(c.project, "tiny.yaml")
	slowed, hurry := context.WithCancel(t.Context())
	var throttle sync.WaitGroup
	throttle.Go(func() { c.throttle(slowed) })
	defer throttle.Wait()
	defer hurry()

	c.submit()
	order, sweeps := rand.New(rand.NewPCG(seed, 1)), 1
	var deck []int
	for i := range count {
		for !c.awaitTraining() {
			c.verify(want)
			c.run("rm", "tiny")
			c.submit()
			sweeps++
		}
		if len(deck) == 0 {
			deck = order.Perm(len(kinds))
		}
		fault := kinds[deck[0]]
		deck = deck[1:]
		t.Logf("%s fault %d: %s", time.Now().Format(time.TimeOnly), i+1, fault.name)
		fault.make(c)
		c.revive()
	}
	hurry()
	for c.awaitTraining() {
	}
	c.verify(want)
	t.Logf("%d faults over %d sweeps: %v", count, sweeps, c.felt)
	if count >= len(faults) && (c.felt["kills at a write"] == 0 || c.felt["lost"] == 0 || c.felt["damaged checkpoint"] == 0) {
		t.Error("some faults were never felt")
	}

	for _, process := range []*process{c.workers[0], c.workers[1], c.coordinator} {
		process.signal(syscall.SIGTERM)
		process.wait()
	}
	if left, _ := filepath.Glob(filepath.Join(c.outside(c.tmp), "*")); len(left)+len(c.processes()) > 0 {
		t.Errorf("left behind: %v %v", left, c.processes())
	}
}

func newChaos(t *testing.T, s *site) *chaos {
	c := &chaos{project: s.user(t), site: s, disk: t.TempDir(), felt: map[string]int{}}
	c.home, c.tmp = filepath.Join(c.disk, "home"), filepath.Join(c.disk, "tmp")
	c.shell("mount -t tmpfs -o size=400m tmpfs %s; mkdir %s", c.disk, c.tmp)
	c.env = append(c.env, "ABLATE_HOME="+c.home, "TMPDIR="+c.tmp)
	c.write("tiny.yaml", tinySweep(chaosSteps))
	c.hosts = [2]host{s.newHost(c.project), s.newHost(c.project)}
	return c
}

// outside is how this process reaches a path on the hub's disk.
func (c *chaos) outside(path string) string { return fmt.Sprintf("/proc/%d/root%s", c.site.hub, path) }

func (c *chaos) checkpoints() string { return c.outside(filepath.Join(c.home, "checkpoints")) }

// revive starts whatever is not running, as a supervisor would.
func (c *chaos) revive() {
	if c.site.temporal != nil && !c.site.temporal.running() {
		c.site.startTemporal()
	}
	c.reviveCoordinator()
	for i, worker := range c.workers {
		if worker == nil || !worker.running() {
			c.workers[i] = c.hosts[i].start("worker", "--slots", "1")
		}
	}
}

func (c *chaos) reviveCoordinator() {
	if c.coordinator == nil || !c.coordinator.running() {
		c.coordinator = c.start(append([]string{"serve", "--listen", "127.0.0.1:0", "--lost-after", lostAfter.String()}, c.open...)...)
	}
}

func (c *chaos) submit() {
	c.awaitCoordinator()
	c.run("run", "tiny.yaml", "--detach", "--checkpoint-every", "500ms")
}

// awaitTraining waits until some trial's step has changed. It returns false if the sweep has ended.
func (c *chaos) awaitTraining() (training bool) {
	before, _, _ := c.progress("tiny")
	eventually(c.t, "training to go on", func() bool {
		time.Sleep(300 * time.Millisecond)
		c.revive()
		steps, attempts, open := c.progress("tiny")
		training = open > 0
		return attempts > 0 && (steps != before || open == 0)
	})
	return training
}

// verify compares a finished sweep with the undisturbed one, and its checkpoints with the database's list.
func (c *chaos) verify(want []string) {
	sameFindings(c.t, c.findings("tiny"), want)
	for _, trial := range c.trials("tiny") {
		logs := c.try("logs", trial.ID)
		for _, sign := range []string{"lost", "handed back", "resuming", "damaged checkpoint"} {
			c.felt[sign] += strings.Count(logs.stdout+logs.stderr, sign)
		}
	}
	var stored, listed []string
	defer func() {
		if c.t.Failed() {
			c.t.Logf("stored: %v\nlisted: %v", stored, listed)
		}
	}()
	eventually(c.t, "only the last two checkpoints and the best to be left", func() bool {
		stored, _ = filepath.Glob(filepath.Join(c.checkpoints(), "*", "*"))
		listed = nil
		for _, key := range c.checkpointKeys() {
			listed = append(listed, filepath.Join(c.checkpoints(), key))
		}
		slices.Sort(listed)
		return slices.Equal(stored, listed) && len(stored) <= 3*3
	})
}

// checkpointKeys lists the checkpoints that the database knows. It reads a copy, since SQLite cannot follow
// a path into another mount namespace.
func (c *chaos) checkpointKeys() []string {
	c.shell("rm -f results.db*; cp %s/results.db* .", c.home)
	db, err := sql.Open("sqlite3", filepath.Join(c.dir, "results.db"))
	check(c.t, err)
	var keys string
	_ = db.QueryRow(`SELECT group_concat(object, ' ') FROM checkpoints`).Scan(&keys) // a torn copy lists none, and is made again
	check(c.t, db.Close())
	return strings.Fields(keys)
}

// throttle lets the trainers run an eighth of the time, so that a short sweep meets many faults.
func (c *chaos) throttle(ctx context.Context) {
	for ctx.Err() == nil {
		c.freeze(420*time.Millisecond, func() (trainers []int) {
			for pid, command := range c.processes() {
				if command == "ablate train" {
					trainers = append(trainers, pid)
				}
			}
			return trainers
		})
		time.Sleep(60 * time.Millisecond)
	}
}

func (c *chaos) freeze(duration time.Duration, choose func() []int) {
	c.freezer.Lock()
	defer c.freezer.Unlock()
	pids := choose()
	for _, pid := range pids {
		_ = syscall.Kill(pid, syscall.SIGSTOP) // it may have ended
	}
	time.Sleep(duration)
	for _, pid := range pids {
		_ = syscall.Kill(pid, syscall.SIGCONT)
	}
}
