package command

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"testing"
)

func TestPyYAMLReadsTheValuesOfTheWandBConfig(t *testing.T) {
	python := cmp.Or(os.Getenv("ABLATE_TEST_PYTHON"), "python3")
	if exec.Command(python, "-c", "import yaml").Run() != nil {
		t.Skip("needs a Python with PyYAML")
	}
	const params = `{"lr": 1e-05, "large": 1e+22, "whole": 2.0, "zero": -0.0, "n": -3, "on": true, "null": null, "1": [], "<<": {},
		"texts": ["no", "~", "", "1_000", "1:30", "010", "1e-05", "2026-01-01", "=", " a: b # c ", "two\nlines\t\u0000\u007f\u0085\u2028\ufeff", "é😀\\\""],
		"net": {"sizes": [1, [2.5], {"y": false}]}}`
	config, err := wandbConfig([]byte(params))
	if err != nil {
		t.Fatal(err)
	}
	compare := exec.Command(python, "-c", `import json, sys, yaml
got = yaml.safe_load(sys.stdin.buffer)
assert got.pop("wandb_version") == 1
assert repr({k: v["value"] for k, v in got.items()}) == repr(json.loads(sys.argv[1])), got`, params)
	compare.Stdin = bytes.NewReader(config)
	if output, err := compare.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s\n%s", err, output, config)
	}
}
