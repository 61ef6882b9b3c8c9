package weights

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"ablate/trainer/model"
)

func read(t *testing.T, content []byte) (File, error) {
	path := filepath.Join(t.TempDir(), "a.safetensors")
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func handMade(dtype, shape, data string) []byte {
	header := fmt.Sprintf(`{"x":{"dtype":%q,"shape":%s,"data_offsets":[0,%d]}}`, dtype, shape, len(data))
	return append(le.AppendUint64(nil, uint64(len(header))), header+data...)
}

func TestRoundTripAndEveryTruncation(t *testing.T) {
	want := File{[]model.Tensor{{Name: "a.weight", Shape: []int{1, 3}, Data: []float32{1, -0.1, 1e-42}}}, map[string]string{ParamsKey: `{"beta":0.5}`}}
	var content bytes.Buffer
	if err := want.Write(&content); err != nil {
		t.Fatal(err)
	}
	if got, err := read(t, content.Bytes()); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for n := range content.Len() {
		if _, err := read(t, content.Bytes()[:n]); err == nil {
			t.Fatalf("the first %d bytes pass for the whole", n)
		}
	}
}

func TestOtherFloats(t *testing.T) {
	for dtype, c := range map[string]struct {
		data string
		want []float32
	}{
		"F16":  {"\x00\xc1\x01\x00\x00\x7c", []float32{-2.5, 0x1p-24, float32(math.Inf(1))}},
		"BF16": {"\x20\xc0", []float32{-2.5}},
		"F64":  {"\x00\x00\x00\x00\x00\x00\x04\xc0", []float32{-2.5}},
	} {
		got, err := read(t, handMade(dtype, fmt.Sprintf("[%d]", len(c.want)), c.data))
		if err != nil || !reflect.DeepEqual(got.Tensors[0].Data, c.want) {
			t.Errorf("%s: got %v, %v", dtype, got, err)
		}
	}
	if _, err := read(t, handMade("I8", "[1]", "a")); err == nil || !strings.Contains(err.Error(), "not of floats") {
		t.Errorf("integers: %v", err)
	}
}
