package supervisor

import (
	"bytes"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// Self names this very binary, even after an upgrade has replaced the file.
func Self() (string, error) { return "/proc/self/exe", nil }

// becomeReaper makes orphans children of this process, also those that left the group or the session.
func becomeReaper() error {
	_ = os.WriteFile("/proc/self/comm", []byte(name), 0) // only for ps
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

func tiedToSupervisor() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// newTripwire returns a function that names the process group to kill when this process ends, even of SIGKILL.
// The kernel then closes both ends of a pipe, and the first to close signals the owner of the other.
func newTripwire() (aim func(group int), err error) {
	var ends [2]int
	err = unix.Pipe2(ends[:], unix.O_CLOEXEC)
	set := func(command, value int) {
		for _, end := range ends {
			_, _ = unix.FcntlInt(uintptr(end), command, value) // a sandbox may refuse, which leaves killStrays
		}
	}
	if err == nil {
		set(unix.F_SETSIG, int(unix.SIGKILL))
		set(unix.F_SETFL, unix.O_ASYNC)
	}
	return func(group int) { set(unix.F_SETOWN, -group) }, err
}

// processes lists those for which a file of their folder in /proc matches.
func processes(file string, matches func(content []byte) bool) (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if content, _ := os.ReadFile("/proc/" + entry.Name() + "/" + file); matches(content) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func children() []int {
	self := strconv.Itoa(os.Getpid())
	return processes("stat", func(stat []byte) bool { // pid (name) state parent ...
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		return len(fields) > 1 && string(fields[1]) == self
	})
}

// CatchesTerm reports whether the program is known to have a handler for SIGTERM.
func (p *Process) CatchesTerm() bool {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(p.pid) + "/status")
	_, field, _ := bytes.Cut(status, []byte("SigCgt:"))
	field, _, _ = bytes.Cut(field, []byte("\n"))
	caught, _ := strconv.ParseUint(string(bytes.TrimSpace(field)), 16, 64)
	return caught&(1<<(syscall.SIGTERM-1)) != 0
}

// killStrays ends the processes that a killed supervisor left outside its program's group. Their environment
// names a path in its scratch folder.
func killStrays(scratch string) {
	for range 10 { // they may be starting others
		strays := processes("environ", func(environment []byte) bool { return bytes.Contains(environment, []byte("="+scratch+"/")) })
		if len(strays) == 0 {
			return
		}
		for _, pid := range strays {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

// killUnadopted has nothing to do where every orphan is adopted.
func killUnadopted(int) {}

// oomHandicap is in thousandths of the memory. It puts even a trial of many small processes before its worker,
// and still behind another program that takes most of the memory.
const oomHandicap = 300

// volunteerForOOM has the children that start before undo killed ahead of their worker when memory runs out.
func volunteerForOOM() (undo func()) {
	const setting = "/proc/self/oom_score_adj"
	before, _ := os.ReadFile(setting)
	score, _ := strconv.Atoi(string(bytes.TrimSpace(before)))
	_ = os.WriteFile(setting, []byte(strconv.Itoa(min(score+oomHandicap, 1000))), 0) // else the kernel chooses by size alone
	return func() { _ = os.WriteFile(setting, before, 0) }
}
