package protocol

import "encoding/json"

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
}
