package server

import (
	"net"
	"testing"
)

// Servers that start together must not pick the same port, and each must be able to listen on its own.
func TestChosenPortsAreKeptForTheServer(t *testing.T) {
	chosen := map[int]bool{}
	for range 150 {
		ports, err := freePorts("")
		if err != nil {
			t.Fatal(err)
		}
		for _, port := range ports {
			listener, err := net.ListenTCP("tcp", port)
			if err != nil || chosen[port.Port] {
				t.Fatalf("port %d: chosen before: %v; %v", port.Port, chosen[port.Port], err)
			}
			chosen[port.Port] = true
			_ = listener.Close()
		}
	}
}
