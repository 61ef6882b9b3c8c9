package scheduler_test

import (
	"strings"
	"testing"

	"ablate/results/store"
)

func TestASweepOfCopiesStopsOnce(t *testing.T) {
	const rest = "metric: {name: loss}\nseeds: [1, 2]\n"
	const five = "parameters: {x: [1, 2, 3, 4, 5]}"
	b := newBench(t)
	b.submit("s", program+rest+five)
	b.search("s", 2, func() {})
	b.expect("the trials", b.states("s"), strings.Repeat("done ", 6)+"queued queued queued queued")
	if row := b.row("s"); row.State != store.SweepAborted || !strings.Contains(row.Reason, "${seed}") {
		t.Fatalf("%s: %s", row.State, row.Reason)
	}
	b.restart()
	b.submit("s", program+rest+five)
	b.search("s", 2, func() {})
	b.expect("run again", b.row("s").State, store.SweepDone)

	for name, text := range map[string]string{
		"nothing is left":         program + rest + "parameters: {x: [1, 2, 3]}",
		"a search is at its cap":  program + rest + "method: bayes\nrun_cap: 6\nparameters: {x: {min: 0.0, max: 1.0}}",
		"one seed":                program + five,
		"the command has a seed":  "command: [sh, '--seed=${seed}']\n" + rest + five,
		"a parameter is the seed": program + "parameters: {x: [1, 2, 3, 4, 5], seed: [1, 2]}",
	} {
		b := newBench(t)
		b.submit("s", text)
		b.search("s", 2, func() {})
		b.expect(name, b.row("s").State, store.SweepDone)
	}
}
