package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"syscall"

	"ablate/internal/checkpoints"
	"ablate/internal/disk"
	"ablate/internal/protocol"
	"ablate/sweeps/kept"
)

// runWithFiles runs the attempt in its workspace, among the files of earlier attempts, and keeps what it writes there.
func (a *attempt) runWithFiles() protocol.End {
	var here *kept.Stay
	if a.Folder != "" && !a.sweep.inHome {
		here = kept.BeginStay(a.sweep.base, a.Folder)
		defer here.End()
	}
	if err := a.fetchFiles(here); err != nil {
		return protocol.End{Outcome: protocol.HandedBack, Error: err.Error()}
	}
	here.Note(a.Attempt)
	end := a.runInWorkspace()
	if len(a.Checkpoints) > 0 && a.mayGoOn(end) {
		a.sweep.checkpoints.Spare(a.Checkpoints[0].Key, a.scratch.checkpoint())
	}
	return end
}

// mayGoOn reports whether another attempt may follow, perhaps on this worker.
func (a *attempt) mayGoOn(end protocol.End) bool {
	return end.Outcome != protocol.Done && !errors.Is(context.Cause(a.stopped), errStopped)
}

func (a *attempt) runInWorkspace() protocol.End {
	s := a.sweep
	var err error
	if s.runner.persist(a.suspended, func() error {
		if a.workspace, err = s.executor.Open(a.Folder, a.Attempt); errors.Is(err, syscall.ENOSPC) {
			return err
		}
		return nil
	}) != nil {
		return protocol.End{Outcome: protocol.HandedBack, Error: err.Error()}
	} else if err != nil {
		return protocol.End{Outcome: protocol.Failed, Error: err.Error()}
	}
	end := a.executeWithRepairs()
	if end.Outcome == protocol.Done || end.Outcome == protocol.Failed || end.Outcome == protocol.Incurable {
		if cause := a.workspace.Tainted(); cause != "" {
			a.log.note("%s", cause)
			s.runner.Notify("trial " + a.Trial + ": " + cause)
			// Its files and checkpoints are no more to be trusted than its result.
			if err = a.workspace.Close(false); err == nil && a.Folder != "" {
				err = disk.Remove(kept.Dir(s.base, a.Folder))
			}
			if err != nil {
				return protocol.End{Outcome: protocol.Failed, Error: err.Error()}
			}
			a.Checkpoints = nil
			return a.runInWorkspace()
		}
	}
	if err = a.workspace.Close(end.Outcome == protocol.Done); err == nil {
		err = a.keepFiles(a.mayGoOn(end))
	}
	if err != nil {
		a.log.note("%v", err)
		s.runner.Notify(fmt.Sprintf("trial %s: %v", a.Trial, err))
	}
	return end
}

func (a *attempt) executeWithRepairs() protocol.End {
	for {
		end := a.sweep.execute(a)
		if end.Outcome != protocol.Failed {
			return end
		}
		if note := a.workspace.Repair(end.Error); note != "" {
			a.log.note("%s", note)
		} else if a.Folder != "" && disk.Full(a.dir) {
			return protocol.End{Outcome: protocol.Lost, Error: "the disk of " + a.sweep.base + " is full"}
		} else {
			return end
		}
	}
}

// fetchFiles brings the files that earlier attempts left elsewhere.
func (a *attempt) fetchFiles(here *kept.Stay) error {
	if here != nil && a.Attempt > 1 {
		if here.Last() == a.Attempt-1 { // it was killed here, or could not send them
			return nil
		}
		if a.Archive == "" {
			a.Archive = checkpoints.FilesKey(a.Trial, a.Attempt-1, a.Claim)
			if err := a.keep(a.suspended, protocol.Files{Archive: a.Archive, FromHome: true}); err != nil {
				return err
			}
		}
	}
	if a.Archive == "" {
		return nil
	}
	err := errors.Join(kept.Remove(a.sweep.base, a.Folder), a.sweep.runner.persist(a.suspended, func() error {
		err := a.sweep.checkpoints.Restore(a.suspended, a.Archive, kept.Dir(a.sweep.base, a.Folder))
		if errors.Is(err, checkpoints.ErrDamaged) {
			a.log.note("the files of the last attempt are lost: %v", err)
			return a.sweep.checkpoints.Mounted(a.suspended)
		}
		return err
	}))
	if err == nil && a.sweep.inHome { // at once, or after a kill the archive would replace newer files
		err = a.keepFiles(false)
	}
	return err
}

// keepFiles tells the coordinator of a trial's files. A worker without the home sends them through the checkpoint store.
func (a *attempt) keepFiles(spare bool) error {
	files := kept.Dir(a.sweep.base, a.Folder)
	if a.Folder == "" || !disk.Exists(files) && a.Archive == "" {
		return nil
	}
	r := a.sweep.runner
	record := protocol.Files{Bytes: kept.Size(files)}
	if !a.sweep.inHome && disk.Exists(files) {
		record.Archive = checkpoints.FilesKey(a.Trial, a.Attempt, a.Claim)
		var unreadable error
		if err := r.persist(r.Draining, func() error {
			err := a.sweep.checkpoints.Save(context.Background(), record.Archive, files)
			if errors.Is(err, checkpoints.ErrUnreadable) {
				unreadable, err = err, nil
			}
			return err
		}); err != nil || unreadable != nil {
			return fmt.Errorf("its files stay in %s on %s: %w", files, r.Host, cmp.Or(err, unreadable))
		}
	}
	err := a.keep(r.Draining, record)
	if err == nil && !a.sweep.inHome {
		if kept.Sent(a.sweep.base, a.Folder); spare {
			a.sweep.checkpoints.Spare(record.Archive, files)
		}
		err = disk.Remove(files)
	}
	return err
}

func (a *attempt) keep(ctx context.Context, record protocol.Files) error {
	record.Trial, record.Attempt, record.Claim, record.Folder = a.Trial, a.Attempt, a.Claim, a.Folder
	return a.sweep.runner.persist(ctx, func() error {
		call, cancel := context.WithTimeout(context.Background(), protocol.CallLimit)
		defer cancel()
		return a.sweep.runner.Scheduler.Keep(call, record)
	})
}
