// Package protocol is what a worker and its coordinator say to each other.
//
// A worker announces itself and learns which sweeps are running. For each activity that it is handed,
// it waits for a slot, claims an attempt at a trial, and commits what the attempt reports until it ends.
// Only the scheduler fences an attempt: one whose activity is gone, because Temporal was away, trains on.
package protocol

import (
	"context"
	"encoding/json"
	"time"

	"ablate/sweeps"
)

// Version changes whenever workers and coordinators of different releases could misread each other.
const Version = 4

// A worker announces itself, and commits for each attempt, at least this often, even with nothing to say.
const Silence = 3 * time.Second

// CallLimit is how long the scheduler has to answer before a call is repeated.
const CallLimit = 10 * time.Second

// Scheduler is the coordinator as a worker sees it. An error means that it is away, and the call is repeated.
type Scheduler interface {
	Announce(context.Context, Worker) (WorkList, error)
	// Define returns what the trials of a sweep share. It is asked once, and may be many megabytes.
	Define(context.Context, ActiveSweep) (Definition, error)
	Claim(context.Context, Claim) (Assignment, error)
	Commit(context.Context, Batch) (Verdict, error)
	// Keep records a trial's files, before the last batch of an attempt that has any.
	Keep(context.Context, Files) error
}

// Worker describes one worker process.
type Worker struct {
	Name     string // unique to the process
	Host     string
	PID      int
	Protocol int
	Version  string   // of the workloads' code in its binary
	Devices  []string // one for each slot: cpu or cuda:N
	Busy     int      // slots in use
	// Serves maps each task queue that the worker polls to the number of its trials that fit at once.
	Serves map[string]int
	// Refuses maps a sweep's name to why the worker takes none of its trials.
	Refuses map[string]string
	Leaving bool // its last word: it holds no trial any more
}

// WorkList is the answer to an announcement.
type WorkList struct {
	Protocol int
	Sweeps   []ActiveSweep
	// Checkpoints is where checkpoints go: a folder or a URL, as checkpoints.Open takes it.
	Checkpoints string
	Idle        bool // nothing is queued or running
}

// ActiveSweep is a sweep that is running. A worker asks for the definition again whenever this changes.
type ActiveSweep struct {
	Sweep    string
	Queue    string // the task queue of its activities, which no other sweep uses
	Revision string // changes with the definition
}

// Definition is what a worker needs to know about a sweep to decide whether it can run its trials.
type Definition struct {
	Workload string // its name
	sweeps.Spec
	GPUOnly bool          // a slot without a GPU will not do
	Timeout time.Duration // of an attempt, in time awake; 0 for none
	Metric  string        // a trial that never reports it fails; "" for none
	Others  []string      `json:",omitempty"` // the further metrics that judge a trial

	// Mark is the coordinator's id. A worker that finds it in the checkpoint store, or in Home, knows that it sees the same one.
	Mark string
	Home string // on the coordinator's host
}

// Activity is the name of the activity that runs one trial. It takes an ActivityInput and returns an ActivityResult.
// It heartbeats every Silence, and a trial's failure is no error of the activity.
const Activity = "RunTrial"

// ActivityInput lets a worker claim one trial of a sweep, or several that end within moments.
type ActivityInput struct {
	Sweep string
}

// ActivityResult says which trial the activity ran.
type ActivityResult struct {
	Trial string // the last one; "" if there was nothing to claim
}

// Claim asks for an attempt at the next trial of a sweep.
type Claim struct {
	Key      string // the same when the call is repeated
	Sweep    string
	Revision string // of the definition that the worker holds
	Worker   string
	Host     string
	PID      int
	Device   string // cpu, or cuda:N,M for the GPUs reserved
	InRun    bool   // the worker is in a `run`, which its user may kill any number of times
}

// Assignment is an attempt at a trial. The zero value says that there is nothing to run now.
type Assignment struct {
	Trial   string
	Attempt int    // from 1, and not used twice unless the trial is removed and made again
	Claim   string // the claim's key, which tells attempts apart even then
	Params  json.RawMessage
	Seed    int64
	Folder  string // names the trial's kept files, and no other's; "" if it keeps none
	Archive string // the key of those files, if they are in the checkpoint store and not in the home

	// Checkpoints are those to resume from, newest first. They may belong to a shorter trial.
	Checkpoints []Checkpoint
	// Curves are what a program without Checkpoints has reported so far, by name, and Step is where it had got to.
	Curves map[string]sweeps.Span `json:",omitempty"`
	Step   int64                  `json:",omitempty"`
	// Reported says that the trial has reported the sweep's metric before.
	Reported bool
	// Waiting is how many more trials of any sweep could start now; any large number if that is open-ended.
	// The last trials get the cores that no other will use.
	Waiting int
}

// Checkpoint names a copy of a trial's checkpoint folder.
type Checkpoint struct {
	Key      string // in the checkpoint store
	Step     int64
	Best     bool   `json:",omitempty"`
	Counters string `json:",omitempty"` // where the count of steps stood, which only workers read
}

// Files says where the files are that a trial has written so far.
type Files struct {
	Trial   string
	Attempt int
	Folder  string
	Bytes   int64
	Archive string // "" if they are in the home
	// FromHome asks the coordinator to move into Archive what earlier attempts left in the home.
	FromHome bool `json:",omitempty"`
}
