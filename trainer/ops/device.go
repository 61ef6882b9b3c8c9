package ops

// Op describes an operation. Devices hold the arithmetic.
type Op interface {
	// Output is the shape of the result.
	Output(in []Shape) Shape
}

// Call is the memory that one use of an op works on.
type Call struct {
	In  []Tensor
	Out Tensor
	// OutGrad is the gradient of the loss by Out, or none if only the forward pass will run.
	OutGrad Tensor
	// InGrad is as long as In. The backward pass overwrites those that exist.
	InGrad []Tensor
}

// Kernel is an op bound to its memory. Backward runs after Forward, with In and Out unchanged.
type Kernel struct {
	Forward, Backward func()
}

// Device owns tensors and runs ops on them, for one goroutine at a time.
type Device interface {
	// Name says which kernels run, as in "cpu/avx512".
	Name() string
	// Alloc returns zeros, aligned to a cache line.
	Alloc(shape Shape) Tensor
	Write(dst Tensor, src []float32)
	Read(dst []float32, src Tensor)
	Bind(op Op, call Call) Kernel
	// Err is the first failure of any call or kernel. After one, the calls do nothing and Read gives NaN.
	Err() error
	Close() error
}

// Recorder is a device that runs kernels sooner when it knows them all ahead. It may run side by side those
// that share no memory.
type Recorder interface {
	// Record notes the kernels that run starts, without running them. replay runs them.
	Record(run func()) (replay func())
}
