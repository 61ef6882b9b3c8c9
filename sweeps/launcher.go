package sweeps

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ablate/internal/slots"
	"ablate/sweeps/kept"
	"ablate/sweeps/snapshot"
)

// Launcher starts a workload's trials. The coordinator describes a sweep in a Spec, each worker turns that into an
// Executor, and the executor gives each attempt a Workspace.
type Launcher interface {
	// Code says what to snapshot for a sweep, if the workload has Rules.OwnCode. Else it is nil.
	Code(*Sweep) *snapshot.Source
	// Version is that of the code in this binary, if it has any.
	Version() string
	// Settings becomes Spec.Settings, as JSON.
	Settings(*Sweep) any
	// Prepare checks that a worker can run a sweep. Its error says why not.
	Prepare(context.Context, Spec, Host) (Executor, error)
	// Unkept lists what an attempt has written that is still running, or was killed.
	Unkept(base, folder string) []kept.File
}

// GPUChooser is a workload that can find and check GPUs. A worker offers those that it chooses to all workloads.
type GPUChooser interface {
	// ChooseGPUs takes the value of --device, and gives a slot on each GPU.
	ChooseGPUs(ctx context.Context, device string, notify func(string)) (gpus []slots.Slot, checked bool, err error)
}

// Supplier is a workload whose data the coordinator sends to the workers that lack it.
type Supplier interface {
	// Inputs gives the paths on this host of the files that Host.Fetch may be asked for, by name.
	Inputs(Spec) (map[string]string, error)
}

// Spec is what a workload is told of a sweep on a worker. Its paths are those of the coordinator's host.
type Spec struct {
	slots.Need
	Settings        json.RawMessage // only the workload reads them
	Dir             string          // the sweep file's folder
	CheckpointEvery time.Duration
	Data            json.RawMessage `json:",omitempty"` // the manifest of the sweep's data

	Code json.RawMessage `json:",omitempty"` // the manifest of its snapshot
	Root string          `json:",omitempty"` // the project that the snapshot is of
}

// Host is a worker's machine.
type Host struct {
	Local       bool   // the worker is in the coordinator's process
	CheckedGPUs bool   // its GPUs have passed the GPUChooser's check
	DataRoot    string // where it has its copy of the data; "" for the coordinator's paths
	Cache       string // a folder for what is known of the data
	Base        string // the folder under which trials' files are kept
	Notify      func(string)
	Environment []string     // for a process that prepares the worker
	AtExit      func(func()) // adds something to do when the worker leaves
	// Code gives some of a snapshot's files by hash, as snapshot.Batch does.
	Code func(ctx context.Context, hashes []string) (map[string][]byte, error)
	// Fetch gives a folder with files of the coordinator's, until ctx ends. It takes their sizes, or 0, by name: a hash,
	// perhaps with an extension. It is nil unless the worker has joined by a code.
	Fetch func(ctx context.Context, sizes map[string]int64) (dir string, err error)
}

// Locate finds this host's copy of a path of the coordinator's: the longest tail of it that exists under
// the data root, else the root itself.
func (h Host) Locate(path string) string {
	if h.DataRoot == "" {
		return path
	}
	for tail := path; tail != ""; _, tail, _ = strings.Cut(tail, "/") {
		if _, err := os.Stat(filepath.Join(h.DataRoot, tail)); err == nil {
			return filepath.Join(h.DataRoot, tail)
		}
	}
	return h.DataRoot
}

// Executor runs one sweep's attempts on one worker, several at once.
type Executor interface {
	Traits() Traits
	// Open gives an attempt its workspace, with the files that earlier attempts left in kept.Dir(Host.Base, folder).
	Open(folder string, attempt int) (Workspace, error)
	// Release is called when no more attempts will start. Some may still be running.
	Release()
}

// Traits are what a worker may assume of a program. The zero value assumes nothing.
type Traits struct {
	Patterns map[string]string // by metric, a regular expression that finds it in ordinary output
	Exits    map[int]Exit      // the exit statuses that can be taken at their word
	CPUOnly  bool              // it leaves its slot's GPU unused
	OwnSteps bool              // its steps count on across restarts, and are stored as reported
	Elastic  bool              // after ExitSuspended it can go on with another number of threads, to the same result
	// CheckGPU is needed with ExitGPUFull and ExitGPUFailed. It says what is wrong with a GPU, if anything.
	CheckGPU func(ctx context.Context, id string) error
}

// Exit is the meaning of an exit status.
type Exit int

// The last line of output gives the cause of an exit that is a failure.
const (
	ExitDone      Exit = iota + 1
	ExitSuspended      // it has checkpointed, after SIGTERM
	ExitIncurable      // a retry would fail too
	ExitGPUFull
	ExitGPUFailed
)

// Workspace is where one attempt runs.
type Workspace interface {
	// Process describes the program to start. It may add to the attempt's Env.
	Process(Attempt) (Process, error)
	// Repair is given the output of a failed program. If running it again may now help, it says why.
	Repair(output string) (note string)
	// Tainted says why the attempt's result cannot be trusted, if it cannot. The trial then starts over.
	Tainted() (cause string)
	// Close moves what the attempt wrote to the trial's kept files.
	Close(done bool) error
}

// Attempt is a trial about to start.
type Attempt struct {
	Trial
	Slots   []slots.Slot
	Threads int
	Scratch string            // a folder that is removed after the attempt
	Env     map[string]string // set on top of the worker's environment
}

// Write puts a file in the scratch folder.
func (a Attempt) Write(name string, content []byte) (path string, err error) {
	path = filepath.Join(a.Scratch, name)
	return path, os.WriteFile(path, content, 0o666)
}

// Process is a program with its arguments, from the 0th.
type Process struct {
	Path, Dir string
	Args      []string
	Secrets   map[string]string // values that must not be stored, each with the text to store in its place
}

// UnstartableError is an error of Workspace.Process that every trial of the sweep would meet.
type UnstartableError struct{ Cause error }

func (e UnstartableError) Error() string { return e.Cause.Error() }
