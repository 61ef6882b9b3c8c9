package plan

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"ablate/internal/usage"
	"ablate/sweeps/command"
)

const cleanFile = `parameters:
  lr: [0.0001, 0.001]
  embedding: ws-replicate
  epoch_steps: 3000000
  luma: true
  curriculum: none
`

func TestAFileMeansWhatItsWriterMeant(t *testing.T) {
	p := newProject(t)
	want := ids(p.planText(cleanFile).Trials)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanFile)
	p.check(err)
	variants := []string{
		wide, "\uFEFF" + cleanFile, "---\n" + cleanFile + "...\n", cleanFile + "---\n", "# caf\xe9\n" + cleanFile,
		"shared: &common {luma: true, embedding: stretch}\n" + strings.Replace(cleanFile, "luma: true", "<<: *common", 1),
		`{"parameters": {"lr": {"values": [1e-4, 1e-3]}, "embedding": "ws-replicate", "epoch_steps": 3e6, "luma": {"value": true}}}`,
	}
	for _, change := range [][2]string{
		{"\n", "\r\n"}, {"\n", "\r"}, {"\n", "  \n\n"}, {"0.0001", "1e-4"}, {"0.0001", "'1.0E-4'"}, {"0.0001", "!!float 1e-4"},
		{"0.0001", ".0001, 1e-4"}, {"3000000", "3e6"}, {"3000000", "3_000_000"}, {"ws-replicate", "WS-Replicate"},
		{"ws-replicate", "ws_replicate"}, {"true", "yes"}, {"true", "True"}, {"true", `"true"`}, {"none", "None"},
		{"epoch_steps", "Epoch-Steps"}, {"parameters", "Parameters"}, {"luma:", "dtw_band: [1, 2]\n  luma:"},
	} {
		variants = append(variants, strings.ReplaceAll(cleanFile, change[0], change[1]))
	}
	for _, text := range variants {
		p.equal(ids(p.planText(text).Trials), want)
	}
}

func TestMistakesAreRefusedWithTheirLine(t *testing.T) {
	p := newProject(t)
	const search = "program: x\nmethod: random\nparameters:\n"
	for text, want := range map[string]string{
		"":                                                            "s.yaml:1: the file is empty",
		"- a\n":                                                       "s.yaml:1: a sweep file must be a mapping",
		"name: a\nparamters: {}\n":                                    `s.yaml:2: unknown key "paramters"; did you mean parameters?`,
		"name: a\nbeta: 1\n":                                          "s.yaml:2: unknown key \"beta\"; a parameter goes under",
		"parameters:\nbeta: 1\n":                                      "s.yaml:1: parameters is empty",
		"parameters:\n  betta: [1]\n":                                 `s.yaml:2: unknown parameter "betta"; did you mean beta?`,
		"parameters:\n  lr: 1\n  momentum: 1\n":                       `s.yaml:3: unknown parameter "momentum"`,
		"parameters:\n  lr: 1\n  seeds: [1]\n":                        "seeds is a top-level key",
		"parameters:\n  beta:\n  - 0.5\n  - 5\n":                      "s.yaml:4: beta must be a number from 0 to 1, not 5",
		"parameters:\n  beta: 0,5\n":                                  "a fraction with a point",
		"parameters:\n  lr: 1\n  lr: 2\n":                             `s.yaml:3: duplicate key "lr"; it is first set at s.yaml:2`,
		"parameters:\n  lr: 1\n  LR: 2\n":                             "s.yaml:3: duplicate parameter lr",
		"parameters:\n  lr: []\n":                                     "s.yaml:2: lr is an empty axis",
		"parameters:\n  lr:\n":                                        "s.yaml:2: lr has no value",
		"parameters:\n  lr: {value:1}\n":                              "put a space after the colon",
		"parameters:\n  lr: {min: 0.1, max: 1}":                       "s.yaml:2: lr is uniform, whose values a grid cannot list",
		"parameters:\n  lr: 1\n\tbeta: 1\n":                           "s.yaml:3: not valid YAML: the line is indented with a tab",
		"parameters:\n  lr: 1\n  batch: 1\n beta: 1\n":                "s.yaml:4: not valid YAML",
		"parameters:\n  lr: [1, 2\n  batch: 1\n":                      "s.yaml:2: not valid YAML",
		"name: a\n\nparameters: *none\n":                              "s.yaml:3: not valid YAML: unknown anchor",
		"name: a\n---\nname: b\n":                                     "s.yaml:3: a second YAML document",
		"name: caf\xe9\n":                                             "save the file as UTF-8",
		"name: a\nmethod:\u00a0grid\n":                                "s.yaml:2: the line has a no-break space",
		"```yaml\nname: a\n```\n":                                     "s.yaml:1: not valid YAML: remove the ```",
		"program: x\npatterns: {\"\\e[2J\": x}":                       "patterns.\uFFFD[2J needs",
		"name: “a”\n":                                                 "typographic quotes",
		"name: !!python/object:x {}\n":                                "s.yaml:1",
		"name: a\ndata:\n  images: gone\n":                            "s.yaml:3: data.images",
		"name: a\ndata:\n  images: .\n":                               "s.yaml:3: data.images",
		"data: {imgs: .}\n":                                           "s.yaml:1: unknown key",
		"parameters:\n  init: gone.safetensors\n":                     "s.yaml:2: init",
		"seeds: []\n":                                                 "s.yaml:1: seeds is empty",
		"seeds: [1.5]\n":                                              "whole number",
		"seeds: [1]\nparameters: {seed: 2}\n":                         "both set the seed",
		"metric: val/sim\n":                                           "did you mean val/ssim?",
		"exclude:\n- {embeding: stretch}\n":                           "s.yaml:2: unknown parameter",
		"exclude:\n- {embedding: stretch}\n":                          "s.yaml:1: exclude leaves no trial",
		"rows:\n- {lable: a}\n":                                       "did you mean label?",
		"rows:\n- {lr: 1}\n- {luma: true, embedding: multichannel}\n": "s.yaml:3: luma does not go with",
		"parameters:\n  curriculum: [none, steps]\n  epochs: 2\n":     "s.yaml:3: the steps curriculum would never leave its dry phase",
		"method: sobol\nparameters: {curriculum: [none, steps], epochs: 2}": "never leave its dry phase",
		"method: random\nparameters:\n  beta: {min: 0.5, max: 1.1}\n":       "s.yaml:3: beta must be a number from 0 to 1",
		"method: bayesian\n":                                            "did you mean bayes?",
		"program: x\nmethod: bayes\n":                                   "s.yaml:2: method: bayes needs a metric",
		"early_terminate: {type: hyperband, max_iter: 9}\n":             "needs min_iter, or max_iter and s",
		"command:\n- python\n- ${arg}\n":                                "s.yaml:3: unknown macro \"${arg}\"; did you mean ${args}?",
		"command: [python, ${args}]\n":                                  "a macro needs quotes",
		"command: a | b\n":                                              "without a shell",
		"program: x\ntimeout: soon\n":                                   "s.yaml:2: timeout must be a time",
		"program: x\npatterns: {loss: 'loss'}\n":                        "exactly one group",
		search + "  lr: {min: le-5, max: 1}\n":                          "s.yaml:4: lr.min must be a number, not \"le-5\"; did you mean 1e-5?",
		search + "  lr: [1e-3, le-5]\n":                                 "s.yaml:4: \"le-5\" is not a number; did you mean 1e-5?",
		search + "  lr: {min: 2, max: 1}\n":                             "is above its max",
		search + "  lr: {min: 2}\n":                                     "lr needs max",
		search + "  lr: {values: [1], max: 2}\n":                        "but not max",
		search + "  lr: {values: [1, 2], probabilities: [1]}\n":         "2 values and 1 probabilities",
		search + "  lr: {distribution: loguniforn}\n":                   "did you mean log_uniform?",
		search + "  n: {distribution: log_uniform, min: 9, max: 999}":   "use log_uniform_values",
		search + "  n: {distribution: q_uniform, min: 1, max: 2, q: 5}": "no multiple of q",
	} {
		p.refused(text, want)
	}
}

func TestLimits(t *testing.T) {
	p := newProject(t)
	bomb := "x-0: &a0 [x, x]\n"
	for i := 1; i < 50; i++ {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i, i-1)
	}
	p.refused(bomb, "aliases expand to more than 32 MiB")
	p.refused("name: &a [*a]\n", "inside its own anchor")
	p.refused("name: "+strings.Repeat("[", 100)+strings.Repeat("]", 100), "nested more than 64 levels")
	p.refused("name: "+strings.Repeat("[", 1<<20), "not valid YAML")
	p.refused(cleanFile+strings.Repeat("#\n", 2<<20), "larger than the 4 MiB")
	p.refused("program: x\nparameters: {a: {min: 1, max: 1001}, b: {min: 1, max: 1000}}", "s.yaml:2: the sweep has 1001000 trials")
	p.refused("program: x\nparameters: {a: {min: 1, max: 1000000000000}}", "more than the 1,000,000 trials")
	p.refused("program: x\nparameters: {a: {min: 1, max: 10000}, b: "+strings.Repeat("x", 1<<20)+"}", "more than 1 GiB")
}

func TestScalarsOfAProgram(t *testing.T) {
	p := newProject(t)
	plan := p.planText(`command: [true, 010]
parameters:
  a: {value: [1, 1.0, 1e-4, 3e6, 0x10, 1_000, 007, 2024-01-02, 1:30, "1", !!str 2, !!float 3, None, ~, .inf, l1]}
  b: {value: [yes, Off]}
  c: {value: [en, no]}
`)
	p.equal(paramsOf(plan.Trials), []string{
		`{"a":[1,1.0,0.0001,3000000.0,16,1000,"007","2024-01-02","1:30","1","2",3.0,null,null,"inf","l1"],"b":[true,false],"c":["en","no"]}`})
	p.equal(command.ProgramOf(plan.Sweep).Template, []string{"true", "010"})
}

// Whatever is done to a file, it is planned or refused as bad input.
func TestDamagedFilesNeverPanic(t *testing.T) {
	p := newProject(t)
	samples := []string{cleanFile, designFile, everyDistribution + "run_cap: 2\n", nestedFile}
	pieces := []string{"", "[", "]", "{}", "[]", "null", ": ", "- ", "\n", "  ", "0", "-1", "1e308", "&a ", "*a", "<<: ", "'", ".", "parameters"}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		text := samples[rng.IntN(len(samples))]
		for range 1 + rng.IntN(2) {
			from := rng.IntN(len(text))
			to := min(from+rng.IntN(6), len(text)-1)
			if colon := strings.Index(text[from:], ": "); colon >= 0 && rng.IntN(2) == 0 { // replace a whole value
				from += colon + 2
				to = from + max(strings.IndexAny(text[from:], ",}\n"), 0)
			}
			text = text[:from] + pieces[rng.IntN(len(pieces))] + text[to:]
		}
		p.write("s.yaml", text)
		if _, err := p.prepare(Request{Sweep: "s.yaml"}); err != nil && (!usage.Is(err) || !strings.HasPrefix(err.Error(), "s.yaml")) {
			t.Fatalf("%s\n%v", text, err)
		}
	}
}

func TestDigitsThatAreNoNumberStayText(t *testing.T) {
	p := newProject(t)
	plan := p.planText("program: x\nparameters: {run: [20240102_1200, 2020_01, 1_2.5, 12_000, 1_000.5]}")
	p.equal(column(plan.Trials, "run"), []any{"20240102_1200", "2020_01", "1_2.5", 12000, 1000.5})
}
