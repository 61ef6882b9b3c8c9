// Package supervisor runs trials' programs so that none of their processes outlives the trial or the worker.
//
// A supervisor is a small process that serves one trial after another. It starts the program, inherits
// whatever the program orphans, and kills all of that when the program ends. It sees its worker die,
// even of SIGKILL, as the end of a socket; it then kills the trial and removes its scratch folder.
package supervisor

import (
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// ErrLost says that the supervisor itself was killed, which is no fault of the trial.
var ErrLost = errors.New("the process that watched the trial was killed")

// Program is what to run.
type Program struct {
	Path      string
	Args, Env []string
	Dir       string
}

// order goes to the supervisor. One to start a program comes with its input and its output.
type order struct {
	Start  *Program
	Signal syscall.Signal // TERM or KILL
}

// event comes from the supervisor: when it is ready, when a program has started or could not, and when the
// last of its processes has ended.
type event struct {
	PID   int
	Errno syscall.Errno
	Exit  Exit
}

// Exit is how a program ended.
type Exit struct {
	Status syscall.WaitStatus
	Signal Origin // of a SIGTERM, SIGINT or SIGHUP that reached its whole process group, or the supervisor

	CPU    time.Duration // of all its processes
	Memory int64         // the most bytes that one of them had resident
}

// Origin is where a signal came from.
type Origin int

// The origins. Of several, the later in this list counts.
const (
	NoSignal   Origin = iota
	FromWithin        // the program's own process group
	FromOutside
)

// Supervisor is the worker's end. It runs one program at a time.
type Supervisor struct {
	Scratch string // a private folder that goes when the supervisor does

	process *exec.Cmd
	socket  *net.UnixConn
	orders  *gob.Encoder
	events  *gob.Decoder
	files   *net.UnixConn
	lost    bool
}

// Start starts a supervisor.
func Start() (*Supervisor, error) {
	self, err := Self()
	if err != nil {
		return nil, err
	}
	k := &Supervisor{}
	if k.Scratch, err = newScratchName(); err != nil {
		return nil, err
	}
	var theirs [2]*os.File
	if k.socket, theirs[0], err = socketPair(); err != nil {
		return nil, err
	}
	if k.files, theirs[1], err = socketPair(); err != nil {
		return nil, errors.Join(err, k.socket.Close(), theirs[0].Close())
	}
	k.orders, k.events = gob.NewEncoder(k.socket), gob.NewDecoder(k.socket)
	// A process group of its own keeps Ctrl-C, and a signal to the worker's, away from it.
	k.process = &exec.Cmd{
		Path: self, Args: []string{name}, Env: []string{scratchVariable + "=" + k.Scratch, "GOMAXPROCS=2"}, Dir: "/",
		ExtraFiles: theirs[:], SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	if err = errors.Join(k.process.Start(), theirs[0].Close(), theirs[1].Close()); err == nil {
		_, err = k.next()
	}
	if err != nil {
		k.Close()
		return nil, fmt.Errorf("preparing the scratch folder %s: %w", k.Scratch, err)
	}
	return k, nil
}

func socketPair() (ours *net.UnixConn, theirs *os.File, err error) {
	syscall.ForkLock.RLock() // no other child may inherit an end, or the supervisor would never see it close
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	ours, err = adoptSocket(ends[0])
	return ours, os.NewFile(uintptr(ends[1]), "socket"), err
}

func adoptSocket(descriptor int) (*net.UnixConn, error) {
	file := os.NewFile(uintptr(descriptor), "socket")
	conn, err := net.FileConn(file)
	socket, _ := conn.(*net.UnixConn)
	return socket, errors.Join(err, file.Close())
}

func (k *Supervisor) next() (e event, err error) {
	if k.events.Decode(&e) != nil {
		k.lost = true
		return e, ErrLost
	}
	if e.Errno != 0 {
		return e, e.Errno
	}
	return e, nil
}

// Lost reports whether the supervisor is of no more use.
func (k *Supervisor) Lost() bool { return k.lost }

// Close kills what still runs, and waits until the scratch folder is gone.
func (k *Supervisor) Close() {
	_, _ = k.socket.Close(), k.files.Close()
	if k.process.Wait() != nil { // the supervisor was killed before it could clear up
		killStrays(k.Scratch)
		_ = os.RemoveAll(k.Scratch)
	}
}
