package command

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"ablate/sweeps"
	"ablate/sweeps/command/folder"
)

// preparation is one run of a sweep's setup command on this worker.
type preparation struct {
	key    string
	wanted context.Context // of the sweep that began it
	done   chan struct{}   // closed once the result and err are set
	result *folder.Prepared
	err    error
}

// preparations are the newest, oldest first. Each counts as a user of its result.
var preparations struct {
	sync.Mutex
	all []*preparation
}

const mostPreparations = 4

// runSetup runs the setup command, unless this worker has already done so for the snapshot.
// A failure stands until the sweep is stopped or changed.
func (e *executor) runSetup(ctx context.Context, host sweeps.Host) error {
	key := fmt.Sprintf("%q", []any{e.project.Snapshot.ID(), e.project.Root, e.project.Base, e.Setup, e.Shared})
	for {
		p, first := findPreparation(ctx, key)
		if first {
			host.Notify("running setup: " + strings.Join(e.Setup, "; "))
			p.result, p.err = e.project.Prepare(func(dir string) error { return runCommands(ctx, e.Setup, dir, host.Environment) })
			close(p.done)
			host.AtExit(p.forget)
		}
		select {
		case <-p.done:
		case <-ctx.Done():
			return ctx.Err()
		}
		if p.err != nil && (first || p.wanted.Err() == nil) {
			return p.err
		} else if p.err != nil {
			p.forget()
		} else if p.hold() {
			e.project.Use(p.result)
			return nil
		}
	}
}

func findPreparation(ctx context.Context, key string) (_ *preparation, first bool) {
	preparations.Lock()
	defer preparations.Unlock()
	if i := slices.IndexFunc(preparations.all, func(p *preparation) bool { return p.key == key }); i >= 0 {
		return preparations.all[i], false
	}
	if len(preparations.all) >= mostPreparations {
		go preparations.all[0].forget()
	}
	p := &preparation{key: key, wanted: ctx, done: make(chan struct{})}
	preparations.all = append(preparations.all, p)
	return p, true
}

func (p *preparation) hold() bool {
	preparations.Lock()
	defer preparations.Unlock()
	known := slices.Contains(preparations.all, p)
	if known {
		p.result.Hold()
	}
	return known
}

func (p *preparation) forget() {
	<-p.done
	preparations.Lock()
	i := slices.Index(preparations.all, p)
	if i >= 0 {
		preparations.all = slices.Delete(preparations.all, i, i+1)
	}
	if preparations.Unlock(); i >= 0 {
		p.result.Release()
	}
}

// runCommands stops at the first that fails, and then gives the end of its output.
func runCommands(ctx context.Context, commands []string, dir string, environment []string) error {
	for _, command := range commands {
		output, err := os.CreateTemp("", "ablate-setup") // not a pipe, which a daemon that it starts would hold open
		if err != nil {
			return err
		}
		defer func() { _ = output.Close() }()
		_ = os.Remove(output.Name())
		shell := exec.CommandContext(ctx, "/bin/sh", "-ec", command)
		shell.Dir, shell.Env, shell.Stdout, shell.Stderr = dir, append(slices.Clip(environment), "PWD="+dir), output, output
		shell.SysProcAttr, shell.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
		shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }
		if err := shell.Run(); err != nil {
			size, _ := output.Seek(0, io.SeekEnd)
			end, _ := io.ReadAll(io.NewSectionReader(output, max(0, size-2000), 2000))
			lines := strings.Split(strings.TrimSpace(strings.ToValidUTF8(string(end), "")), "\n")
			return fmt.Errorf("setup failed (%s: %w): %s", command, err, strings.Join(lines[max(0, len(lines)-8):], "\n"))
		}
	}
	return nil
}
