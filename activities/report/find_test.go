package report

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// find returns the reports in some output, and the rest of it.
func find(output string) (reports []Report, rest string, err error) {
	f := Finder{Known: func(name string) bool { return name == "loss" }}
	for line := range strings.SplitSeq(output, "\n") {
		found, left, err := f.Line([]byte(line), true)
		if err != nil {
			return nil, "", err
		}
		reports, rest = append(reports, found...), rest+string(left)+"\n"
	}
	return reports, strings.TrimSuffix(rest, "\n"), f.Close()
}

func TestFind(t *testing.T) {
	for output, want := range map[string]string{
		`  ablate:{"a": 1}`:                                          "[{a 1}]",
		` 50%|##  | 5/10 ablate: {"a": 1} 60%`:                       "[{a 1}]",
		`[rank0]: ablate: {"a": 1}[rank1]: ablate: {"b": 2}`:         "[{a 1} {b 2}]",
		`ablate:ablate:  {"a": 1}{"b": 2}`:                           "[{a 1} {b 2}]",
		`can't open 'x'ablate: {"a": 1}`:                             "[{a 1}]",
		"ablate: fetched a batch\n{\"a\": 1}\n{\"b\": 2}":            "[{a 1}]",
		"ablate: tick\n{\"lr\": 1}\n{\"loss\": 2}":                   "[{loss 2}]",
		"ablate: {\"event\": \"read\"}\n{\"loss\": 2}":               "[{loss 2}]",
		"ablate: {\"a\": 1}\n{\"a\": 1}":                             "[{a 1}]",
		"ablate: {'heads': 2}\nablate: {\"loss\": 1}\n{\"loss\": 0}": "[{loss 1}] <nil>",
		"ablate: {\"a\": 1}\nablate: {'b': 2}":                       "json.dumps",
		`ablate: {"a": 1`:                                            "not a JSON object",
		`ablate: {loss: 1}`:                                          "not a JSON object",
		"ablate: {\n\"a\": 1\n}":                                     "not a JSON object",
		`[rank0]: ablate: {'a': 1} 50%`:                              "json.dumps",
		`ablate: {"a": [` + strings.Repeat("1,", atomicWrite):        "breaks off",
	} {
		reports, _, err := find(output)
		var metrics []Metric
		for _, r := range reports {
			metrics = append(metrics, r.Metrics...)
		}
		if got := fmt.Sprint(metrics, err); !strings.Contains(got, want) {
			t.Errorf("%.100s gave %s, not %s", output, got, want)
		}
	}
}

func TestWhatIsNoReportIsLeftAsItIs(t *testing.T) {
	for _, output := range []string{
		`+ echo ablate: {"a": 1}`,
		`++ printf 'ablate: {"step": %d}\n' 3`,
		`+ line=ablate: {"a": 1}`,
		`+train.sh:3> echo 'ablate: {"a": 1}'`,
		`    print(f"ablate: {dumps(a)}")`,
		`    print('ablate: {"loss": 0.3}', 1 / 0)`,
		`    print(f'[{rank}] ablate: {"a": 1}')`,
		`    print("ablate:", json.dumps({"loss": loss}))`,
		"ablate: True\n{\"step\": 1, \"loss\": 2}",
		"ablate: attention\n{\"lr\": 0.1}",
		"ablate:\n  layers: 2\n{\"lr\": 0.1}",
		"the layers that we ablate: 1, 2, 3\n{\"lr\": 0.1}",
		`layers to ablate: {1, 2, 3}`,
		`  ablate: {'heads': 2}`,
		`ablate: {}`,
		`ablate: [1, 2]`,
		`to_ablate: {"heads": 2}`,
		`Namespace(lr=0.1), loss {"a": 1}`,
	} {
		if reports, rest, err := find(output); reports != nil || rest != output || err != nil {
			t.Errorf("%s gave %v, %q, %v", output, reports, rest, err)
		}
	}
}

// Each writer makes the writes that Python's print does.
func TestReportsSurviveAnyInterleaving(t *testing.T) {
	noise := []string{"loader: fetched a batch", "can't read 'a.png'", "[rank3]: waiting", "42", "tick", "{'lr': 0.1}", " 50%|#| 5/10 [00:01<00:01, 3it/s]"}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		writers := make([][]string, 2+random.IntN(3))
		var want, got []string
		for step := range 20 {
			writers[0] = append(writers[0], noise[random.IntN(len(noise))], "\n")
			for rank := 1; rank < len(writers); rank++ {
				writers[rank] = append(writers[rank], "ablate:", " ", fmt.Sprintf(`{"step": %d, "rank": %d}`, step, rank), "\n")
				want = append(want, fmt.Sprint(step, rank))
			}
		}
		output := ""
		for len(writers) > 0 {
			i := random.IntN(len(writers))
			if output, writers[i] = output+writers[i][0], writers[i][1:]; len(writers[i]) == 0 {
				writers = slices.Delete(writers, i, i+1)
			}
		}
		reports, _, err := find(output)
		for _, r := range reports {
			got = append(got, fmt.Sprint(r.Step, r.Metrics[0].Value))
		}
		if slices.Sort(got); err != nil || !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Fatalf("seed %d: %d of %d reports, %v, in:\n%s", seed, len(got), len(want), err, output)
		}
	}
}

func TestTheFieldsAroundALargeOneSurvive(t *testing.T) {
	numbers := strings.Repeat("1, ", 3000)
	for value, want := range map[string]string{
		"[" + numbers + "1]":                                     "[1,1,",
		"[" + strings.Repeat(numbers, 250) + "1]":                "over 64 KiB",
		`"` + strings.Repeat("x", 2<<20) + `"`:                   "over 64 KiB",
		"[" + numbers + "[rank1]: fetched a batch\n1]":           "mixed with other output",
		"[" + numbers + "42\n1]":                                 "mixed with other output",
		"[" + numbers + " 50%|#| [00:01<00:01]" + numbers + "1]": "mixed with other output",
	} {
		reports, _, err := find(`ablate: {"step": 3, "large": ` + value + `, "loss": 0.5}`)
		if err != nil || len(reports) != 1 || fmt.Sprint(reports[0].Step, reports[0].Metrics) != "3 [{loss 0.5}]" ||
			!strings.Contains(reports[0].Texts[0].JSON(strings.Clone), want) {
			t.Errorf("for %s: %.200s, %v", want, fmt.Sprint(reports), err)
		}
	}
}
