package supervisor

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"time"
)

// Process is a running program, with all that it starts. Its stdout and stderr are one pipe, as nothing else
// keeps them in order. Read, Tell and Close are for one goroutine at a time.
type Process struct {
	input, output *os.File
	supervisor    *Supervisor
	pid           int
	ended         atomic.Bool
	prompts       prompts
}

// Run starts a program. The caller must wait for it before it runs another.
func (k *Supervisor) Run(program Program) (*Process, error) {
	stdin, input, inputErr := os.Pipe()
	output, stdout, outputErr := os.Pipe()
	defer closeAll(stdin, stdout)
	var started event
	err := errors.Join(inputErr, outputErr)
	if err == nil {
		// A failed write shows as ErrLost in the read that follows.
		_, _, _ = k.files.WriteMsgUnix([]byte{0}, syscall.UnixRights(int(stdin.Fd()), int(stdout.Fd())), nil)
		_ = k.orders.Encode(order{Start: &program})
		started, err = k.next()
	}
	if err != nil {
		closeAll(input, output)
		return nil, err
	}
	_ = output.SetReadDeadline(time.Now().Add(firstLook))
	return &Process{input: input, output: output, supervisor: k, pid: started.PID}, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// Terminate sends SIGTERM to the program, and to each other process once its parent has ended. So a
// training script can still use its data loaders while it checkpoints, and a shell around it does no harm.
func (p *Process) Terminate() { _ = p.supervisor.orders.Encode(order{Signal: syscall.SIGTERM}) }

// Kill ends the program and all that it started.
func (p *Process) Kill() {
	_ = p.supervisor.process.Process.Signal(syscall.SIGCONT) // a SIGSTOP to the program's group stops the supervisor too
	_ = p.supervisor.orders.Encode(order{Signal: syscall.SIGKILL})
}

// Wait returns how the program ended, once none of its processes is left.
func (p *Process) Wait() (Exit, error) {
	ended, err := p.supervisor.next()
	if err != nil {
		_ = syscall.Kill(-p.pid, syscall.SIGKILL)
	}
	p.ended.Store(true)
	_ = p.output.SetReadDeadline(time.Now())
	return ended.Exit, err
}

// Close releases the pipes.
func (p *Process) Close() { closeAll(p.input, p.output) }

// Tell writes to the program's input. It never waits, since a program may have ended or may never read.
func (p *Process) Tell(line string) {
	p.prompts.waiting, p.prompts.told = 0, true
	once(p.input, func(pipe int) { _, _ = syscall.Write(pipe, []byte(line)) })
}

// firstLook is when Read first looks whether the program waits for input.
const firstLook = time.Second

// prompts is what is known of a program's waiting for input.
type prompts struct {
	waiting int // the thread that waited at the last look
	told    bool
	pause   time.Duration // between looks
	spoke   time.Time
	held    []byte // output that was taken from the pipe during a look
}

// Read reads the program's output. The caller must have told the program all that its output so far asked for,
// since one that still waits for input gets an end of file.
//
// What is in the pipe when the program has ended is all, even if a process outside the trial was handed the other end.
func (p *Process) Read(buffer []byte) (n int, err error) {
	for len(p.prompts.held) == 0 {
		if p.ended.Load() {
			if once(p.output, func(pipe int) { n, _ = syscall.Read(pipe, buffer) }); n > 0 {
				return n, nil
			}
			return 0, io.EOF
		}
		if n, err = p.output.Read(buffer); !errors.Is(err, os.ErrDeadlineExceeded) {
			p.prompts.spoke = time.Now()
			return n, err
		}
		if !p.ended.Load() {
			_ = p.output.SetReadDeadline(time.Now().Add(p.look()))
		}
	}
	n = copy(buffer, p.prompts.held)
	p.prompts.held = p.prompts.held[n:]
	return n, nil
}

// once makes a system call on a pipe, which is in non-blocking mode.
func once(pipe *os.File, call func(descriptor int)) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(descriptor uintptr) { call(int(descriptor)) }) // fails only on a closed pipe
	}
}
