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
		want := Report{int64(step), []Metric{{`val/"NaN" é`, value}}, map[string]string{"cover": "/a\\inf.wav"}, true, step%2 == 0, nil}
		if err := NewWriter(&line, strings.NewReader("")).Write(want); err != nil {
			t.Fatal(err)
		}
		got, _, err := new(Finder).Line(line.Bytes(), true)
		if err != nil || fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", []Report{want}) {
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
		`{"a": {"b": "0.3"}, "c": [[1, NaN], "<"]}`:   `-1 [] a.b="0.3" c=[[1,"NaN"],"<"]`,
		`{"checkpoint": "last.pt"}`:                   `checkpoint="last.pt"`,
		`{"step": 1.5}`:                               "whole number",
		`{"step": -1}`:                                "whole number",
		`{"step": NaN}`:                               "whole number",
		`{"checkpoint": "yes"}`:                       "true or false",
		`{"media": {"a": 1}}`:                         "paths",
		`{"": 1}`:                                     "name",
	} {
		r, err := Parse([]byte(object))
		got := fmt.Sprint(r.Step, r.Metrics)
		for _, text := range r.Texts {
			got += " " + text.Name + "=" + text.JSON(strings.Clone)
		}
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gave %s, not %s", object, got, want)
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
		"Epoch 2: 50%|# | [00:01<00:01, 2it/s, loss=0.9]": "2 [{loss 0.9}] true <nil>",
		"loss=-1e-3loader: fetched":                       "7 [{loss -0.001}] true <nil>",
		"loss=tensor(0.25, grad_fn=<Mean>)":               "7 [{loss 0.25}] true <nil>",
		"loss: improved to loss=2":                        `7 [{loss 2}] true the pattern of loss found "improved", which is passed over`,
		"loss=1,234":                                      `7 [] false the pattern of loss found "1,234", which is passed over`,
		"loss=info":                                       `7 [] false the pattern of loss found "info", which is passed over`,
	} {
		r, found, err := patterns.Pick([]byte(line), 7)
		if got := fmt.Sprint(r.Step, r.Metrics, found, err); !strings.HasSuffix(got, want) {
			t.Errorf("%s gave %s, not %s", line, got, want)
		}
	}
}
