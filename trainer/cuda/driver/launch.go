package driver

import "unsafe"

// Launch is a kernel with its arguments. It is laid out as CUDA_KERNEL_NODE_PARAMS_v2.
type Launch struct {
	function    uintptr
	Grid, Block [3]uint32
	shared      uint32
	arguments   **byte
	_           [3]uintptr // extra, kern and ctx
}

// Prepare finds a kernel, and gives it the bytes of each argument.
func (c *Context) Prepare(module Module, kernel string, arguments [][]byte) Launch {
	pointers := make([]*byte, len(arguments))
	for i := range arguments {
		pointers[i] = &arguments[i][0]
	}
	l, name := Launch{arguments: &pointers[0]}, append([]byte(kernel), 0)
	c.call("cuModuleGetFunction", uintptr(unsafe.Pointer(&l.function)), uintptr(module), uintptr(unsafe.Pointer(&name[0])))
	return l
}

// Share gives each block of a launch that many bytes of shared memory. Beyond 48 KiB, a kernel must ask for the right to them.
func (c *Context) Share(l *Launch, bytes int) {
	const mostDynamicSharedBytes = 8
	l.shared = uint32(bytes)
	c.call("cuFuncSetAttribute", l.function, mostDynamicSharedBytes, uintptr(bytes))
}

// Start queues a launch.
func (c *Context) Start(l *Launch) {
	c.call("cuLaunchKernel", l.function, uintptr(l.Grid[0]), uintptr(l.Grid[1]), uintptr(l.Grid[2]),
		uintptr(l.Block[0]), uintptr(l.Block[1]), uintptr(l.Block[2]), uintptr(l.shared), 0, uintptr(unsafe.Pointer(l.arguments)), 0)
}

// Node is a launch that waits for some earlier nodes, each named once by its index.
type Node struct {
	*Launch
	After []int
}

// Graph is launches that the driver starts with one call.
type Graph uintptr

// Graph joins nodes into a graph, which lasts until Close.
func (c *Context) Graph(nodes []Node) (executable Graph) {
	var graph uintptr
	c.call("cuGraphCreate", uintptr(unsafe.Pointer(&graph)), 0)
	handles := make([]uintptr, len(nodes))
	for i, node := range nodes {
		var after []uintptr
		for _, earlier := range node.After {
			after = append(after, handles[earlier])
		}
		c.call("cuGraphAddKernelNode_v2", uintptr(unsafe.Pointer(&handles[i])), graph,
			uintptr(unsafe.Pointer(unsafe.SliceData(after))), uintptr(len(after)), uintptr(unsafe.Pointer(node.Launch)))
	}
	if c.call("cuGraphInstantiateWithFlags", uintptr(unsafe.Pointer(&executable)), graph, 0); c.Err == nil {
		c.graphs = append(c.graphs, executable)
	}
	c.call("cuGraphDestroy", graph)
	return executable
}

// Replay queues a graph.
func (c *Context) Replay(graph Graph) { c.call("cuGraphLaunch", uintptr(graph), 0) }
