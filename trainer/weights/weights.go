// Package weights reads and writes tensors as safetensors files, which PyTorch loads as they are.
package weights

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/nlpodyssey/safetensors"

	"ablate/trainer/model"
)

// ParamsKey is the metadata key under which a model's file has its trial's parameters, as JSON.
const ParamsKey = "params"

var le = binary.LittleEndian

// File is the content of a safetensors file.
type File struct {
	Tensors  []model.Tensor
	Metadata map[string]string
}

// Write writes float32 tensors. Equal content gives equal bytes.
func (f File) Write(w io.Writer) error {
	views := make(map[string]safetensors.TensorView, len(f.Tensors))
	for _, t := range f.Tensors {
		shape := make([]uint64, len(t.Shape))
		for i, n := range t.Shape {
			shape[i] = uint64(n)
		}
		data := make([]byte, 4*len(t.Data))
		for i, v := range t.Data {
			le.PutUint32(data[4*i:], math.Float32bits(v))
		}
		view, err := safetensors.NewTensorView(safetensors.F32, shape, data)
		if err != nil {
			return fmt.Errorf("tensor %q: %w", t.Name, err)
		}
		views[t.Name] = view
	}
	return safetensors.SerializeToWriter(views, f.Metadata, w)
}

// Read reads a file whose tensors are floats of any width.
func Read(path string) (File, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return File{}, err
	}
	headerBytes, header, err := safetensors.ReadMetadata(content)
	if err != nil {
		return File{}, fmt.Errorf("%s is not a whole safetensors file: %w", path, err)
	}
	f, body := File{Metadata: header.Metadata()}, content[8+headerBytes:]
	for name, info := range header.Tensors() {
		decode, ok := decoders[info.DType]
		if !ok {
			return File{}, fmt.Errorf("%s: tensor %q is of %v, not of floats", path, name, info.DType)
		}
		data, width := body[info.DataOffsets[0]:info.DataOffsets[1]], int(info.DType.Size())
		t := model.Tensor{Name: name, Data: make([]float32, len(data)/width)}
		for _, n := range info.Shape {
			t.Shape = append(t.Shape, int(n))
		}
		for i := range t.Data {
			t.Data[i] = decode(data[i*width:])
		}
		f.Tensors = append(f.Tensors, t)
	}
	return f, nil
}

var decoders = map[safetensors.DType]func([]byte) float32{
	safetensors.F64:  func(b []byte) float32 { return float32(math.Float64frombits(le.Uint64(b))) },
	safetensors.F32:  func(b []byte) float32 { return math.Float32frombits(le.Uint32(b)) },
	safetensors.BF16: func(b []byte) float32 { return math.Float32frombits(uint32(le.Uint16(b)) << 16) },
	safetensors.F16: func(b []byte) float32 {
		half := uint32(le.Uint16(b))
		bits := half>>15<<31 | half&0x7fff<<13
		if half&0x7c00 == 0x7c00 { // infinity or NaN
			bits |= 0x7f800000
		}
		return math.Float32frombits(bits) * 0x1p112 // the difference of the exponents' biases
	},
}

// Load gives a model the file's weights, which must fit it and be finite.
func (f File) Load(m *model.Model) error {
	for _, t := range f.Tensors {
		for _, v := range t.Data {
			if v-v != 0 {
				return fmt.Errorf("tensor %q holds %v", t.Name, v)
			}
		}
	}
	return m.SetWeights(f.Tensors)
}
