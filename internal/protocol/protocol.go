// Package protocol is what a worker and its coordinator say to each other.
//
// A worker announces itself and learns which sweeps have trials. For each free slot it makes a claim, for which the sweep's
// workflow takes a trial and sends the worker an activity. The attempt then commits what it reports, until it ends.
// Only the scheduler fences an attempt: one whose activity is gone, because Temporal was away, trains on.
package protocol

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"ablate/sweeps"
)

// Version changes whenever workers and coordinators of different releases could misread each other.
const Version = 4

// Silence is how often an attempt commits even with nothing to say, unless its Pace is slower.
const Silence = 3 * time.Second

// CallLimit is how long the scheduler has to answer before a call is repeated.
const CallLimit = 10 * time.Second

// LongestHold is about the time between the calls of an idle worker.
const LongestHold = 25 * time.Second

// Scheduler is the coordinator as a worker sees it. An error means that it is away, and the call is repeated.
type Scheduler interface {
	// Announce returns once the list differs from the one that the worker has, or after LongestHold.
	Announce(context.Context, Worker) (WorkList, error)
	// Define returns what the trials of a sweep share. It is asked once, and may be many megabytes.
	Define(context.Context, ActiveSweep) (Definition, error)
	// Code gives the first of some files of a snapshot, and as many more as fit in a call, by hash.
	Code(ctx context.Context, hashes []string) (map[string][]byte, error)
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
	Job      string // the id of its SLURM job, if any
	Protocol int
	Version  string   // of the workloads' code in its binary
	Devices  []string // one for each slot: cpu or cuda:N
	// Serves maps the workflow of each sweep that the worker can run to the number of its trials that fit at once.
	Serves map[string]int
	// Refuses maps a sweep's name to why the worker takes none of its trials.
	Refuses map[string]string
	Leaving bool   // its last word: it holds no trial any more
	Seq     int    // rises with each announcement, since they can overtake each other
	Stamp   string // of the list that it has
}

// WorkList is the answer to an announcement.
type WorkList struct {
	Protocol int
	Sweeps   []ActiveSweep
	// Checkpoints is where checkpoints go: a folder or a URL, as checkpoints.Open takes it.
	Checkpoints string
	Idle        bool     // nothing is queued or running
	Ready       []string // the sweeps that have a trial to start
	Stamp       string   // changes with the list, and when a sweep is steered
	Pace        Pace
}

// Pace is how often attempts commit.
type Pace struct {
	Gather time.Duration // if they have reported
	Quiet  time.Duration // if not; a multiple of Gather
}

// ActiveSweep is a sweep that is running. A worker asks for the definition again whenever this changes.
type ActiveSweep struct {
	Sweep    string
	Workflow string // its id, which no other sweep has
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

// Activity is the name of the activity that runs one attempt. It takes a Trial, and heartbeats and returns a Result.
const Activity = "RunTrial"

// Heartbeat is the time between an activity's heartbeats. They are rare, since Temporal stores and bills each one.
const Heartbeat = time.Minute

// WorkerQueue is the task queue of a worker's activities.
func WorkerQueue(worker string) string { return "ablate/worker/" + worker }

// Trial is an attempt as Temporal shows it.
type Trial struct {
	ID      string
	Attempt int
	Title   string
	Params  json.RawMessage `json:",omitempty"` // unless they are very long
	Seed    int64
	Worker  string
	Claim   string
}

// Name is the id of its activity.
func (t Trial) Name() string { return fmt.Sprintf("%s-%d-%.4s", t.ID, t.Attempt, t.Claim) }

// Result is how far an attempt has got, or how it ended.
type Result struct {
	Trial   string
	Step    int64
	Metric  string  `json:",omitempty"` // the sweep's, or else the first that was reported
	Value   Float   `json:",omitempty"`
	Outcome Outcome `json:",omitempty"`
	Cause   string  `json:",omitempty"`

	Shared     int      `json:",omitempty"` // how many very short trials ran after it in the same activity
	Unfinished []Result `json:",omitempty"` // the first few of those that were not done
}

// Claim asks for an attempt at the next trial of a sweep.
type Claim struct {
	Key      string // the same when the call is repeated
	Sweep    string
	Revision string // of the definition that the worker holds
	Worker   string
	Host     string
	PID      int
	Device   string   // cpu, or cuda:N,M for the GPUs reserved
	InRun    bool     // the worker is in a `run`, which its user may kill any number of times
	Rivals   []string `json:",omitempty"` // the sweeps that would get the slot if this one did not
	Shared   bool     // the trial is to share an activity that is running, so the claim does not wait for the workflow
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
	Claim   string // the assignment's
	Folder  string
	Bytes   int64
	Archive string // "" if they are in the home
	// FromHome asks the coordinator to move into Archive what earlier attempts left in the home.
	FromHome bool `json:",omitempty"`
}
