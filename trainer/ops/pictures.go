package ops

// Mix makes each output plane a weighted sum of the input's. Inputs: matrix [1, out, in], x.
type Mix struct{}

func (Mix) Output(in []Shape) Shape { return Planes(in[0].H, in[1].H, in[1].W) }

// Join is weight[0]·a + weight[1]·b + bias. Inputs: weight, bias, a, b.
type Join struct{}

func (Join) Output(in []Shape) Shape { return in[2] }

// Axis is one of Rearrange's nested loops: how often it runs, and its steps in the input and the output.
type Axis struct{ Size, From, To int }

// Rearrange copies values to new places. It writes each output once, and reads each input at most once.
type Rearrange struct {
	Shape Shape
	Axes  [4]Axis // outermost first
}

func (r Rearrange) Output([]Shape) Shape { return r.Shape }

// Inverse undoes a Rearrange that reads all of an input of the given shape.
func (r Rearrange) Inverse(input Shape) Rearrange {
	for i, axis := range r.Axes {
		r.Axes[i] = Axis{Size: axis.Size, From: axis.To, To: axis.From}
	}
	r.Shape = input
	return r
}

// Stretch resizes one plane bilinearly, with corners aligned. It has no gradient.
type Stretch struct{ H, W int }

func (s Stretch) Output([]Shape) Shape { return Planes(1, s.H, s.W) }

// Between places output position i of n among m inputs: share of the way from low to high.
func Between(i, n, m int) (low, high int, share float32) {
	low = i * (m - 1) / (n - 1)
	return low, min(low+1, m-1), float32(i*(m-1)%(n-1)) / float32(n-1)
}
