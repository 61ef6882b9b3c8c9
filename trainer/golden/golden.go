// Package golden checks a device against the values that bench/peer/golden.py wrote from PyTorch.
package golden

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"ablate/trainer/ops"
	"ablate/trainer/random"
)

//go:embed golden.json
var file []byte

// Values is the whole file.
type Values struct {
	Uniform struct {
		Stream string
		First  []float64
	}
	SoftDTW []SoftDTW `json:"soft_dtw"`
	Models  []Model
}

// Read parses the values.
func Read() (v Values) {
	if err := json.Unmarshal(file, &v); err != nil {
		panic(err) // it is part of the program
	}
	return v
}

// misses collects the values that are out of tolerance.
type misses []error

func (m *misses) add(format string, values ...any) { *m = append(*m, fmt.Errorf(format, values...)) }

func (m *misses) loss(name string, got, want float64) {
	if !(math.Abs(got-want) <= 1e-4*math.Abs(want)) {
		m.add("%s = %.8g, want %.8g", name, got, want)
	}
}

func (m *misses) probes(name string, got []float32, want []float64) {
	for i, w := range want {
		if g := float64(got[i*(len(got)-1)/max(1, len(want)-1)]); !(math.Abs(g-w) <= 1e-4) {
			m.add("%s, probe %d = %.8g, want %.8g", name, i, g, w)
		}
	}
}

// SoftDTW is the divergence of two short sounds, and its gradient.
type SoftDTW struct {
	Samples  int
	Frame    int `json:"dtw_frame"`
	Band     int `json:"dtw_band"`
	Value    float64
	Gradient []float64
}

// Check says where the device misses the case.
func (g SoftDTW) Check(device ops.Device) error {
	cover, noise := random.Fill(g.Samples, 1, random.New("dtw:cover").Signed), random.New("dtw:noise")
	sent := make([]float32, g.Samples)
	for i := range sent {
		sent[i] = cover[(i+g.Samples-2)%g.Samples] + float32(0.1*noise.Signed())
	}
	tensor := func(data []float32) ops.Tensor {
		t := device.Alloc(ops.Vector(len(data)))
		device.Write(t, data)
		return t
	}
	call := ops.Call{
		In: []ops.Tensor{tensor(sent), tensor(cover)}, Out: tensor([]float32{0}),
		OutGrad: tensor([]float32{1}), InGrad: []ops.Tensor{tensor(sent), {}},
	}
	op := ops.SoftDTW{Frame: g.Frame, Band: g.Band}
	if g.Frame == 0 {
		op.Frame = g.Samples
	}
	kernel := device.Bind(op, call)
	kernel.Forward()
	kernel.Backward()
	value, gradient := make([]float32, 1), make([]float32, g.Samples)
	device.Read(value, call.Out)
	device.Read(gradient, call.InGrad[0])
	if err := device.Err(); err != nil {
		return err
	}
	var missed misses
	missed.loss(fmt.Sprintf("%+v", op), float64(value[0]), g.Value)
	missed.probes(fmt.Sprintf("gradient of %+v", op), gradient, g.Gradient)
	return errors.Join(missed...)
}
