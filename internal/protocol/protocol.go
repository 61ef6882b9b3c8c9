// Package protocol is what a worker and its coordinator say to each other.
//
// A worker announces itself and learns which sweeps are running. For each activity that it is handed,
// it waits for a slot, claims an attempt at a trial, and commits what the attempt reports until it ends.
// Only the scheduler fences an attempt: one whose activity is gone, because Temporal was away, trains on.
package protocol

import (
	"context"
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

	// Mark is the coordinator's id. A worker that finds it in the checkpoint store, or in Home, knows that it sees the same one.
	Mark string
	Home string // on the coordinator's host
}
