package plan

import "testing"

func TestWhatHasBegunIsNotDroppedUnasked(t *testing.T) {
	p := newProject(t)
	const file = "program: t.py\nparameters: {a: [1, 2]}"
	p.finish(p.planText(file))
	stored := p.stored["s"]
	stored.Active, stored.Trials[0].Finished, stored.Trials[1].Finished, stored.Trials[0].Begun = true, false, false, true
	p.check(p.plan("s.yaml", "a=1").Dropped())
	p.mentions(p.plan("s.yaml", "a=2").Dropped(), "drop 1 trial that has begun", "--replace")

	p.write("more.yaml", "name: s\nprogram: t.py\nparameters: {a: [1, 2, 3]}")
	p.write("other/s.yaml", file) // the same words name another program there
	p.mentions(p.plan("more.yaml").Dropped(), "has trials left to run", "another file of the same name")
	stored.Active = false
	p.check(p.plan("more.yaml").Dropped())
	p.mentions(p.plan("other/s.yaml").Dropped(), "drop 1 trial", "another file of the same name")
}

func TestOfTwoPlansMadeAtOnceTheSecondIsStale(t *testing.T) {
	p := newProject(t)
	p.write("other/s.yaml", "program: b.py")
	first, twin, other := p.planText("program: a.py"), p.plan("s.yaml"), p.plan("other/s.yaml")
	stored := first.Sweep.Definition()
	p.check(first.Stale(nil))
	p.check(twin.Stale(stored))
	p.mentions(other.Stale(stored), "another command has just stored the sweep s")

	p.finish(first)
	edited := p.planText("program: a.py\nretries: 1")
	p.check(edited.Stale(stored))
	for later, want := range map[*Plan]string{edited: "", other: other.Sweep.Source.Path} {
		name, err := Replacement(stored, later.Sweep.Definition())
		p.check(err)
		p.equal(name, want)
	}
}
