package command

import (
	"fmt"
	"net"
	"slices"
	"sync"
)

// recentPorts are those last handed out, which their trials may not have bound yet.
var recentPorts struct {
	sync.Mutex
	ports [1024]int
	next  int
}

func freePort() (int, error) {
	recentPorts.Lock()
	defer recentPorts.Unlock()
	for tries := 0; ; tries++ {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return 0, fmt.Errorf("finding a free port: %w", err)
		}
		port := listener.Addr().(*net.TCPAddr).Port
		if err := listener.Close(); tries == 20 || !slices.Contains(recentPorts.ports[:], port) {
			recentPorts.ports[recentPorts.next] = port
			recentPorts.next = (recentPorts.next + 1) % len(recentPorts.ports)
			return port, err
		}
	}
}
