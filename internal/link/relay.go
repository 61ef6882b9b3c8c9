package link

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
)

// Relay runs the commands that other hosts pass on, since only this one may open the database.
type Relay struct {
	Home     string
	Commands []string // the subcommands that may be passed on

	mu       sync.Mutex
	running  map[string]*relayed
	children sync.WaitGroup
}

// errand is a request for more of a command's output. The first one starts the command.
type errand struct {
	ID     string
	Round  int // from 0; a round that is asked for again gets the same answer
	Cancel bool

	Args  []string
	Dir   string            // the caller's working directory
	Files map[string][]byte // the hash of each argument that is a file on the caller's host
}

type output struct {
	Stdout, Stderr []byte
	Exited         bool
	Status         int
}

// abandonedAfter is how long a command outlives a caller that has stopped asking.
const abandonedAfter = 2 * time.Minute

// Forward runs a subcommand on the coordinator's host, and returns its exit status.
// files are those of its arguments that may name a file.
func Forward(ctx context.Context, temporalClient client.Client, args, files []string, stdout, stderr io.Writer) (int, error) {
	dir, err := os.Getwd()
	if err != nil {
		return 0, err
	}
	request := errand{ID: rand.Text(), Args: args, Dir: dir, Files: map[string][]byte{}}
	for _, name := range files {
		if hash := hashFile(name); hash != nil {
			request.Files[name] = hash
		}
	}
	for heard := time.Now(); ; {
		out, err := call[output](ctx, temporalClient, "Relay", request)
		switch {
		case ctx.Err() != nil:
			request.Cancel = true
			brief, cancel := context.WithTimeout(context.Background(), 2*time.Second)
			defer cancel()
			_, _ = call[output](brief, temporalClient, "Relay", request) // else it is abandoned
			return 0, ctx.Err()
		case err != nil && (errors.As(err, new(refusal)) || time.Since(heard) > abandonedAfter):
			return 0, fmt.Errorf("passing the command to the coordinator: %w", err)
		case err != nil:
			time.Sleep(time.Second)
			continue
		}
		_, errOut := stdout.Write(out.Stdout)
		_, errErr := stderr.Write(out.Stderr)
		if err := errors.Join(errOut, errErr); err != nil || out.Exited {
			return out.Status, err
		}
		request, heard = errand{ID: request.ID, Round: request.Round + 1}, time.Now()
	}
}

// hashFile is nil for what is not a file that can be read.
func hashFile(name string) []byte {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<26 {
		return nil
	}
	content, err := os.ReadFile(name)
	if err != nil {
		return nil
	}
	hash := sha256.Sum256(content)
	return hash[:]
}

// Answer makes a worker on Queue run commands. They are interrupted when ctx ends.
func (r *Relay) Answer(ctx context.Context, w worker.ActivityRegistry) {
	r.running = map[string]*relayed{}
	answer(w, "Relay", func(_ context.Context, request errand) (output, error) {
		command, err := r.find(ctx, request)
		if err != nil {
			return output{}, err
		}
		if request.Cancel {
			command.interrupt()
			return output{}, nil
		}
		return command.next(request.Round), nil
	})
}

// Wait returns once the commands have ended.
func (r *Relay) Wait() { r.children.Wait() }

func (r *Relay) find(ctx context.Context, request errand) (*relayed, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if command := r.running[request.ID]; command != nil {
		return command, nil
	}
	if request.Round > 0 || request.Cancel || ctx.Err() != nil {
		return nil, errors.New("it has restarted since the command began; any sweep goes on")
	}
	child, err := r.prepare(request)
	if err != nil {
		return nil, err
	}
	ctx, interrupt := context.WithCancel(ctx)
	command := &relayed{interrupt: interrupt, chunks: make(chan output), round: -1}
	child.Stdout, child.Stderr = stream{ctx, command.chunks, false}, stream{ctx, command.chunks, true}
	if err := child.Start(); err != nil {
		interrupt()
		return nil, err
	}
	r.running[request.ID] = command
	command.abandon = time.AfterFunc(abandonedAfter, func() {
		interrupt()
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.running, request.ID)
	})
	r.children.Go(func() {
		defer context.AfterFunc(ctx, func() { _ = child.Process.Kill() })() // none of them holds anything but a transaction
		_ = child.Wait()                                                    // its status says how it went
		command.status = child.ProcessState.ExitCode()
		close(command.chunks)
	})
	return command, nil
}

// prepare makes sure that the command means here what it meant to its caller.
func (r *Relay) prepare(request errand) (*exec.Cmd, error) {
	if len(request.Args) == 0 || !slices.Contains(r.Commands, request.Args[0]) {
		return nil, errors.New("that command runs only on the coordinator's own host")
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	child := exec.Command(self, request.Args...)
	child.Env = append(os.Environ(), "ABLATE_HOME="+r.Home, RelayedVariable+"=1")
	if info, err := os.Stat(request.Dir); err == nil && info.IsDir() {
		child.Dir = request.Dir
	}
	for name, hash := range request.Files {
		path := name
		if !filepath.IsAbs(name) {
			path = filepath.Join(child.Dir, name)
		}
		if path, _ = filepath.Abs(path); !slices.Equal(hashFile(path), hash) {
			return nil, fmt.Errorf("its host does not have this %s at %s; copy it there, beside its code and data", name, path)
		}
	}
	return child, nil
}
