package keeper

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"
)

// Process is a running program, with all that it starts.
type Process struct {
	Stdout, Stderr io.Reader // they end when the program has

	pipes  [3]*os.File
	keeper *Keeper
	pid    int
}

// Run starts a program. The caller must wait for it before it runs another.
func (k *Keeper) Run(program Program) (*Process, error) {
	var ours, theirs [3]*os.File
	var errs [3]error
	theirs[0], ours[0], errs[0] = os.Pipe()
	ours[1], theirs[1], errs[1] = os.Pipe()
	ours[2], theirs[2], errs[2] = os.Pipe()
	defer closeAll(theirs)
	var started event
	err := errors.Join(errs[:]...)
	if err == nil {
		// A failed write shows as ErrLost in the read that follows.
		rights := syscall.UnixRights(int(theirs[0].Fd()), int(theirs[1].Fd()), int(theirs[2].Fd()))
		_, _, _ = k.files.WriteMsgUnix([]byte{0}, rights, nil)
		_ = k.orders.Encode(order{Start: &program})
		started, err = k.next()
	}
	if err != nil {
		closeAll(ours)
		return nil, err
	}
	return &Process{output{ours[1]}, output{ours[2]}, ours, k, started.PID}, nil
}

func closeAll(files [3]*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// Terminate sends SIGTERM to the program, and to each other process once its parent has ended. So a
// training script can still use its data loaders while it checkpoints, and a shell around it does no harm.
func (p *Process) Terminate() { _ = p.keeper.orders.Encode(order{Signal: syscall.SIGTERM}) }

// Kill ends the program and all that it started.
func (p *Process) Kill() { _ = p.keeper.orders.Encode(order{Signal: syscall.SIGKILL}) }

// Wait returns how the program ended, once none of its processes is left.
func (p *Process) Wait() (syscall.WaitStatus, error) {
	ended, err := p.keeper.next()
	if err != nil {
		_ = syscall.Kill(-p.pid, syscall.SIGKILL)
	}
	_, _ = p.pipes[1].SetReadDeadline(time.Now()), p.pipes[2].SetReadDeadline(time.Now())
	return ended.Status, err
}

// Close releases the pipes.
func (p *Process) Close() { closeAll(p.pipes) }

// Tell writes to the program's input. It never waits, since a program may have ended or may never read.
func (p *Process) Tell(line string) {
	once(p.pipes[0], func(pipe int) { _, _ = syscall.Write(pipe, []byte(line)) })
}

// output is a pipe whose deadline is set when the program has ended. What is in it by then is all, even if
// a process outside the trial was handed the other end.
type output struct{ pipe *os.File }

func (o output) Read(buffer []byte) (n int, err error) {
	if n, err = o.pipe.Read(buffer); !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	if once(o.pipe, func(pipe int) { n, _ = syscall.Read(pipe, buffer) }); n > 0 {
		return n, nil
	}
	return 0, io.EOF
}

// once makes a system call on a pipe, which is in non-blocking mode.
func once(pipe *os.File, call func(descriptor int)) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(descriptor uintptr) { call(int(descriptor)) }) // fails only on a closed pipe
	}
}
