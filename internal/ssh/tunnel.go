package ssh

import (
	"io"
	"net"
	"time"

	"github.com/hashicorp/yamux"
)

// leaveLimit is how long a worker has to hand back its trials.
const leaveLimit = 2 * time.Minute

// order goes to the agent, on a session's first stream: one to start, and later one to leave.
type order struct {
	Code, Flags string
	Environment string // the Python environment that is active at the coordinator
	Leave       bool
}

// report comes back: a line of the worker's, or its end with its last line.
type report struct {
	Line          string
	Ended, Failed bool
}

// multiplex carries many streams over one connection, and closes it when the other side falls silent.
func multiplex(connection io.ReadWriteCloser, coordinator bool) *yamux.Session {
	config := yamux.DefaultConfig()
	config.KeepAliveInterval, config.ConnectionWriteTimeout, config.MaxStreamWindowSize, config.LogOutput = 3*time.Second, 15*time.Second, 2<<20, io.Discard
	open := yamux.Server
	if coordinator {
		open = yamux.Client
	}
	session, _ := open(connection, config) // it fails only for a bad config
	return session
}

// forward joins each connection that it accepts to one that it dials.
func forward(from net.Listener, dial func() (net.Conn, error)) {
	for {
		near, err := from.Accept()
		if err != nil {
			return
		}
		go func() {
			defer near.Close()
			if far, err := dial(); err == nil {
				defer far.Close()
				splice(near, far)
			}
		}()
	}
}

// splice copies both ways until either ends.
func splice(a, b io.ReadWriter) {
	ended := make(chan struct{}, 2)
	for _, way := range [][2]io.ReadWriter{{a, b}, {b, a}} {
		go func() {
			_, _ = io.Copy(way[0], way[1]) // both sides learn of an error when they are closed
			ended <- struct{}{}
		}()
	}
	<-ended
}
