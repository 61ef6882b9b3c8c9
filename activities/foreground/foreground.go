// Package foreground runs a trial's program for a person to watch and type to, as in a debugger.
package foreground

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"ablate/activities/supervisor"
	"ablate/internal/lazy"
)

// Run returns a program's exit status, as a shell gives it, and its last output. That output passes through this process,
// which answers the program's checkpoints as a worker would. On a terminal, the program has one of its own.
func Run(program supervisor.Program) (status int, lastOutput string, err error) {
	cmd := &exec.Cmd{Path: program.Path, Args: program.Args, Env: program.Env, Dir: program.Dir, WaitDelay: time.Second}
	w := &watcher{}
	start := startOnPipes
	if term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())) {
		start = startOnTerminal
	}
	finish, err := start(cmd, w)
	if err != nil {
		return 0, "", fmt.Errorf("starting %s: %w", program.Args[0], err)
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		for s := range signals {
			_ = syscall.Kill(-cmd.Process.Pid, s.(syscall.Signal)) // it may have ended
		}
	}()
	_ = cmd.Wait() // the status says how it went
	signal.Stop(signals)
	close(signals)
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	finish()
	if ended := cmd.ProcessState.Sys().(syscall.WaitStatus); ended.Signaled() {
		return 128 + int(ended.Signal()), w.lastOutput(), nil
	}
	return cmd.ProcessState.ExitCode(), w.lastOutput(), nil
}

func startOnTerminal(cmd *exec.Cmd, w *watcher) (finish func(), err error) {
	size, _ := pty.GetsizeFull(os.Stdin) // without one, it gets the default
	terminal, err := pty.StartWithSize(cmd, size)
	if err != nil {
		return nil, err
	}
	w.input = terminal
	before, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return nil, errors.Join(err, cmd.Process.Kill())
	}
	stop := forwardInput(terminal, func(bool) {})
	shown := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.MultiWriter(os.Stdout, w), terminal) // it ends with an error when the program does
		close(shown)
	}()
	return func() {
		select {
		case <-shown:
		case <-time.After(cmd.WaitDelay): // a daemon holds the terminal
		}
		stop()
		_, _ = term.Restore(int(os.Stdin.Fd()), before), terminal.Close()
	}, nil
}

func startOnPipes(cmd *exec.Cmd, w *watcher) (finish func(), err error) {
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	w.input, cmd.Stdout, cmd.Stderr = input, io.MultiWriter(os.Stdout, w), io.MultiWriter(os.Stderr, w)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	// With no input of the user's, the pipe stays open for the answers to checkpoints, until the program asks a question.
	return forwardInput(input, func(typed bool) {
		for !typed && !w.isAsking() && syscall.Kill(cmd.Process.Pid, 0) == nil {
			time.Sleep(100 * time.Millisecond)
		}
		_ = input.Close()
	}), nil
}

// typing is what is read from stdin. One reader serves all programs, since a read cannot be taken back.
var typing = sync.OnceValue(func() <-chan []byte {
	chunks := make(chan []byte)
	go func() {
		defer close(chunks)
		for {
			chunk := make([]byte, 4096)
			n, err := os.Stdin.Read(chunk)
			if err != nil {
				return
			}
			chunks <- chunk[:n]
		}
	}()
	return chunks
})

// forwardInput calls atEnd if stdin ends before stop is called.
func forwardInput(to io.Writer, atEnd func(typed bool)) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for typed := false; ; typed = true {
			select {
			case <-ctx.Done():
				return
			case chunk, more := <-typing():
				if !more {
					atEnd(typed)
					return
				}
				_, _ = to.Write(chunk) // the program may have ended
			}
		}
	}()
	return stop
}

// watcher follows a program's output.
type watcher struct {
	input io.Writer

	mu       sync.Mutex
	recent   []byte
	answered int // up to this place in recent
	last     time.Time
}

var checkpoint = lazy.Regexp(`ablate:.*"checkpoint": *true.*\n`)

func (w *watcher) Write(output []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.recent, w.last = append(w.recent, output...), time.Now()
	for range checkpoint().FindAll(w.recent[w.answered:], -1) {
		_, _ = io.WriteString(w.input, "\n") // the program may have ended
	}
	w.answered = bytes.LastIndexByte(w.recent, '\n') + 1
	if extra := len(w.recent) - 64<<10; extra > 0 {
		w.recent, w.answered = w.recent[extra:], max(0, w.answered-extra)
	}
	return len(output), nil
}

// isAsking reports whether the output has stopped at what looks like a prompt.
func (w *watcher) isAsking() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	line := w.recent[w.answered:]
	return len(line) > 0 && !bytes.Contains(line, []byte("\r")) && time.Since(w.last) > time.Second
}

func (w *watcher) lastOutput() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return string(w.recent[max(0, len(w.recent)-4096):])
}
