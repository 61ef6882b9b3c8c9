package e2e

import (
	"strings"
	"testing"
)

func TestTheAblationExampleMakesItsTable(t *testing.T) {
	p := pythonExample(t, "ablation", "numpy")
	printed := p.run("run", "sweep.yaml", "--set", "seed=[1,2]", "--set", "epochs=2", "--set", "rows=[full model, no momentum]")
	p.write("sweep.yaml", strings.Replace(p.read("sweep.yaml"), "tab:ablation", "tab:edited", 1))
	printed += p.run("table", "sweep.yaml", "--format", "latex", "--heading", "no momentum=plain SGD")
	printed += p.run("plot", "residual", "--width", "one")
	for _, want := range []string{"Network and optimiser:", "best val/loss", "over 2 seeds", `\label{tab:edited}`, `\multicolumn{4}{c}{Rings}`, "plain SGD &", "residual-effects.pdf"} {
		if !strings.Contains(printed, want) {
			t.Errorf("%q is missing from\n%s", want, printed)
		}
	}
}
