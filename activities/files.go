package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"syscall"

	"ablate/internal/checkpoints"
	"ablate/internal/protocol"
	"ablate/sweeps/command/folder"
	"ablate/sweeps/snapshot"
)

// run makes the attempt in a folder of its own, and keeps what it writes there.
func (c *userCommand) run(a *attempt) protocol.End {
	files := folder.Files(c.project.Base, a.Folder)
	if err := c.fetch(a, files); err != nil {
		return protocol.End{Outcome: protocol.HandedBack, Error: err.Error()}
	}
	return c.runIn(a, files)
}

func (c *userCommand) runIn(a *attempt, files string) protocol.End {
	var f *folder.Folder
	var err error
	if a.sweep.runner.persist(a.suspended, func() error {
		if f, err = c.project.Enter(a.Folder, a.Attempt); errors.Is(err, syscall.ENOSPC) {
			return err
		}
		return nil
	}) != nil {
		return protocol.End{Outcome: protocol.HandedBack, Error: err.Error()}
	} else if err != nil {
		return protocol.End{Outcome: protocol.Failed, Error: err.Error()}
	}
	end := c.executeIn(f, a)
	if end.Outcome == protocol.Done || end.Outcome == protocol.Failed || end.Outcome == protocol.Incurable {
		if changed := f.Overwritten(); changed != nil {
			cause := snapshot.Some(changed) + " changed in the project while the trial ran, so it starts over without sharing that file"
			a.log.note("%s", cause)
			a.sweep.runner.Notify("trial " + a.Trial + ": " + cause)
			// Its files and checkpoints are no more to be trusted than its result.
			if err := errors.Join(f.Leave(false), folder.Remove(files)); err != nil {
				return protocol.End{Outcome: protocol.Failed, Error: err.Error()}
			}
			a.Checkpoints = nil
			return c.runIn(a, files)
		}
	}
	if err = f.Leave(end.Outcome == protocol.Done); err == nil {
		err = c.keep(a, files)
	}
	if err != nil {
		a.log.note("%v", err)
		a.sweep.runner.Notify(fmt.Sprintf("trial %s: %v", a.Trial, err))
	}
	return end
}

func (c *userCommand) folderOf(a *attempt) *folder.Folder {
	f, _ := c.folders.Load(a)
	return f.(*folder.Folder)
}

func (c *userCommand) executeIn(f *folder.Folder, a *attempt) protocol.End {
	c.folders.Store(a, f)
	defer c.folders.Delete(a)
	a.dir = f.Workdir()
	end := a.sweep.execute(a)
	for end.Outcome == protocol.Failed {
		revealed, err := f.Reveal(end.Error)
		if err != nil || len(revealed) == 0 {
			break
		}
		a.log.note("starting again with %s of the project", snapshot.Some(revealed))
		end = a.sweep.execute(a)
	}
	if end.Outcome == protocol.Failed && isFull(a.dir) {
		return protocol.End{Outcome: protocol.Lost, Error: "the disk of " + c.project.Base + " is full"}
	}
	return end
}

// fetch brings the files that an earlier attempt left on a worker without the home.
func (c *userCommand) fetch(a *attempt, files string) error {
	if a.Archive == "" {
		return nil
	}
	err := errors.Join(folder.Forget(c.project.Base, a.Folder), a.sweep.runner.persist(a.suspended, func() error {
		err := a.sweep.checkpoints.Restore(a.suspended, a.Archive, files)
		if errors.Is(err, checkpoints.ErrDamaged) {
			a.log.note("the files of the last attempt are lost: %v", err)
			return a.sweep.checkpoints.Mounted(a.suspended)
		}
		return err
	}))
	if err == nil && c.inHome { // at once, or after a kill the archive would replace newer files
		err = c.keep(a, files)
	}
	return err
}

// keep tells the coordinator of a trial's files. A worker without the home sends them through the checkpoint store.
func (c *userCommand) keep(a *attempt, files string) error {
	if !exists(files) && a.Archive == "" {
		return nil
	}
	r := a.sweep.runner
	kept := protocol.Files{Trial: a.Trial, Attempt: a.Attempt, Folder: a.Folder}
	for _, file := range folder.Walk(files) {
		kept.Bytes += file.Size
	}
	if !c.inHome && exists(files) {
		kept.Archive = checkpoints.FilesKey(a.Trial, a.Attempt, a.Claim)
		var unreadable error
		if err := r.persist(r.Draining, func() error {
			err := a.sweep.checkpoints.Save(context.Background(), kept.Archive, files)
			if errors.Is(err, checkpoints.ErrUnreadable) {
				unreadable, err = err, nil
			}
			return err
		}); err != nil || unreadable != nil {
			return fmt.Errorf("its files stay in %s on %s: %w", files, r.Host, cmp.Or(err, unreadable))
		}
	}
	err := r.persist(r.Draining, func() error {
		call, cancel := context.WithTimeout(context.Background(), callLimit)
		defer cancel()
		return r.Scheduler.Keep(call, kept)
	})
	if err == nil && !c.inHome {
		err = folder.Remove(files)
	}
	return err
}
