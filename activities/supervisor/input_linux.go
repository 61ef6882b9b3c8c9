package supervisor

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A program's input stays open for the answers to its checkpoints. One that reads it unasked gets an end of file,
// as it would in a batch job.

const (
	longestPause = 30 * time.Second // between looks
	// A thread other than the main one may be listening for those answers, and is left alone unless all is silent.
	listenerSilence = 5 * time.Minute
)

// forwarders read their input all the time, to pass it to a program elsewhere.
var forwarders = []string{"docker", "podman", "nerdctl", "kubectl", "ssh", "srun", "mpirun", "mpiexec", "conmon"}

// look ends a wait for input that has lasted since the last look, and returns when to look again.
func (p *Process) look() time.Duration {
	s := &p.prompts
	if s.spoke.IsZero() {
		s.spoke = time.Now()
	}
	waiting := p.waitingThread(!s.told && time.Since(s.spoke) > listenerSilence)
	if waiting != 0 && waiting == s.waiting {
		p.endInput()
	}
	if s.waiting = waiting; waiting != 0 {
		s.pause = firstLook // a report may still be on its way through a tee
	}
	s.pause = min(s.pause+firstLook, longestPause)
	return s.pause
}

// waitingThread finds one that is blocked in reading the program's input, or returns 0.
func (p *Process) waitingThread(anyThread bool) int {
	input, err := p.input.Stat()
	if err != nil {
		return 0
	}
	pipe := fmt.Sprintf("pipe:[%d]", input.Sys().(*syscall.Stat_t).Ino)
	for _, pid := range readersOf(pipe) {
		if name, _ := os.ReadFile("/proc/" + pid + "/comm"); slices.Contains(forwarders, strings.TrimSpace(string(name))) {
			continue
		}
		threads, _ := os.ReadDir("/proc/" + pid + "/task")
		for _, thread := range threads {
			if thread.Name() != pid && !anyThread {
				continue
			}
			var call, descriptor int
			state, _ := os.ReadFile("/proc/" + pid + "/task/" + thread.Name() + "/syscall")
			if _, err := fmt.Sscanf(string(state), "%d %v", &call, &descriptor); err == nil &&
				(call == unix.SYS_READ || call == unix.SYS_READV || call == unix.SYS_SPLICE) && fileOf(pid, descriptor) == pipe {
				id, _ := strconv.Atoi(thread.Name())
				return id
			}
		}
	}
	return 0
}

// fileOf reads a link. Unlike a stat, that cannot hang on another process's file system.
func fileOf(pid string, descriptor int) string {
	target, _ := os.Readlink(fmt.Sprintf("/proc/%s/fd/%d", pid, descriptor))
	return target
}

// inputs lists the machine's processes by their input. A worker's trials share it, since each pass through /proc meets them all.
var inputs struct {
	sync.Mutex
	readers map[string][]string
	listed  time.Time
}

func readersOf(input string) []string {
	inputs.Lock()
	defer inputs.Unlock()
	if time.Since(inputs.listed) > firstLook/2 {
		inputs.readers = map[string][]string{}
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			if pid := entry.Name(); pid[0] <= '9' {
				file := fileOf(pid, 0)
				inputs.readers[file] = append(inputs.readers[file], pid)
			}
		}
		inputs.listed = time.Now()
	}
	return inputs.readers[input]
}

// endInput closes the program's input for a moment. Its output is full meanwhile, so that it cannot report a
// checkpoint and take the same end of file for the answer.
func (p *Process) endInput() {
	spare, err := reopen(p.input, os.O_RDONLY)
	if err != nil {
		return
	}
	defer closeAll(spare)
	plug, err := reopen(p.output, os.O_WRONLY)
	if err != nil {
		return
	}
	defer closeAll(plug)
	var content []byte
	var filled int
	once(plug, func(pipe int) {
		capacity, _ := unix.FcntlInt(uintptr(pipe), unix.F_GETPIPE_SZ, 0)
		content = make([]byte, max(capacity, 0))
		filled, _ = syscall.Write(pipe, content)
	})
	if filled <= 0 {
		return
	}
	if filled == len(content) { // else there is output to read first, which may be such a report
		closeAll(p.input)
		time.Sleep(100 * time.Millisecond)
		if input, err := reopen(spare, os.O_WRONLY); err == nil {
			p.input = input
		}
	}
	once(p.output, func(pipe int) {
		n, _ := syscall.Read(pipe, content)
		p.prompts.held = content[:max(0, n-filled)]
	})
}

// reopen opens either end of the pipe that a file is an end of.
func reopen(pipe *os.File, mode int) (end *os.File, err error) {
	err = os.ErrClosed
	once(pipe, func(descriptor int) {
		end, err = os.OpenFile("/proc/self/fd/"+strconv.Itoa(descriptor), mode|syscall.O_NONBLOCK, 0)
	})
	return end, err
}
