package plan

import "testing"

func TestUnknownKeysArePassedOverUnlessTheyAreSlips(t *testing.T) {
	p := newProject(t)
	const file = "program: x\nparameters: {a: 1}\n"
	for _, key := range []string{"tags", "notes", "comment", "run_name", "workers", "epochs", "goal", "dataset", "params", "wandb_project"} {
		p.mentions(p.planText(file+key+": 4").Notices, `s.yaml:3: passed over the unknown key "`+key)
	}
	p.mentions(p.planText(file+"lr: {values: [1]}").Notices, "a parameter goes under")
	p.mentions(p.planText(file+"count: 4\nrun_cap: 4").Notices, `"count"`)
	for key, meant := range map[string]string{
		"count": "run_cap", "num_runs": "run_cap", "mehtod": "method", "metrc": "metric", "comand": "command",
		"early_termination": "early_terminate", "seed": "seeds", "share": "shared",
	} {
		p.refused(file+key+": 4", `s.yaml:3: unknown key "`+key+`"; did you mean `+meant)
	}
	p.refused("services: {db: {image: x}}", `s.yaml:1: unknown key "services"`)
}

func TestAForeignMetricMakesAFileAPrograms(t *testing.T) {
	p := newProject(t)
	for _, metric := range []string{"val_loss", "{name: val/acc}", "accuracy", "loss"} {
		plan := p.planText("metric: " + metric + "\nparameters: {lr: [1, 2], epochs: 3}")
		p.mentions(plan.Sweep.Setup.Runnable(), "--set program=")
		p.equal(ids(p.plan("s.yaml", "program=t.py").Trials), ids(plan.Trials))
	}
	p.mentions(p.planText("metric: val_ssim\nparameters: {lr: 1}").Sweep.Setup.Runnable(), "is written val/ssim")
	p.equal(p.planText("metric: val/loss\nparameters: {lr: 1}").Sweep.Command, false)
	p.refused("parameters: {lr: 1}", "unknown metric", "metric=accuracy")
}

func TestAnotherToolsAxisIsNeverSilentlyText(t *testing.T) {
	p := newProject(t)
	const file = "program: x\nparameters:\n  a: "
	for _, pasted := range []string{
		"choice(1, 2)", "range(1,10,2)", "interval(0, 1)", "tag(log, interval(1e-4, 1))", "int(interval(1, 5))", "tune.choice([1, 2])",
		"tune.loguniform(1e-4, 1)", "hp.uniform('a', 0, 1)", "trial.suggest_int('a', 1, 2)", "np.logspace(-4, 0)", "list(range(3))",
		"glob(*)", "adam,sgd", "0.1, 1e-2", "[choice(1, 2)]", "{value: range(3)}", "{value: choice(1, 2)}", "{values: [2**i for i in range(5)]}",
	} {
		p.refused(file+pasted, "s.yaml:3: a would be the ")
		p.refused(file+"1", "put it in quotes", "a="+pasted)
	}
	for _, text := range []string{`"choice(1, 2)"`, "[range(3), range(4)]"} {
		p.mentions(p.planText(file+text).Notices, "s.yaml:3: a gets the text")
	}
	for _, text := range []string{"'0,1'", "\n    value: 0,1", "a cat, in oil", "Linear(1,2)", "(0.9, 0.99)", "a wide range (of things)", "${a,b}"} {
		p.equal(p.planText(file+text).Notices, nil)
	}
}
