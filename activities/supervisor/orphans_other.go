//go:build !linux

package supervisor

import (
	"os"
	"syscall"
	"time"
)

// Only Linux lets a process adopt orphans. Elsewhere a trial is its process group.

// Self names this binary.
func Self() (string, error) { return os.Executable() }

func becomeReaper() error { return nil }

func tiedToSupervisor() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func newTripwire() (aim func(group int), err error) { return func(int) {}, nil }

func volunteerForOOM() (undo func()) { return func() {} }

func killStrays(string) {}

func children() []int { return nil }

func killUnadopted(group int) { _ = syscall.Kill(-group, syscall.SIGKILL) }

// CatchesTerm reports whether the program is known to have a handler for SIGTERM.
func (*Process) CatchesTerm() bool { return false }

// look cannot see here what a program waits for.
func (*Process) look() time.Duration { return time.Hour }
