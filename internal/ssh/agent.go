package ssh

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/yamux"

	"ablate/internal/disk"
	"ablate/internal/join"
	"ablate/internal/lazy"
)

// folder holds an agent's sockets. It is not under TMPDIR, which may differ between logins, or be too long for a socket's name.
func folder(id string) string {
	return fmt.Sprintf("/tmp/ablate-ssh-%d-%s", os.Getuid(), filepath.Base(id))
}

// Relay joins stdin and stdout to the agent with that id. If there is none, it starts this program again with agentArgs, to call Agent.
func Relay(id string, agentArgs ...string) error {
	dir := folder(id)
	_ = os.Mkdir(dir, 0o700) // it may be there already
	if info, err := os.Lstat(dir); err != nil {
		return err
	} else if info.Mode() != os.ModeDir|0o700 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return fmt.Errorf("%s is not a private folder of yours", dir)
	}
	socket := filepath.Join(dir, "relay")
	connection, err := net.Dial("unix", socket)
	if err != nil {
		if err = startAgent(socket, agentArgs); err == nil {
			connection, err = net.Dial("unix", socket)
		}
	}
	if err != nil {
		return err
	}
	fmt.Println(relayReady)
	splice(connection, pipes{Reader: os.Stdin, Writer: os.Stdout})
	return nil
}

// startAgent hands the agent a socket that already listens.
func startAgent(socket string, args []string) error {
	_ = os.Remove(socket) // of an agent that was killed
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false)
	defer listener.Close()
	file, fileErr := listener.File()
	self, err := os.Executable()
	if err := errors.Join(fileErr, err); err != nil {
		return err
	}
	defer file.Close()
	agent := exec.Command(self, args...)
	agent.Stdin, agent.SysProcAttr = file, &syscall.SysProcAttr{Setsid: true}
	return agent.Start()
}

// agent passes the worker's connections and lines to the newest session.
type agent struct {
	mu      sync.Mutex
	session *yamux.Session
	control net.Conn
}

// Agent runs a worker as the first relay's coordinator orders, until that worker ends.
func Agent(ctx context.Context, id string) error {
	defer func() { _ = os.RemoveAll(folder(id)) }()
	relays, err := net.FileListener(os.Stdin)
	if err != nil {
		return err
	}
	socket := filepath.Join(folder(id), "worker")
	_ = os.Remove(socket)
	tunnel, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	a, start := &agent{}, make(chan order, 1)
	go func() {
		for relay, err := relays.Accept(); err == nil; relay, err = relays.Accept() {
			go a.attach(relay, start, leave)
		}
	}()
	var first order
	select {
	case first = <-start:
	case <-time.After(30 * time.Second):
		return errBroken
	}
	go forward(tunnel, a.dial)
	end := report{Ended: true}
	end.Line, err = a.work(ctx, first, socket)
	// A worker that was killed is started again. One that gives up would do so again.
	if exit, exited := errors.AsType[*exec.ExitError](err); err != nil && ctx.Err() == nil && (!exited || exit.ExitCode() > 0 && exit.ExitCode() != 130) {
		end.Failed, end.Line = true, strings.TrimSpace(end.Line+" ("+err.Error()+")")
	}
	if err := os.RemoveAll(folder(id)); err != nil {
		return err
	}
	select {
	case <-a.tell(end).CloseChan():
	case <-time.After(5 * time.Second):
	}
	return nil
}

// attach makes a relay's session the newest, and follows its orders.
func (a *agent) attach(relay net.Conn, start chan<- order, leave func()) {
	session := multiplex(relay, false)
	defer session.Close()
	control, err := session.Accept()
	if err != nil {
		return
	}
	a.mu.Lock()
	if a.session != nil {
		a.session.Close()
	}
	a.session, a.control = session, control
	a.mu.Unlock()
	a.tell(report{})
	for orders, o := json.NewDecoder(control), (order{}); orders.Decode(&o) == nil; {
		if o.Leave {
			leave()
		}
		select {
		case start <- o:
		default:
		}
	}
}

func (a *agent) dial() (net.Conn, error) {
	a.mu.Lock()
	session := a.session
	a.mu.Unlock()
	return session.Open()
}

// tell returns the session that it used. What is told while there is no connection is lost.
func (a *agent) tell(r report) *yamux.Session {
	a.mu.Lock()
	defer a.mu.Unlock()
	_ = json.NewEncoder(a.control).Encode(r)
	return a.session
}

var timestamp = lazy.Regexp(`^[\d/]{10} [\d:]{8} `)

// work runs the worker, and returns its complaint, if it made one.
func (a *agent) work(ctx context.Context, o order, socket string) (complaint string, err error) {
	code, codeErr := join.Parse(o.Code)
	self, err := os.Executable()
	if err := errors.Join(codeErr, err); err != nil {
		return "", err
	}
	code.Addresses = []string{"unix:" + socket}
	worker := exec.CommandContext(ctx, "sh", "-c", `exec "$0" worker `+o.Flags, self)
	worker.Env = append(os.Environ(), join.Variable+"="+code.Text())
	if bin := filepath.Join(o.Environment, "bin"); o.Environment != "" && disk.Exists(bin) { // as on a shared file system
		worker.Env = append(worker.Env, "PATH="+bin+":"+os.Getenv("PATH"))
	}
	worker.Cancel, worker.WaitDelay = func() error { return worker.Process.Signal(syscall.SIGTERM) }, leaveLimit
	stderr, err := worker.StderrPipe()
	if err == nil {
		err = worker.Start()
	}
	if err != nil {
		return "", err
	}
	lines := bufio.NewReader(stderr)
	for line, err := lines.ReadString('\n'); err == nil; line, err = lines.ReadString('\n') {
		if line = strings.TrimSpace(line); timestamp().MatchString(line) {
			a.tell(report{Line: timestamp().ReplaceAllString(line, "")})
		} else if len(complaint) < 1000 {
			complaint += " " + strings.TrimPrefix(line, "ablate: ")
		}
	}
	return complaint, worker.Wait()
}
