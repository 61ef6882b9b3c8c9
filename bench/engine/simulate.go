package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	sdk "go.temporal.io/sdk/worker"

	"ablate/internal/link"
	"ablate/internal/protocol"
	"ablate/internal/wait"
)

// reportEvery is the time between a simulated trial's reports.
const reportEvery = 10 * time.Second

// simulation is workers that make all the calls of real ones, and start no process.
type simulation struct {
	workers, slots int
	trial          time.Duration // how long each lasts
	speed          time.Duration // how many times faster than the clock they run
	commits, beats atomic.Int64
	worked         atomic.Int64 // simulated seconds, of all slots together
	ended          sync.Map     // a channel for each claim
}

func (s *simulation) start(r *rig, trials int) (stop func()) {
	r.submit(r.home, `["true", "${args}"]`, trials, "--detach")
	ctx, stop := context.WithCancel(context.Background())
	for i := range s.workers {
		go s.work(ctx, r, fmt.Sprint("simulated-", i))
	}
	return stop
}

func (s *simulation) work(ctx context.Context, r *rig, name string) {
	temporal, call, err := link.Connect(r.workersHome(), io.Discard)
	check(err)
	scheduler := &link.Scheduler{Call: call}
	poller := sdk.New(temporal, protocol.WorkerQueue(name), sdk.Options{DisableWorkflowWorker: true, MaxHeartbeatThrottleInterval: time.Millisecond})
	poller.RegisterActivityWithOptions(s.runTrial, activity.RegisterOptions{Name: protocol.Activity})
	for poller.Start() != nil {
		time.Sleep(time.Second)
	}
	defer poller.Stop()
	self := protocol.Worker{Name: name, Host: name, Protocol: protocol.Version, Devices: make([]string, s.slots)}
	for epoch := time.Now(); ctx.Err() == nil; {
		limited, cancel := context.WithTimeout(ctx, protocol.LongestHold+protocol.CallLimit)
		list, err := scheduler.Announce(limited, self)
		if cancel(); err == nil && self.Serves == nil {
			self.Serves = map[string]int{list.Sweeps[0].Workflow: s.slots}
			for range s.slots {
				go s.slot(ctx, scheduler, name, list, epoch)
			}
		}
		if self.Stamp = list.Stamp; s.speed > 1 || err != nil { // the coordinator would hold the call by its own clock
			self.Stamp = ""
			wait.Sleep(ctx, 10*time.Second/s.speed, nil)
		}
	}
}

func (s *simulation) slot(ctx context.Context, scheduler protocol.Scheduler, worker string, list protocol.WorkList, epoch time.Time) {
	for ctx.Err() == nil {
		claim := protocol.Claim{Key: rand.Text(), Sweep: list.Sweeps[0].Sweep, Revision: list.Sweeps[0].Revision, Worker: worker, Host: worker}
		ended := make(chan struct{})
		s.ended.Store(claim.Key, ended)
		a, err := scheduler.Claim(ctx, claim)
		for ; (err != nil || a.Trial == "") && wait.Sleep(ctx, time.Second, nil); a, err = scheduler.Claim(ctx, claim) {
		}
		batch := protocol.Batch{Sweep: claim.Sweep, Trial: a.Trial, Attempt: a.Attempt, Claim: a.Claim, Start: &protocol.Start{}}
		for age, pace := time.Duration(0), list.Pace; batch.End == nil && ctx.Err() == nil; age += pace.Gather {
			batch.Points = nil
			if step := int64(age / reportEvery); step > batch.Step {
				batch.Step, batch.Points = step, []protocol.Reading{{Step: step, Name: "loss", Value: 1 / protocol.Float(step)}}
			}
			if age >= s.trial {
				batch.End = &protocol.End{Outcome: protocol.Done, Awake: age}
			}
			if s.worked.Add(int64(pace.Gather.Seconds())); batch.Points != nil || batch.End != nil || age%pace.Quiet == 0 {
				if batch.Seq++; s.speed > 1 {
					batch.Checkpoints = []protocol.Checkpoint{} // which makes it leave without waiting for others
				}
				for _, err := scheduler.Commit(ctx, batch); err != nil && wait.Sleep(ctx, time.Second, nil); _, err = scheduler.Commit(ctx, batch) {
				}
				batch.Start = nil
				s.commits.Add(1)
			}
			if tick := pace.Gather / s.speed; s.speed == 1 || time.Since(epoch).Seconds()*float64(s.speed) < float64(s.worked.Load())/float64(s.workers*s.slots) {
				time.Sleep(tick - time.Since(epoch)%tick)
			}
		}
		close(ended)
		s.ended.Delete(claim.Key)
	}
}

func (s *simulation) runTrial(ctx context.Context, trial protocol.Trial) (protocol.Result, error) {
	ended, ok := s.ended.Load(trial.Claim)
	for pause := 10 * time.Second; ok && wait.Sleep(ctx, pause/s.speed, ended.(chan struct{})); pause = protocol.Heartbeat {
		if _, ok = s.ended.Load(trial.Claim); ok {
			activity.RecordHeartbeat(ctx, protocol.Result{Trial: trial.ID})
			s.beats.Add(1)
		}
	}
	return protocol.Result{Trial: trial.ID, Outcome: protocol.Done}, ctx.Err()
}

const selectLost = `SELECT count(*) FROM attempts WHERE outcome = 'lost'`

func simulated(r *rig) {
	s := &simulation{workers: 250, slots: 8, trial: time.Hour, speed: 1}
	began := time.Now()
	defer s.start(r, 2000)()
	await("the trials", func() bool { return r.number(`SELECT count(*) FROM attempts WHERE outcome IS NULL`) == 2000 })
	row("2,000 simulated slots: all running after", "%.0f s", time.Since(began).Seconds())
	row("the coordinator with those", "%.2f cores", r.watch(func() {}))
	row("false losses among those", "%.0f", r.number(selectLost))
}

// soak packs the calls of a week into the window, or into more if the machine cannot keep up: 64 slots, with trials of an hour.
// It fails if the memory's low point in the last quarter of the work is more than a quarter above that in the second.
func soak(r *rig) {
	const week = 7 * 24 * time.Hour
	s := &simulation{workers: 8, slots: 8, trial: time.Hour, speed: week / *window}
	defer s.start(r, 64*8*24)()
	var memory []float64 // at each simulated hour
	days := func() float64 { return float64(s.worked.Load()) / 64 / 86400 }
	began := time.Now()
	for printed := began; days() < 7; time.Sleep(time.Second) {
		for float64(len(memory)) < 24*days() {
			memory = append(memory, r.megabytes())
		}
		if time.Since(printed) > *window/60 {
			printed = time.Now()
			log.Printf("day %.2f: %.0f MB; %.0f trials, %d commits, %d heartbeats, %.0f lost",
				days(), r.megabytes(), r.number(`SELECT count(*) FROM attempts`), s.commits.Load(), s.beats.Load(), r.number(selectLost))
		}
	}
	quarter := len(memory) / 4
	early, late := slices.Min(memory[quarter:2*quarter+1]), slices.Min(memory[3*quarter:])
	log.Printf("a week's calls in %.0f minutes: %.0f MB in the second quarter, %.0f MB in the last", time.Since(began).Minutes(), early, late)
	if late > 1.25*early {
		panic("the coordinator's memory grows")
	}
}
