package cpu

import (
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
	"ablate/trainer/parity"
	"ablate/trainer/reference"
)

// hostile puts every tensor against a page that faults, and fills all scratch with NaN before each pass.
type hostile struct {
	*Device
	t           *testing.T
	guardBefore bool
}

func (h hostile) Alloc(shape ops.Shape) ops.Tensor {
	page, bytes := os.Getpagesize(), 4*shape.Size()
	inner := ceilDiv(bytes, page) * page
	memory, err := unix.Mmap(-1, 0, inner+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err == nil {
		err = unix.Mprotect(memory[page:][:inner], unix.PROT_READ|unix.PROT_WRITE)
	}
	if err != nil {
		h.t.Fatal(err)
	}
	h.t.Cleanup(func() { _ = unix.Munmap(memory) })
	start := page + inner - bytes
	if h.guardBefore {
		start = page
	}
	return ops.Tensor{Shape: shape, Data: unsafe.Slice((*float32)(unsafe.Pointer(&memory[start])), shape.Size())}
}

func (h hostile) Bind(op ops.Op, call ops.Call) ops.Kernel {
	poisoned := func(pass func()) func() {
		return func() {
			arenas := []*arena{&h.shared}
			for i := range h.team.members {
				arenas = append(arenas, &h.team.members[i].scratch)
			}
			for _, a := range arenas {
				for i := range a.memory {
					a.memory[i] = float32(math.NaN())
				}
			}
			pass()
		}
	}
	kernel := h.Device.Bind(op, call)
	return ops.Kernel{Forward: poisoned(kernel.Forward), Backward: poisoned(kernel.Backward)}
}

func open(t *testing.T, set *kernels.Set, threads int) *Device {
	d := Open(set, threads)
	t.Cleanup(func() { _ = d.Close() })
	return d
}

func TestOpsMatchTheReferenceWhateverTheThreads(t *testing.T) {
	for seed := range 6 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			for _, c := range parity.Cases(seed) {
				want := c.Run(reference.Device{})
				for _, set := range kernels.Available() {
					if set.Name == "go" && testing.Short() { // as under an emulator
						continue
					}
					got := c.Run(hostile{open(t, set, 1), t, true})
					if err := parity.Compare(got, want, 2e-5); err != nil {
						t.Errorf("%s, %v: %v", set.Name, c, err)
					}
					if threads := 2 + seed; !reflect.DeepEqual(c.Run(hostile{open(t, set, threads), t, false}), got) {
						t.Errorf("%s, %v: %d threads give other bits than one", set.Name, c, threads)
					}
				}
			}
		})
	}
}

func TestMomentsDoNotDecayIntoDenormals(t *testing.T) {
	for _, set := range slices.DeleteFunc(kernels.Available(), func(s *kernels.Set) bool { return s.Name == "go" }) {
		d, shape := open(t, set, 2), ops.Vector(3*spanSize+5)
		call := ops.Call{Out: d.Alloc(shape), In: []ops.Tensor{d.Alloc(shape), d.Alloc(shape), d.Alloc(shape), d.Alloc(ops.Vector(2))}}
		mean := call.In[1].Data
		copy(mean, slices.Repeat([]float32{1}, len(mean)))
		step := d.Bind(ops.Adam{}, call).Forward
		for range 1000 {
			step()
		}
		const smallestNormal = 0x1p-126
		if i := slices.IndexFunc(mean, func(m float32) bool { return m != 0 && m < smallestNormal }); i >= 0 {
			t.Errorf("%s: moment %d is %g", set.Name, i, mean[i])
		}
	}
}

func TestAngle(t *testing.T) {
	negativeZero := float32(math.Copysign(0, -1))
	for _, c := range [][3]float32{{-1, negativeZero, math.Pi}, {negativeZero, negativeZero, 0}, {negativeZero, 2, math.Pi / 2}, {1e-30, -1e-30, -math.Pi / 4}} {
		if got := angle(c[0], c[1]); math.Abs(float64(got-c[2])) > 3e-7 {
			t.Errorf("angle(%g, %g) = %g, want %g", c[0], c[1], got, c[2])
		}
	}
}
