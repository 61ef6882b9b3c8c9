package e2e

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

type fault struct {
	name string
	make func(*chaos)
}

var faults = []fault{
	{"kill a worker", func(c *chaos) { c.workers[c.victim()].kill() }},
	{"drain a worker", func(c *chaos) {
		worker := c.workers[c.victim()]
		worker.signal(syscall.SIGTERM)
		worker.wait()
	}},
	{"kill the coordinator", func(c *chaos) {
		c.coordinator.kill()
		time.Sleep(c.between(0, 2*time.Second))
	}},
	{"kill the server", func(c *chaos) { c.site.temporal.kill() }},
	{"kill the workers as one writes a checkpoint", func(c *chaos) {
		folders, _ := filepath.Glob(filepath.Join(c.checkpoints(), "*"))
		c.killAtWrite(append(folders, c.checkpoints()), c.workers[:]...)
	}},
	{"kill the coordinator as it writes", func(c *chaos) {
		c.killAtWrite([]string{c.outside(filepath.Join(c.home, "results.db-wal"))}, c.coordinator)
	}},
	{"kill the server as it writes", func(c *chaos) {
		c.killAtWrite([]string{filepath.Join(c.site.pgData, "pg_wal")}, c.site.temporal)
	}},
	{"freeze a worker past its timeout", func(c *chaos) {
		worker := c.workers[c.victim()]
		c.freeze(c.outlasting(), func() []int { return family(worker.cmd.Process.Pid) })
	}},
	{"cut a worker off", func(c *chaos) {
		link := c.hosts[c.victim()].link
		c.site.shell("ip link set %s nomaster", link)
		time.Sleep(c.outlasting())
		c.site.shell("ip link set %s master lan", link)
	}},
	{"truncate a checkpoint", func(c *chaos) {
		c.damage(func(content []byte, at int) []byte { return content[:at] })
	}},
	{"flip a bit of a checkpoint", func(c *chaos) {
		c.damage(func(content []byte, at int) []byte {
			content[at] ^= 1 << (at % 8)
			return content
		})
	}},
	{"fill the disk", (*chaos).fillDisk},
	{"suspend everything", func(c *chaos) {
		c.freeze(c.outlasting(), func() (pids []int) {
			for _, process := range []*process{c.workers[0], c.workers[1], c.coordinator, c.site.temporal, c.site.postgres} {
				if process != nil {
					pids = append(pids, family(process.cmd.Process.Pid)...)
				}
			}
			return pids
		})
	}},
}

// victim picks a worker, and one that is training if it can.
func (c *chaos) victim() int {
	i, commands := c.random.IntN(2), c.processes()
	if slices.ContainsFunc(family(c.workers[i].cmd.Process.Pid), func(pid int) bool { return commands[pid] == "ablate train" }) {
		return i
	}
	return 1 - i
}

func (c *chaos) between(least, most time.Duration) time.Duration {
	return least + time.Duration(c.random.Int64N(int64(most-least)))
}

func (c *chaos) outlasting() time.Duration { return lostAfter + c.between(time.Second, 3*time.Second) }

// family is a process and its descendants.
func family(pid int) []int {
	children := map[int][]int{}
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		stat, _ := os.ReadFile(file) // pid (name) state parent ...
		if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > 1 {
			parent, _ := strconv.Atoi(fields[1])
			child, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			children[parent] = append(children[parent], child)
		}
	}
	pids := []int{pid}
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[pids[i]]...)
	}
	return pids
}

// killAtWrite kills as soon as one of the paths is written to, or after a while without a write.
func (c *chaos) killAtWrite(paths []string, victims ...*process) {
	watcher, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	check(c.t, err)
	events := os.NewFile(uintptr(watcher), "inotify")
	for _, path := range paths {
		_, _ = unix.InotifyAddWatch(watcher, path, unix.IN_CREATE|unix.IN_MODIFY) // it may be gone
	}
	check(c.t, events.SetReadDeadline(time.Now().Add(5*time.Second)))
	_, err = events.Read(make([]byte, 4096))
	for _, victim := range victims {
		victim.signal(os.Kill)
	}
	for _, victim := range victims {
		victim.wait()
	}
	if err == nil {
		c.felt["kills at a write"]++
	}
	check(c.t, events.Close())
}

// damage spoils the checkpoints that the next attempts will start from.
func (c *chaos) damage(spoil func(content []byte, at int) []byte) {
	for _, worker := range c.workers {
		worker.signal(syscall.SIGTERM)
	}
	for _, worker := range c.workers {
		worker.wait()
	}
	where := c.random.Float64()
	for _, path := range newestCheckpoints(c.checkpoints(), chaosSteps) {
		if content, err := os.ReadFile(path); err == nil && len(content) > 0 {
			check(c.t, os.WriteFile(path, spoil(content, int(where*float64(len(content)))), 0o644))
		}
	}
}

// fillDisk takes all the space for a while, also what is freed meanwhile.
func (c *chaos) fillDisk() {
	ballast, err := os.Create(c.outside(filepath.Join(c.disk, "ballast")))
	check(c.t, err)
	block := make([]byte, 1<<20)
	for until := time.Now().Add(c.between(3*time.Second, 5*time.Second)); err == nil || time.Now().Before(until); {
		if _, err = ballast.Write(block); errors.Is(err, syscall.ENOSPC) {
			time.Sleep(10 * time.Millisecond)
		} else {
			check(c.t, err)
		}
	}
	check(c.t, errors.Join(ballast.Close(), os.Remove(ballast.Name())))
}
