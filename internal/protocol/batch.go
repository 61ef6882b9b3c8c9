package protocol

import (
	"strconv"
	"time"

	"ablate/sweeps"
)

// Batch is what an attempt has to say since its last batch. It is committed whole or not at all, in the
// order of its fields, and as JSON it stays under Temporal's 2 MiB.
type Batch struct {
	Sweep   string
	Trial   string
	Attempt int
	Claim   string // the assignment's
	Seq     int64  // from 1; a batch is repeated unchanged until it is answered

	Start       *Start       `json:",omitempty"` // in the first batch after the checkpoint has been restored, which can take long
	Moves       []Move       `json:",omitempty"`
	Points      []Reading    `json:",omitempty"` // in the order reported; of one step and name, the last counts
	Step        int64        // the step that the attempt is at
	Media       []Media      `json:",omitempty"`
	Texts       []Text       `json:",omitempty"`
	Log         []byte       `json:",omitempty"` // to append to the attempt's output; the worker caps the total
	Checkpoints []Checkpoint `json:",omitempty"` // oldest first; they come after all else that the batch reports
	End         *End         `json:",omitempty"` // in the last batch
}

// Start says where an attempt began. The scheduler forgets what was reported after that.
// An attempt that ends before it has restored a checkpoint has no Start, and the scheduler forgets nothing.
// One that runs its program again has another.
type Start struct {
	From    Checkpoint // the zero value for the very beginning, where not even step 0 is kept
	Damaged []string   `json:",omitempty"` // keys of the newer checkpoints that failed their check
	Keep    bool       `json:",omitempty"` // nothing is forgotten yet, since the program may resume by itself
}

// Move says that what is stored under a name after a step belongs so many steps earlier.
type Move struct {
	Name      string
	After, By int64
	Drop      bool `json:",omitempty"` // it is forgotten instead
}

// Text is a reported string or list.
type Text struct {
	Step  int64
	Name  string
	Value string // JSON
}

// Reading is one value of a metric.
type Reading struct {
	Step  int64  `json:"s"`
	Name  string `json:"n"`
	Value Float  `json:"v"`
}

// Float travels as text, since JSON has only finite numbers.
type Float float64

func (f Float) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(f), 'g', -1, 64), nil
}

func (f *Float) UnmarshalText(text []byte) error {
	value, err := strconv.ParseFloat(string(text), 64)
	*f = Float(value)
	return err
}

// Media is a picture or a sound.
type Media struct {
	Step int64
	Name string
	MIME string // image/png, image/jpeg, image/gif, image/webp, audio/wav, audio/mpeg or audio/ogg, by content
	Data []byte
}

// End is how an attempt ended.
type End struct {
	Outcome Outcome
	Error   string        `json:",omitempty"` // the cause on one line; then, perhaps, the last lines of output
	Awake   time.Duration // how long it ran
	Usage   sweeps.Usage  `json:",omitzero"`
}

// Outcome is the kind of an attempt's end.
type Outcome string

// The outcomes.
const (
	Done        Outcome = "done"
	Failed      Outcome = "failed"      // uses up a retry
	Incurable   Outcome = "incurable"   // failed, and a retry would too
	Unstartable Outcome = "unstartable" // the program is missing, so the sweep's other trials would fail too
	HandedBack  Outcome = "handed back" // no fault of the trial: it was suspended, or its worker left
	Lost        Outcome = "lost"        // it was interrupted from outside, its supervisor was killed or its disk filled: no fault of the trial, unless that happens each time
	// Stopped answers the verdict Stop. The batch lists the checkpoints that were written and never
	// committed, so that the coordinator can remove them.
	Stopped Outcome = "stopped"
)

// Verdict answers a batch.
type Verdict string

// The verdicts.
const (
	Continue Verdict = "continue"
	Suspend  Verdict = "suspend" // checkpoint if possible, and hand the trial back
	Stop     Verdict = "stop"    // the trial was cancelled or stopped early, or the attempt was given up on
)
