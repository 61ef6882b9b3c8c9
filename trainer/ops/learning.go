package ops

// Sum adds inputs of one size, each times its weight. The output may be the first input.
type Sum struct{ Weights []float32 }

func (Sum) Output(in []Shape) Shape { return in[0] }

// MeanSquare is the mean of its input's squares.
type MeanSquare struct{}

func (MeanSquare) Output([]Shape) Shape { return Vector(1) }

// MeanError is the mean of |x − target|. Inputs: x, target (which gets no gradient).
type MeanError struct{}

func (MeanError) Output([]Shape) Shape { return Vector(1) }

// SoftDTW is the divergence D(x,y) − (D(x,x) + D(y,y))/2, with γ = 1 and squared distance, between two
// sounds cut into zero-padded frames. Inputs: y, x (which gets no gradient). It needs float64 inside.
type SoftDTW struct {
	Frame int // samples
	Band  int // frames from the diagonal
}

func (SoftDTW) Output([]Shape) Shape { return Vector(1) }

// Adam's constants.
const (
	Beta1   = 0.9
	Beta2   = 0.999
	Epsilon = 1e-8
)

// Adam updates its output, the weights, in place. Inputs: the gradient; the two moments, which it updates
// too; and two numbers, lr/(1 − β1^step) and 1/√(1 − β2^step).
type Adam struct{}

func (Adam) Output(in []Shape) Shape { return in[0] }
