package supervisor

// The supervisor stands in its program's process group, and so gets each signal that is sent to the group or to
// every process. Only C is told who sent it.

/*
#include <signal.h>
#include <unistd.h>
#include <errno.h>

static volatile sig_atomic_t within, outside;

static void note(int number, siginfo_t *info, void *context) {
	int saved = errno;
	pid_t sender = info->si_pid, group = getpgrp();
	if (sender == group || (sender > 0 && getpgid(sender) == group)) {
		within = 1;
	} else {
		outside = 1;
	}
	errno = saved;
}

static void catchSignal(int number) {
	struct sigaction action = {.sa_sigaction = note, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
	sigaction(number, &action, 0);
}

static void forget(void) { within = outside = 0; }
static int seen(void) { return outside ? 2 : within; }
*/
import "C"

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// catchSignals keeps the supervisor alive through them. Ignoring them instead would pass that on to the programs.
func catchSignals() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGTSTP)
	for _, number := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		C.catchSignal(C.int(number))
	}
}

func forgetSignals() { C.forget() }

func signalSeen() Origin { return Origin(C.seen()) }

// joinGroup moves the supervisor to a program's process group, or with 0 back to its own.
func joinGroup(group int) { _ = syscall.Setpgid(0, group) } // the program may be gone already

// leaveTerminal keeps programs from prompting on the worker's terminal. A new session would too, but its leader
// could join no group.
func leaveTerminal() {
	if terminal, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err == nil {
		_, _ = unix.IoctlSetInt(terminal, unix.TIOCNOTTY, 0), unix.Close(terminal)
	}
}
