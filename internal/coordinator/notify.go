package coordinator

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"ablate/internal/control"
	"ablate/internal/progress"
	"ablate/results/store"
	"ablate/results/table"
	"ablate/results/tabular"
)

// notifyLimit is how long the command of --notify may take.
const notifyLimit = time.Minute

// notifier runs the command of --notify, if there is one. One goroutine calls its methods.
type notifier struct {
	*Options
	api      control.API
	unserved map[string]time.Time // since when a sweep has had no worker; the zero time once that has been told
	commands sync.WaitGroup
}

func (o *Options) notifier(api control.API) *notifier {
	return &notifier{Options: o, api: api, unserved: map[string]time.Time{}}
}

// progress is the API's. It also tells, once for each such spell, of a sweep that has trials to run and no worker for them.
func (n *notifier) progress(ctx context.Context, query progress.Query) (progress.Update, error) {
	u, err := n.api.Progress(ctx, query)
	if err != nil {
		return u, err
	}
	served, refusals := u.State != store.SweepActive || u.Running > 0 || u.Ready == 0, ""
	for _, w := range u.Workers {
		served = served || w.Refusals[u.Name] == ""
		refusals += fmt.Sprintf("%s: %s\n", w.Name, w.Refusals[u.Name])
	}
	switch since, known := n.unserved[u.Name]; {
	case served:
		delete(n.unserved, u.Name)
	case !known:
		n.unserved[u.Name] = time.Now()
	case !since.IsZero() && time.Since(since) >= 4*n.LostAfter:
		n.unserved[u.Name] = time.Time{}
		n.send(u.Name, "no-worker", fmt.Sprintf("%s has had no worker for %s\n%s", u.Name, progress.Duration(time.Since(since)), refusals))
	}
	return u, nil
}

// ended tells of a sweep that is done, aborted or cancelled. What cannot be read is left out.
func (n *notifier) ended(ctx context.Context, sweep store.SweepRow) {
	if n.NotifyCommand == "" {
		return
	}
	var summary bytes.Buffer
	fmt.Fprintf(&summary, "%s is %s", sweep.Name, sweep.State)
	if u, err := n.api.Progress(ctx, progress.Query{Sweep: sweep.Name, After: -1, Count: true}); err == nil {
		summary.WriteString(": " + u.Snapshot.Summary())
	}
	summary.WriteString(strings.TrimRight("\n"+sweep.Reason, "\n") + "\n\n")
	if db, err := n.api.Reader(); err == nil {
		_ = table.Print(ctx, &summary, db, n.Workloads, sweep.Name, tabular.Markdown)
	}
	n.send(sweep.Name, string(sweep.State), summary.String())
}

// send does not wait for the command, whose failure is only a notice.
func (n *notifier) send(sweep, event, summary string) {
	if n.NotifyCommand == "" {
		return
	}
	n.commands.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), notifyLimit)
		defer cancel()
		cmd := exec.CommandContext(ctx, "sh", "-c", n.NotifyCommand)
		cmd.Env = append(os.Environ(), "ABLATE_SWEEP="+sweep, "ABLATE_EVENT="+event)
		cmd.Stdin, cmd.WaitDelay, cmd.SysProcAttr = strings.NewReader(summary), time.Second, &syscall.SysProcAttr{Setpgid: true}
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
		output, err := cmd.CombinedOutput()
		if ctx.Err() != nil {
			err = fmt.Errorf("it did not end within %v", notifyLimit)
		}
		if cmd.ProcessState == nil || !cmd.ProcessState.Success() {
			n.Notify(fmt.Sprintf("The command of --notify failed: %v\n%.2000s", err, bytes.TrimSpace(output)))
		} else if output = bytes.TrimSpace(output); len(output) > 0 {
			n.Notify(fmt.Sprintf("%.2000s", output))
		}
	})
}

// notify is for a standing coordinator, which tells of every sweep. It is called before the log takes in the sweep's state.
func (n *changeLog) notify(ctx context.Context, sweep store.SweepRow) (err error) {
	if sweep.State == store.SweepActive {
		_, err = n.notifier.progress(ctx, progress.Query{Sweep: sweep.Name, After: -1, Revision: [2]int64{sweep.Key, int64(sweep.Revision)}})
		return err
	}
	delete(n.notifier.unserved, sweep.Name)
	if n.states != nil && n.states[sweep.Key] != sweep.State && sweep.State != store.SweepPaused {
		n.notifier.ended(ctx, sweep)
	}
	return nil
}
