package supervisor

import (
	"encoding/gob"
	"errors"
	"net"
	"os"
	"runtime"
	"syscall"
	"time"
)

// name is a supervisor's name in ps. It leaves out "ablate", so that killing ablate by name spares the supervisors.
const name = "trial-keeper"

const scratchVariable = "KEEPER_SCRATCH"

// linger is how long processes may go on after the program, so that a tee behind it can finish.
const linger = 500 * time.Millisecond

// Grace is how long a program has to checkpoint and leave after SIGTERM.
const Grace = 20 * time.Second

// A supervisor is this same binary. Taking over in init spares it the start-up of most other packages, and
// keeps it on the main thread, whose life the programs are tied to.
func init() {
	if len(os.Args) == 1 && os.Args[0] == name {
		if keep(os.Getenv(scratchVariable)) != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
}

func keep(scratch string) error {
	catchSignals()
	leaveTerminal()
	socket, err := adoptSocket(3)
	if err != nil {
		return err
	}
	files, err := adoptSocket(4)
	if err != nil {
		return err
	}
	events := gob.NewEncoder(socket)
	tell := func(e event, err error) {
		if err != nil && !errors.As(err, &e.Errno) {
			e.Errno = syscall.EIO
		}
		_ = events.Encode(e) // if the worker is gone, the orders end too
	}
	aimTripwire, err := newTripwire()
	if err := errors.Join(err, becomeReaper(), holdScratch(scratch)); err != nil {
		tell(event{}, err)
		return nil
	}
	tell(event{}, nil)
	orders := readOrders(socket)
	for o := range orders {
		if o.Start == nil {
			continue // a signal for a program that had just ended
		}
		forgetSignals()
		pid, err := spawn(o.Start, files)
		joinGroup(pid)
		aimTripwire(pid)
		if tell(event{PID: pid}, err); err == nil {
			ended := watch(pid, orders)
			ended.Signal = signalSeen()
			tell(event{Exit: ended}, nil)
		}
	}
	return os.RemoveAll(scratch)
}

func readOrders(socket *net.UnixConn) <-chan order {
	orders := make(chan order)
	go func() {
		defer close(orders)
		for decoder := gob.NewDecoder(socket); ; {
			var o order
			if decoder.Decode(&o) != nil {
				return
			}
			orders <- o
		}
	}()
	return orders
}

func spawn(program *Program, files *net.UnixConn) (pid int, err error) {
	control := make([]byte, syscall.CmsgSpace(2*4))
	_, n, _, _, err := files.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return 0, err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) != 1 {
		return 0, syscall.EBADF
	}
	descriptors, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return 0, err
	}
	attributes := &syscall.ProcAttr{Dir: program.Dir, Env: program.Env, Sys: tiedToSupervisor()}
	for _, descriptor := range descriptors {
		attributes.Files = append(attributes.Files, uintptr(descriptor))
		defer func() { _ = syscall.Close(descriptor) }()
	}
	attributes.Files = append(attributes.Files, attributes.Files[len(attributes.Files)-1]) // stderr is stdout
	defer volunteerForOOM()()
	return syscall.ForkExec(program.Path, program.Args, attributes)
}

type exit struct {
	pid    int
	status syscall.WaitStatus
	usage  syscall.Rusage // with that of the children that it waited for
}

// peakMemory is in bytes. Linux counts kibibytes.
func (e exit) peakMemory() int64 {
	if runtime.GOOS == "darwin" {
		return e.usage.Maxrss
	}
	return e.usage.Maxrss << 10
}

// reap reports each child's end, until there is no child left.
func reap() <-chan exit {
	exits := make(chan exit)
	go func() {
		defer close(exits)
		for {
			var status syscall.WaitStatus
			var usage syscall.Rusage
			if pid, err := syscall.Wait4(-1, &status, 0, &usage); err == nil {
				exits <- exit{pid, status, usage}
			} else if err != syscall.EINTR {
				return
			}
		}
	}()
	return exits
}

// watch returns how the program ended, once all of its processes have ended.
func watch(program int, orders <-chan order) (result Exit) {
	exits := reap()
	var ended time.Time
	var killing bool
	var terminated map[int]bool // nil until ordered
	var rounds <-chan time.Time // of signals, since each death may bring new orphans
	for {
		select {
		case e, more := <-exits:
			if !more {
				joinGroup(0)
				killUnadopted(program)
				return result
			}
			result.CPU, result.Memory = result.CPU+time.Duration(e.usage.Utime.Nano()+e.usage.Stime.Nano()), max(result.Memory, e.peakMemory())
			if e.pid == program {
				result.Status, ended, rounds = e.status, time.Now(), time.Tick(20*time.Millisecond)
			}
		case o, more := <-orders:
			if !more {
				orders = nil
			}
			if o.Signal != syscall.SIGTERM {
				killing = true
				joinGroup(0)
				_ = syscall.Kill(-program, syscall.SIGKILL)
				rounds = time.Tick(20 * time.Millisecond)
			} else if terminated == nil && ended.IsZero() {
				terminated = map[int]bool{program: true}
				_ = syscall.Kill(program, syscall.SIGTERM)
			}
		case <-rounds:
			patience := linger
			if signalSeen() != NoSignal {
				patience = Grace // a shell dies at once, while the script that it started checkpoints
			}
			for _, child := range children() {
				if killing || terminated == nil && time.Since(ended) > patience {
					_ = syscall.Kill(child, syscall.SIGKILL)
				} else if terminated != nil && !terminated[child] {
					terminated[child] = true
					_ = syscall.Kill(child, syscall.SIGTERM)
				}
			}
		}
	}
}
