package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// What is read from an object is read again from the line that a Writer makes of it, and its texts are JSON.
func FuzzReport(f *testing.F) {
	f.Add(`{"step": 10, "loss": 0.3, "checkpoint": true, "best": true}`)
	f.Add(`{"val": {"a": NaN, "b": -inf, "c": 1e999, "d": null}, "tag": "x\"y", "all": [1, nan, {"k": false}]}`)
	f.Add(`{"step": 1e3, "media": {"picture": "a.png"}, "best": 2, "checkpoint": "last.pt"}`)
	summary := func(r Report) string {
		metrics := map[string]string{} // "a.b" may come twice, once from a nested object
		for _, metric := range r.Metrics {
			metrics[metric.Name] = spell(metric.Value)
		}
		return fmt.Sprint(r.Step, metrics, r.Media, r.Checkpoint, r.Best)
	}
	f.Fuzz(func(t *testing.T, object string) {
		r, err := Parse([]byte(object))
		if err != nil {
			return
		}
		for _, text := range r.Texts {
			if spelt := text.JSON(strings.TrimSpace); !json.Valid([]byte(spelt)) {
				t.Errorf("%s is stored as %s", text.Name, spelt)
			}
		}
		again, err := Parse(r.line()[len(Prefix):])
		if err != nil || summary(again) != summary(r) {
			t.Errorf("%s is read back as %s (%v)", summary(r), summary(again), err)
		}
	})
}

// Output without the prefix is left as it is, no text is made up, and a report after any output is found.
func FuzzOutput(f *testing.F) {
	f.Add(` 50%|##  | 5/10 ablate: {"a": 1} 60%`)
	f.Add("ablate:ablate:  {\"a\": 1}{\"b\": 2}\n[rank0]: ablate: {'a': 1}")
	f.Add("ablate: tick\n{\"lr\": [1, \"}\"]}\n{\"loss\": 2}\n+ echo ablate: {\"a\": 1}\n\x1b[1mablate: True")
	f.Fuzz(func(t *testing.T, output string) {
		finder := Finder{Known: func(name string) bool { return name == "loss" }}
		for line := range bytes.SplitSeq(Plain([]byte(output)), []byte("\n")) {
			reports, rest, err := finder.Line(line, true)
			if !bytes.Contains(Plain([]byte(output)), mark) && (err != nil || !bytes.Equal(rest, line)) {
				t.Fatalf("%q gave %v and %q (%v)", line, reports, rest, err)
			}
			if err != nil {
				return
			}
			for _, c := range rest {
				var found bool
				if _, line, found = bytes.Cut(line, []byte{c}); !found {
					t.Fatalf("%q is no part of its line", rest)
				}
			}
		}
		reports, _, err := finder.Line([]byte(Prefix+`{"step": 7, "loss": 1}`), true)
		if err == nil && (len(reports) != 1 || reports[0].Step != 7) {
			t.Errorf("the report after it gave %v", reports)
		}
	})
}

// Whatever a logger was given, its step is one that can be stored, and its texts are JSON.
func FuzzLogged(f *testing.F) {
	f.Add(`{"Source": "wandb", "Step": 3, "Values": {"loss": NaN, "val": {"acc": 0.5, "tag": "x"}, "all": [1, Infinity]}}`)
	f.Add(`{"Step": -1, "Summary": true, "Values": {"": 1, "a": null}, "Settings": {"lr": 1e-3}, "Media": {"picture": "a.png"}}`)
	f.Fuzz(func(t *testing.T, line string) {
		l, _ := ParseLogged([]byte(line))
		if l.Step < 0 || l.Step > 1<<53 {
			t.Errorf("the step is %d", l.Step)
		}
		for _, text := range l.Texts {
			if spelt := text.JSON(strings.TrimSpace); !json.Valid([]byte(spelt)) {
				t.Errorf("%s is stored as %s", text.Name, spelt)
			}
		}
	})
}
