package report

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestWrittenValuesAreReadBackToTheBit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := []float64{0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.NaN(), math.SmallestNonzeroFloat64}
	for range 2000 {
		values = append(values, math.Float64frombits(random.Uint64()))
	}
	for step, value := range values {
		var line bytes.Buffer
		want := Report{int64(step), []Metric{{`val/"NaN" é`, value}}, map[string]string{"cover": "/a\\inf.wav"}, true, step%2 == 0}
		if err := NewWriter(&line, strings.NewReader("")).Write(want); err != nil {
			t.Fatal(err)
		}
		object, found := Find(line.Bytes(), true)
		got, err := Parse(object)
		if !found || err != nil || fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) {
			t.Fatalf("%s read as %v, %v", &line, got, err)
		}
	}
}

func TestParse(t *testing.T) {
	for object, want := range map[string]string{
		`{}`: "-1 []",
		`{"step": 10.0, "a": NaN, "b": -Infinity}`:    "10 [{a NaN} {b -Inf}]",
		`{"a":nan,"b":inf,"c":-nan,"d":1e999,"e":-1}`: "-1 [{a NaN} {b +Inf} {c NaN} {d +Inf} {e -1}]",
		`{"val": {"acc": 1, "no": null}, "ok": true}`: "-1 [{ok 1} {val.acc 1}]",
		`{"best": 0.9, "step": null}`:                 "-1 [{best 0.9}]",
		`{'loss': 1}`:                                 "json.dumps",
		`{"loss": 1`:                                  "not a JSON object",
		`null`:                                        "not a JSON object",
		`{"a": 1} {"a": 2}`:                           "text after",
		`{"loss": "0.3"}`:                             `"loss" is not a number`,
		`{"loss": [1]}`:                               `"loss" is not a number`,
		`{"step": 1.5}`:                               "whole number",
		`{"step": -1}`:                                "whole number",
		`{"step": NaN}`:                               "whole number",
		`{"checkpoint": "yes"}`:                       "true or false",
		`{"media": {"a": 1}}`:                         "paths",
		`{"": 1}`:                                     "name",
	} {
		r, err := Parse([]byte(object))
		got := fmt.Sprint(r.Step, r.Metrics)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gave %s, not %s", object, got, want)
		}
	}
}

func TestFind(t *testing.T) {
	for line, want := range map[string][2]bool{ // on stdout, on stderr
		`ablate: {"a": 1}`:                    {true, true},
		`  ablate:{"a": 1`:                    {true, true},
		`ablate: loss=1`:                      {true, false},
		` 50%|##  | 5/10 ablate: {"a": 1}`:    {true, false},
		`[rank0]: ablate: {"a": 1,`:           {true, false},
		`[rank0]: ablate: {'a': 1} 50%`:       {true, false},
		`+ echo ablate: {"a": 1}`:             {true, false},
		`    print(f"ablate: {dumps(a)}")`:    {false, false},
		`the layers that we ablate: 1, 2, 3`:  {false, false},
		`layers to ablate: {1, 2, 3}`:         {false, false},
		`Namespace(lr=0.1), loss {"a": 1}`:    {false, false},
		`[rank0]: ablate: {"checkpoint": no}`: {true, false},
	} {
		_, onStdout := Find([]byte(line), true)
		_, onStderr := Find([]byte(line), false)
		if got := [2]bool{onStdout, onStderr}; got != want {
			t.Errorf("%s: %v, not %v", line, got, want)
		}
	}
}

func TestPatterns(t *testing.T) {
	patterns, err := Compile(map[string]string{"step": `Epoch (\d+)`, "loss": `loss[=:] ?(\S+)`, "val": `val (\S+)`})
	if err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"Epoch 3/9 loss=1e-3, val nan": "3 [{loss 0.001} {val NaN}] true <nil>",
		"loss: 0.5.":                   "7 [{loss 0.5}] true <nil>",
		"nothing":                      "7 [] false <nil>",
		"loss=tensor(1)":               `found "tensor(1)", which is not a number`,
	} {
		r, found, err := patterns.Pick([]byte(line), 7)
		if got := fmt.Sprint(r.Step, r.Metrics, found, err); !strings.HasSuffix(got, want) {
			t.Errorf("%s gave %s, not %s", line, got, want)
		}
	}
}
