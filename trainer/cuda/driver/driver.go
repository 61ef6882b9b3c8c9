// Package driver calls NVIDIA's driver, which it loads at run time. Names, layouts and numbers are those of cuda.h 12.0.
package driver

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// oldest is the first version that compiles the kernels' PTX, as 1000·major + 10·minor.
const oldest = 12000

// Error is a call that the driver refused.
type Error struct {
	Code int
	text string
}

// The codes that callers tell apart.
const (
	OutOfMemory = 2
	Unavailable = 46
	NoDevice    = 100
)

func (e *Error) Error() string { return e.text }

// Is reports whether err is the driver's, with that code.
func Is(err error, code int) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Code == code
}

// ErrMissing says that the driver's library could not be loaded.
var ErrMissing = errors.New("NVIDIA's driver is not installed")

// Driver is the loaded library.
type Driver struct{ library uintptr }

// Load starts the driver. ABLATE_CUDA_DRIVER may give the path of its library.
func Load() (Driver, error) {
	library, err := purego.Dlopen(cmp.Or(os.Getenv("ABLATE_CUDA_DRIVER"), "libcuda.so.1"), purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return Driver{}, fmt.Errorf("%w (%v)", ErrMissing, err)
	}
	d := Driver{library}
	return d, d.call("cuInit", 0)
}

// call takes pointers as uintptr(unsafe.Pointer(p)), written in the call itself: only then does Go keep them alive and in place.
//
//go:uintptrescapes
func (d Driver) call(name string, args ...uintptr) error {
	function, err := purego.Dlsym(d.library, name)
	if err != nil {
		return fmt.Errorf("NVIDIA's driver lacks %s", name)
	}
	result, _, _ := purego.SyscallN(function, args...)
	code := int(int32(result))
	if code == 0 {
		return nil
	}
	return &Error{code, fmt.Sprintf("%s (%s from %s)", d.describe("cuGetErrorString", code), d.describe("cuGetErrorName", code), name)}
}

func (d Driver) describe(getter string, code int) string {
	var text *byte
	if function, err := purego.Dlsym(d.library, getter); err == nil {
		_, _, _ = purego.SyscallN(function, uintptr(code), uintptr(unsafe.Pointer(&text)))
	}
	return cmp.Or(unix.BytePtrToString(text), fmt.Sprint("error ", code))
}

// GPU is a device that CUDA_VISIBLE_DEVICES lets this process see.
type GPU struct {
	Name         string
	UUID         string // as CUDA_VISIBLE_DEVICES takes it
	Major, Minor int32  // its compute capability
	handle       int32
}

// GPUs lists the devices, in the driver's order.
func (d Driver) GPUs() ([]GPU, error) {
	const capabilityMajor, capabilityMinor = 75, 76
	var count int32
	if err := d.call("cuDeviceGetCount", uintptr(unsafe.Pointer(&count))); err != nil {
		return nil, err
	}
	gpus := make([]GPU, count)
	for i := range gpus {
		g, name, id := &gpus[i], make([]byte, 256), make([]byte, 16)
		if err := cmp.Or(
			d.call("cuDeviceGet", uintptr(unsafe.Pointer(&g.handle)), uintptr(i)),
			d.call("cuDeviceGetName", uintptr(unsafe.Pointer(&name[0])), uintptr(len(name)), uintptr(g.handle)),
			d.call("cuDeviceGetUuid", uintptr(unsafe.Pointer(&id[0])), uintptr(g.handle)),
			d.call("cuDeviceGetAttribute", uintptr(unsafe.Pointer(&g.Major)), capabilityMajor, uintptr(g.handle)),
			d.call("cuDeviceGetAttribute", uintptr(unsafe.Pointer(&g.Minor)), capabilityMinor, uintptr(g.handle)),
		); err != nil {
			return nil, err
		}
		g.Name, g.UUID = unix.ByteSliceToString(name), fmt.Sprintf("GPU-%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	}
	return gpus, nil
}

func (d Driver) checkVersion() error {
	var version int32
	err := d.call("cuDriverGetVersion", uintptr(unsafe.Pointer(&version)))
	if err == nil && version < oldest {
		return fmt.Errorf("NVIDIA's driver is for CUDA %d.%d, and the kernels need 12.0: install release 525 or later", version/1000, version%1000/10)
	}
	return err
}
