package cuda

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"ablate/trainer/cuda/emulator"
	"ablate/trainer/golden"
	"ablate/trainer/model"
	"ablate/trainer/ops"
	"ablate/trainer/params"
	"ablate/trainer/parity"
	"ablate/trainer/random"
	"ablate/trainer/reference"
)

var long = os.Getenv("ABLATE_TEST_LONG") != ""

func emulate(t *testing.T) {
	t.Setenv("ABLATE_CUDA_DRIVER", emulator.Library(t))
	t.Setenv("CUDA_VISIBLE_DEVICES", "0")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openEmulated(t *testing.T) *Device {
	emulate(t)
	d := must(Open(0))
	t.Cleanup(func() { _ = d.Close() })
	return d
}

// once runs each pass only the first time. Otherwise a node that ran too early would find what it needs from the run before.
type once struct{ ops.Device }

func (o once) Bind(op ops.Op, call ops.Call) ops.Kernel {
	kernel := o.Device.Bind(op, call)
	if op == (ops.Adam{}) {
		return kernel
	}
	return ops.Kernel{Forward: sync.OnceFunc(kernel.Forward), Backward: sync.OnceFunc(kernel.Backward)}
}

// checkCase runs a case launch by launch, and then as graphs whose nodes and threads go backward.
func checkCase(t *testing.T, c parity.Case) {
	t.Run(c.String(), func(t *testing.T) {
		d := openEmulated(t)
		got := c.Run(d)
		if err := errors.Join(d.Err(), parity.Compare(got, c.Run(reference.Device{}), Tolerance)); err != nil {
			t.Fatal(err)
		}
		t.Setenv("EMULATED_ORDER", "backward")
		if !reflect.DeepEqual(c.Run(once{recording{d}}), got) {
			t.Error("another order gives other bits")
		}
		if err := d.Close(); err != nil {
			t.Error(err)
		}
	})
}

func TestOpsMatchTheReferenceInAnyOrder(t *testing.T) {
	for seed := range map[bool]int{false: 2, true: 6}[long] {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			for _, c := range parity.Cases(seed) {
				checkCase(t, c)
			}
		})
	}
}

func fixed(in parity.Input) parity.Input {
	in.Learned = false
	return in
}

func TestThePooledConvolutionHasTheRangeOfFloat32(t *testing.T) {
	plane := ops.Planes(1, 16, 24)
	checkCase(t, downCase(noise(plane, 1e-12), 80, 1, 1e-9))
	checkCase(t, downCase(noise(plane, 1e12), 32, 1, 1e9))

	// Later chunks of channels are larger, so the sums change scale on the way.
	growing := downCase(noise(plane, 1), 48, 1, 1)
	for i := range growing.In[1].Values {
		growing.In[1].Values[i] *= float32(int(1) << (i % 48 / 16 * 3))
	}
	checkCase(t, growing)
}

func TestOfEqualValuesThePoolTakesTheFirst(t *testing.T) {
	flat := noise(ops.Planes(1, 24, 24), 1)
	flat.Values = slices.Repeat([]float32{0.5}, flat.Size())
	checkCase(t, downCase(flat, 16, 1, 1))
}

func TestLayersOfSeveralTiles(t *testing.T) {
	image := func(channels int) parity.Input {
		return noise(ops.Shape{C: channels, H: 8, W: 24, Interleaved: true}, 1)
	}
	checkCase(t, parity.Case{Op: ops.Conv{}, In: []parity.Input{noise(ops.Filter(128, 80), 1), noise(ops.Vector(80), 1), image(48), image(80)}})
	checkCase(t, parity.Case{Op: ops.TConv{Stride: 2, Pad: 1, Interleaved: true}, In: []parity.Input{noise(ops.Filter(80, 144), 1), noise(ops.Vector(144), 1), image(80)}})
}

func TestSumOfManyTerms(t *testing.T) {
	checkCase(t, parity.Case{Op: ops.Sum{Weights: []float32{1, 2, 3, 4, 5, 6}}, In: slices.Repeat([]parity.Input{noise(ops.Vector(300), 1)}, 6)})
}

func TestSoftDTWAcrossChunks(t *testing.T) {
	for _, c := range []struct {
		op      ops.SoftDTW
		samples int
		level   float64
	}{
		{ops.SoftDTW{Frame: 1, Band: 16}, 8*chunkRows + 1, 0.1},
		{ops.SoftDTW{Frame: 1, Band: 63}, 2 * chunkRows, 1},
		{ops.SoftDTW{Frame: 1}, 3 * chunkRows, 1},
		{ops.SoftDTW{Frame: 70, Band: 3}, 70*2*chunkRows + 5, 30}, // exp(−distance) is far below the least float64
	} {
		cover := fixed(noise(ops.Vector(c.samples), c.level))
		sent := parity.Input{Shape: cover.Shape, Values: slices.Concat(cover.Values[c.op.Frame:], cover.Values[:c.op.Frame]), Learned: true}
		checkCase(t, parity.Case{Op: c.op, In: []parity.Input{sent, cover}})
	}
}

// The emulator takes minutes over all steps of all cases. These few between them use every kind of layer, and a room.
var quickGolden = []string{
	`{"channel":"spectrogram","image_size":64,"embedding":"multichannel","container":"small"}`,
	`{"channel":"waveform","image_size":64,"wet":0.4,"embedding":"ws-replicate"}`,
	`{"channel":"spectrogram","image_size":64,"transform":"stdct","waveform_loss":"softdtw","dtw_frame":0,"lambda":0.0001}`,
}

func TestGolden(t *testing.T) {
	values, ran := golden.Read(), 0
	for _, g := range values.SoftDTW {
		if err := g.Check(openEmulated(t)); err != nil {
			t.Error(err)
		}
	}
	t.Setenv("EMULATED_ORDER", "backward")
	for _, g := range values.Models {
		steps := len(g.LossesUnderAdam)
		if slices.Contains(quickGolden, g.Params.Name) {
			ran++
		} else if !long {
			continue
		}
		if !long {
			steps = 2
		}
		t.Run(g.Params.Name, func(t *testing.T) {
			if err := g.Check(openEmulated(t), steps); err != nil {
				t.Error(err)
			}
		})
	}
	if ran != len(quickGolden) {
		t.Errorf("found %d of the %d quick cases", ran, len(quickGolden))
	}
}

func smallModel(device ops.Device) (*model.Model, []model.Sample) {
	c := params.Default()
	c.ImageSize, c.Width, c.Embedding, c.Carrier, c.Batch = 64, 16, "multichannel", "both", 2
	m := must(model.New(c, device))
	m.Initialise(1)
	dry, wet := golden.Sample(c), golden.Sample(c)
	wet.Wet = 0.3
	return m, []model.Sample{dry, wet}
}

func TestAResumedModelGivesTheSameBitsInAnyOrder(t *testing.T) {
	first, batch := smallModel(openEmulated(t))
	must(first.Step(batch, 1))
	weights, moments := first.Weights(), first.Moments()
	want := must(first.Step(batch, 2))

	t.Setenv("EMULATED_ORDER", "backward")
	resumed, _ := smallModel(openEmulated(t))
	if err := errors.Join(resumed.SetWeights(weights), resumed.SetMoments(moments)); err != nil {
		t.Fatal(err)
	}
	if got := must(resumed.Step(batch, 2)); got != want || !reflect.DeepEqual(resumed.Weights(), first.Weights()) {
		t.Errorf("the resumed model has other weights, or losses %v for %v", got, want)
	}
}

func TestRunningOutOfMemoryIsAnErrorAndFreesAll(t *testing.T) {
	t.Setenv("EMULATED_MEMORY", "5000000")
	d := openEmulated(t)
	m, batch := smallModel(d)
	_, err := m.Step(batch, 1)
	if failure, ok := errors.AsType[*Error](err); !ok || !failure.Full() || !strings.Contains(err.Error(), "out of memory") {
		t.Fatalf("got %v", err)
	}
	_ = d.Close()
	d = openEmulated(t)
	if d.Alloc(ops.Vector(5000000 / 4)); d.Err() != nil {
		t.Error(d.Err())
	}
}

func TestALostGPUGivesAnErrorAndNoValues(t *testing.T) {
	faults := t.TempDir()
	t.Setenv("EMULATED_FAULTS", faults)
	m, batch := smallModel(openEmulated(t))
	must(m.Hear(batch[0].Cover))
	if err := os.WriteFile(filepath.Join(faults, "lost0"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if value := m.Weights()[0].Data[0]; !math.IsNaN(float64(value)) {
		t.Errorf("read a weight of %g", value)
	}
	_, err := m.Hear(batch[0].Cover)
	if failure, ok := errors.AsType[*Error](err); !ok || failure.Full() || !strings.Contains(err.Error(), "CUDA_ERROR_LAUNCH_FAILED") {
		t.Errorf("got %v", err)
	}
}

func TestAnUnusableGPUSaysWhy(t *testing.T) {
	for _, c := range [][3]string{
		{"ABLATE_CUDA_DRIVER", filepath.Join(t.TempDir(), "libcuda.so.1"), "driver is not installed"},
		{"EMULATED_DRIVER", "old", "for CUDA 11.8"},
		{"EMULATED_DRIVER", "broken", "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"},
		{"EMULATED_GPUS", "old", "capability 7.0"},
		{"EMULATED_GPUS", "uncompiled", "ptxas fatal : no such target"},
		{"EMULATED_GPUS", "wrong", "disagrees with the processor"},
		{"CUDA_VISIBLE_DEVICES", "", "CUDA_ERROR_NO_DEVICE"},
	} {
		t.Run(c[2], func(t *testing.T) {
			emulate(t)
			t.Setenv(c[0], c[1])
			d, err := Open(0)
			if err == nil {
				err = errors.Join(d.Check(reference.Device{}, 0), d.Close())
			}
			if err == nil || !strings.Contains(err.Error(), c[2]) {
				t.Errorf("got %v", err)
			}
		})
	}
}

// A kernel must wait for the last writer of what it touches, and a writer for earlier readers; but for nothing else.
func TestOrder(t *testing.T) {
	whole, other := ops.Tensor{Shape: ops.Vector(8), Address: 256}, ops.Tensor{Shape: ops.Vector(8), Address: 512}
	left, right := whole.View(0, ops.Vector(4)), whole.View(4, ops.Vector(4))
	var launches []*launch
	for _, touches := range [][]pointer{{out(left), out(none)}, {out(right), out(none)}, {in(whole), out(other)}, {in(left)}, {out(whole)}} {
		launches = append(launches, &launch{touches: touches})
	}
	for i, want := range [][]int{nil, nil, {1, 0}, {0}, {3, 2}} {
		if got := order(launches)[i].After; !slices.Equal(got, want) {
			t.Errorf("launch %d waits for %v, want %v", i, got, want)
		}
	}
}

// A real GPU rounds otherwise than the emulator. If that could change a pool's winner or a LeakyReLU's side, workers would refuse it.
func TestTheStartUpCheckHasNoNearTies(t *testing.T) {
	for _, c := range parity.Cases(0) {
		if c.Op != (ops.Down{}) {
			continue
		}
		want, filter, stream := c.Run(reference.Device{}), slices.Clone(c.In[3].Values), random.New("nudge")
		for range 3 {
			for i, w := range filter {
				c.In[3].Values[i] = w * float32(1+1e-5*stream.Signed())
			}
			if err := parity.Compare(c.Run(reference.Device{}), want, 1e-4); err != nil {
				t.Errorf("%v: %v", c, err)
			}
		}
	}
}
