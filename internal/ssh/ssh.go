// Package ssh keeps a worker running on another host, through the user's own ssh.
//
// The worker's connections to the coordinator travel over ssh's stdin and stdout, so no port is opened or forwarded.
// At the far end a relay passes them to an agent, which is the worker's parent and outlives a broken connection:
//
//	coordinator ── ssh ── relay ── agent ── worker
package ssh

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"ablate/activities/supervisor"
	"ablate/internal/disk"
	"ablate/internal/wait"
)

// Worker is one to be kept running.
type Worker struct {
	Host   string // as ssh takes it
	Owner  string // tells this coordinator from others, and stays the same when it is started again
	Code   string // a join code
	Flags  string // of `ablate worker`, for the host's shell
	Dial   func() (net.Conn, error)
	Notify func(string)

	reached bool // it has been started once
}

// Keep starts the worker, and connects again whenever that is needed. When ctx ends, it has the worker hand back its trials and leave.
// It fails if the host cannot be reached at first, or the worker itself fails.
func (w *Worker) Keep(ctx context.Context) error {
	for pause, told := time.Second, ""; ; pause = min(2*pause, 10*time.Second) {
		began := time.Now()
		end, err := w.connect(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case end.Failed:
			return fmt.Errorf("the worker on %s failed: %s", w.Host, end.Line)
		case !w.reached:
			return fmt.Errorf("starting a worker on %s: %w", w.Host, err)
		case time.Since(began) > time.Minute:
			pause, told = time.Second, ""
		}
		if cause := fmt.Sprint(cmp.Or(err, errors.New("its worker has left"))); cause != told {
			w.Notify(fmt.Sprintf("%s: %s; connecting again", w.Host, cause))
			told = cause
		}
		if !wait.Sleep(ctx, pause, nil) {
			return nil
		}
	}
}

// script runs in a login shell, for the user's PATH. It asks for this binary if the host is of the same kind and lacks it.
// Any shell can pass it on in single quotes, since it has none, and no backslash, line end or exclamation mark.
const script = `d=${XDG_CACHE_HOME:-$HOME/.cache}/ablate/bin; b=$d/%[1]s; ` +
	`if [ -x "$b" ]; then touch "$b"; elif [ "$(uname -sm)" = "%[2]s" ]; then ` +
	`mkdir -p "$d" && find "$d" -type f -mtime +30 -delete && t=$(mktemp "$b.XXXXXX") || exit; echo ` + wantsBinary + `; ` +
	`head -c %[3]d >"$t" && [ $(wc -c <"$t") = %[3]d ] && chmod 700 "$t" && mv "$t" "$b" || { rm -f "$t"; exit 1; }; fi; ` +
	`"$b" --version >/dev/null 2>&1 || b=$(command -v ablate) || ` +
	`{ echo "this ablate does not run there, on $(uname -sm): put one that does on its PATH" >&2; exit 1; }; ` +
	`exec "$b" relay %[4]x`

const wantsBinary, relayReady = "ablate-wants-its-binary", "ablate-relay-is-ready"

// binary is this program.
type binary struct {
	path, hash, platform string
	size                 int64
}

var self = sync.OnceValues(func() (b binary, err error) {
	if b.path, err = supervisor.Self(); err != nil {
		return b, err
	}
	info, err := os.Stat(b.path)
	if err != nil {
		return b, err
	}
	platform, unameErr := exec.Command("uname", "-sm").Output()
	b.hash, err = disk.Hash(b.path)
	b.platform, b.size = strings.TrimSpace(string(platform)), info.Size()
	return b, errors.Join(err, unameErr)
})

// connect runs ssh once. It returns the agent's last word, or else why the connection ended.
func (w *Worker) connect(ctx context.Context) (end report, err error) {
	b, err := self()
	if err != nil {
		return end, err
	}
	id := sha256.Sum256(fmt.Appendf(nil, "%q", []string{w.Owner, w.Host, w.Code, w.Flags, b.hash}))
	remote := `sh -c 'exec "$(command -v bash || echo sh)" -lc "$0"' '` + fmt.Sprintf(script, b.hash[:16], b.platform, b.size, id[:8]) + `'`
	// ssh keeps the terminal, to ask for a password, but must outlive Ctrl-C for the trials to be handed back.
	cmd := exec.Command("sh", "-c", `trap "" INT HUP; exec ssh "$@"`, "ssh",
		"-T", "-o", "ClearAllForwardings=yes", "-o", "RemoteCommand=none", "-o", "ConnectTimeout=20", "-o", "ServerAliveInterval=15", "--", w.Host, remote)
	var complaints strings.Builder
	cmd.Stderr, cmd.WaitDelay = &complaints, time.Second
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, cmd.Start()); err != nil {
		return end, err
	}
	hangUp := func() {
		in.Close()
		out.Close()
		time.AfterFunc(2*time.Second, func() { _ = cmd.Process.Kill() }) // it has mostly ended by itself
	}
	lines := bufio.NewReader(out)
	started := context.AfterFunc(ctx, hangUp)
	if err = w.awaitRelay(lines, in, b); started() && err == nil {
		end, err = w.talk(ctx, pipes{lines, in, hangUp})
	}
	hangUp()
	_ = cmd.Wait() // what ssh said is of more use than its status
	if said := strings.TrimSpace(complaints.String()); err != nil && said != "" {
		err = errors.New(strings.ReplaceAll(said[max(0, len(said)-1000):], "\r", ""))
	}
	return end, err
}

var errBroken = errors.New("the connection has ended")

// awaitRelay passes over whatever the user's profile prints.
func (w *Worker) awaitRelay(lines *bufio.Reader, in io.Writer, b binary) error {
	for {
		switch line, err := lines.ReadString('\n'); {
		case err != nil:
			return errBroken
		case strings.HasSuffix(line, relayReady+"\n"):
			return nil
		case strings.HasSuffix(line, wantsBinary+"\n"):
			w.Notify("Copying ablate to " + w.Host)
			file, err := os.Open(b.path)
			if err != nil {
				return err
			}
			_, err = io.Copy(in, file)
			if file.Close(); err != nil {
				return err
			}
		}
	}
}

// talk gives the agent its order, and serves the worker's connections until the agent or the connection ends.
func (w *Worker) talk(ctx context.Context, connection io.ReadWriteCloser) (last report, err error) {
	session := multiplex(connection, true)
	defer session.Close()
	control, err := session.Open()
	if err != nil {
		return last, errBroken
	}
	orders, reports := json.NewEncoder(control), json.NewDecoder(control)
	start := order{Code: w.Code, Flags: w.Flags, Environment: cmp.Or(os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX"))}
	if orders.Encode(start) != nil {
		return last, errBroken
	}
	defer context.AfterFunc(ctx, func() {
		_ = orders.Encode(order{Leave: true}) // without the connection, the worker leaves by itself
		time.AfterFunc(leaveLimit+time.Second, func() { session.Close() })
	})()
	go forward(session, w.Dial)
	for !last.Ended {
		if last = (report{}); reports.Decode(&last) != nil {
			return report{}, errBroken
		}
		if w.reached = true; last.Line != "" && !last.Ended {
			w.Notify(w.Host + ": " + last.Line)
		}
	}
	return last, nil
}

type pipes struct {
	io.Reader
	io.Writer
	close func()
}

func (p pipes) Close() error {
	p.close()
	return nil
}
