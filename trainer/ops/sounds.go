package ops

// Convolve filters a sound and keeps its length. Inputs: sound, response (which gets no gradient).
type Convolve struct {
	Delay int // samples dropped from the start: half the response, for one of linear phase
}

func (Convolve) Output(in []Shape) Shape { return in[0] }

// EnergyFloor is added to a sound's energy, so that silence divides safely.
const EnergyFloor = 1e-12

// MatchEnergy scales a sound to the energy of another. Inputs: sound, other.
type MatchEnergy struct{}

func (MatchEnergy) Output(in []Shape) Shape { return in[0] }

// Blend is a + share·(b − a). Inputs: a, b, share (a number, which gets no gradient).
type Blend struct{}

func (Blend) Output(in []Shape) Shape { return in[0] }

// Wrap is what is left of each value after the nearest multiple of Period. Its gradient is 1.
type Wrap struct{ Period float32 }

func (Wrap) Output(in []Shape) Shape { return in[0] }

// Round takes each value to the nearest multiple of Step within ±Limit. The gradient passes as if it
// did not round, and is 0 beyond the limit.
type Round struct{ Step, Limit float32 }

func (Round) Output(in []Shape) Shape { return in[0] }
