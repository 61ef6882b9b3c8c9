// Package curriculum says how much reverberation each training step may have.
package curriculum

import (
	"math"

	"ablate/trainer/params"
)

// State is what the adaptive curriculum has seen. It is kept in checkpoints; the other curricula need none.
type State struct {
	Level     int     `json:"level"`     // rises so far
	Steps     int     `json:"steps"`     // at this level
	Waited    int     `json:"waited"`    // steps since the loss last fell
	Smoothed  float64 `json:"smoothed"`  // the loss at this level
	Reference float64 `json:"reference"` // what it has to fall from
}

// Limit is the largest wet share at a step, counted from 1.
func (s State) Limit(c params.Config, step int) float64 {
	return c.WetLimit * s.share(c, float64(step-1)/float64(c.EpochSteps))
}

func (s State) share(c params.Config, epoch float64) float64 {
	switch c.Curriculum {
	case "none":
		return 0
	case "constant":
		return 1
	case "adaptive":
		return float64(s.Level) / float64(c.RampSteps)
	case "piecewise":
		return interpolate(c.WetPoints, epoch)
	}
	p := (epoch - c.RampStart) / (c.RampEnd - c.RampStart)
	switch {
	case p < 0:
		return 0
	case p >= 1:
		return 1
	case c.Curriculum == "linear":
		return p
	case c.Curriculum == "cosine":
		return (1 - math.Cos(math.Pi*p)) / 2
	}
	stairs := float64(c.RampSteps)
	return min((math.Floor(p*stairs+1e-10)+1)/stairs, 1) // rounding must not delay a stair by a step
}

// interpolate is flat before the first point and after the last.
func interpolate(points [][2]float64, epoch float64) float64 {
	before := points[0]
	for _, after := range points {
		if epoch < after[0] {
			if after == before {
				break
			}
			return before[1] + (after[1]-before[1])*(epoch-before[0])/(after[0]-before[0])
		}
		before = after
	}
	return before[1]
}

// fall is the share by which the smoothed loss must drop to count as progress.
const fall = 0.01

// Observe takes a step's loss. The smoothing is over a quarter of the patience. It starts anew at each
// level, since losses under less reverberation are no measure of progress under more.
func (s *State) Observe(c params.Config, loss float64) {
	if c.Curriculum != "adaptive" || s.Level >= c.RampSteps {
		return
	}
	patience := params.Config{Epochs: c.Patience, EpochSteps: c.EpochSteps}.Steps()
	horizon := max(patience/4, 1)
	s.Steps, s.Waited = s.Steps+1, s.Waited+1
	s.Smoothed += (loss - s.Smoothed) / float64(min(s.Steps, horizon))
	switch {
	case s.Steps <= horizon:
		s.Reference = s.Smoothed
	case s.Smoothed <= (1-fall)*s.Reference:
		s.Reference, s.Waited = s.Smoothed, 0
	}
	if s.Waited >= patience {
		*s = State{Level: s.Level + 1}
	}
}
