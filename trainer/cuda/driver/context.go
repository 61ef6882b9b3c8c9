package driver

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Context is a GPU with modules of kernels loaded. All work goes to the default stream, and so runs in order.
// After the first failure, which Err keeps, its methods do nothing.
type Context struct {
	Err error

	driver  Driver
	gpu     GPU
	context uintptr
	modules []Module
	memory  []uint64
	graphs  []Graph
}

// Open makes a context on a GPU.
func (d Driver) Open(gpu GPU) (*Context, error) {
	c := &Context{driver: d, gpu: gpu}
	if err := d.checkVersion(); err != nil {
		return nil, err
	}
	return c, d.call("cuDevicePrimaryCtxRetain", uintptr(unsafe.Pointer(&c.context)), uintptr(gpu.handle))
}

// Module is kernels that are ready to run.
type Module uintptr

// Load compiles PTX, which lasts until Close. The driver caches the result on disk.
func (c *Context) Load(ptx string) (module Module) {
	const errorLog, errorLogSize = 5, 6
	source, log := append([]byte(ptx), 0), make([]byte, 1024)
	options := [2]int32{errorLog, errorLogSize}
	values := struct {
		log  *byte
		size uintptr
	}{&log[0], uintptr(len(log))}
	c.call("cuModuleLoadDataEx", uintptr(unsafe.Pointer(&module)), uintptr(unsafe.Pointer(&source[0])),
		uintptr(len(options)), uintptr(unsafe.Pointer(&options)), uintptr(unsafe.Pointer(&values)))
	if c.Err == nil {
		c.modules = append(c.modules, module)
	} else if said := strings.Fields(unix.ByteSliceToString(log)); len(said) > 0 {
		c.Err = fmt.Errorf("%w: %s", c.Err, strings.Join(said, " "))
	}
	return module
}

// call makes the context current first: that is a property of a thread, and goroutines move between threads.
//
//go:uintptrescapes
func (c *Context) call(name string, args ...uintptr) {
	if c.Err != nil {
		return
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if c.Err = c.driver.call("cuCtxSetCurrent", c.context); c.Err == nil {
		c.Err = c.driver.call(name, args...)
	}
}

// Alloc returns the address of that many words of 32 bits, whose values are undefined. They last until Close.
func (c *Context) Alloc(words int) (address uint64) {
	if c.call("cuMemAlloc_v2", uintptr(unsafe.Pointer(&address)), 4*uintptr(words)); c.Err == nil {
		c.memory = append(c.memory, address)
	}
	return address
}

// Clear sets words to 0.
func (c *Context) Clear(address uint64, words int) {
	c.call("cuMemsetD32_v2", uintptr(address), 0, uintptr(words))
}

// Write copies values, which hold no pointers, to the GPU. They may change as soon as it returns.
func Write[T any](c *Context, address uint64, values []T) {
	c.call("cuMemcpyHtoD_v2", uintptr(address), uintptr(unsafe.Pointer(&values[0])), uintptr(len(values))*unsafe.Sizeof(values[0]))
}

// Read waits for the GPU's work, and copies values from it.
func (c *Context) Read(values []float32, address uint64) {
	c.call("cuMemcpyDtoH_v2", uintptr(unsafe.Pointer(&values[0])), uintptr(address), 4*uintptr(len(values)))
}

// Wait returns when the GPU has done its work.
func (c *Context) Wait() { c.call("cuCtxSynchronize") }

// Close frees all that the context holds. Other contexts on the GPU go on.
func (c *Context) Close() error {
	if c.context == 0 {
		return nil
	}
	c.Wait()
	failure := c.Err
	c.Err = nil // running out of memory leaves the context sound, and its memory still to be freed
	for _, graph := range c.graphs {
		c.call("cuGraphExecDestroy", uintptr(graph))
	}
	for _, address := range c.memory {
		c.call("cuMemFree_v2", uintptr(address))
	}
	for _, module := range c.modules {
		c.call("cuModuleUnload", uintptr(module))
	}
	c.context, c.Err = 0, cmp.Or(failure, c.Err, c.driver.call("cuDevicePrimaryCtxRelease_v2", uintptr(c.gpu.handle)))
	return c.Err
}
