package sweeps

import (
	"slices"
	"strconv"
	"strings"

	"ablate/internal/spelling"
	"ablate/sweeps/search"
)

// trainerMetrics is what the built-in trainer reports.
var trainerMetrics = []string{
	"train/loss", "train/image_loss", "train/spectrogram_loss", "train/waveform_loss", "train/wet_limit",
	"val/loss", "val/waveform_loss", "val/ssim", "val/psnr", "val/snr", "val/chroma",
	"reverb/loss", "reverb/waveform_loss", "reverb/ssim", "reverb/psnr", "reverb/snr", "reverb/chroma",
	"wav/ssim", "wav/psnr",
}

func (r *reader) readSearch() {
	r.Method = "grid"
	if n := r.top["method"]; n != nil {
		r.Method = n.option("method", append([]string{"grid"}, search.Names()...)...)
	}
	if n := r.top["run_cap"]; n != nil {
		r.RunCap = int(n.integer("run_cap", 1, MaxTrials))
	}
	if n := r.top["search_seed"]; n != nil {
		r.searchSeed = uint64(n.integer("search_seed", 0, 1<<53))
	}
	r.readMetric()
	if n := r.top["early_terminate"]; n != nil {
		r.readHyperband(n)
	}
	const needs = "%s needs a metric, such as `metric: {name: loss, goal: minimize}`"
	if r.Metric.Name == "" && r.Method == "bayes" {
		r.top["method"].refuse(needs, "method: bayes")
	}
	if r.Metric.Name == "" && r.hyperband != nil {
		r.places["early_terminate"].refuse(needs, "early_terminate")
	}
}

func (r *reader) readMetric() {
	r.Metric = Metric{Goal: "minimize"}
	n := r.top["metric"]
	if n == nil {
		if !r.Command {
			r.Metric = Metric{Name: "val/ssim", Goal: "maximize"}
		}
		return
	}
	fields := map[string]*node{"name": n}
	if n.shape != scalar {
		fields = n.fields("metric", "name", "goal", "target", "impute", "impute_while_running")
	}
	switch name := fields["name"]; {
	case name == nil && r.Command:
		r.places["metric"].refuse("metric needs a name")
	case name == nil:
		r.Metric = Metric{Name: "val/ssim", Goal: "maximize"}
	case r.Command:
		r.Metric.Name = name.word("metric.name")
	default:
		known, ok := spelling.Match(name.word("metric.name"), trainerMetrics)
		if !ok {
			name.refuse("unknown metric %s%s%s", name.shown(), keyHint(name.text, trainerMetrics), noProgramHint)
		}
		if r.Metric.Name = known; !strings.HasSuffix(known, "loss") {
			r.Metric.Goal = "maximize"
		}
	}
	if n := fields["goal"]; n != nil {
		r.Metric.Goal = strings.Replace(n.option("metric.goal", "minimize", "maximize", "minimise", "maximise"), "ise", "ize", 1)
	} else if r.Metric.Goal == "minimize" && UsualGoal(r.Metric.Name) == "maximize" {
		r.notice(r.places["metric"], "the lowest %s counts as best, since a metric's goal is minimize by default; "+
			"for the highest, write `metric: {name: %[1]s, goal: maximize}`", r.Metric.Name)
	}
	if n := fields["target"]; n != nil && !n.null() {
		target, _ := n.number("metric.target")
		r.Metric.Target = &target
	}
	if n := fields["impute"]; n != nil {
		if _, isText := n.scalar.(string); isText {
			r.Metric.Impute = n.option("metric.impute", "worst", "best", "latest")
		} else {
			value, _ := n.number("metric.impute")
			r.Metric.Impute = strconv.FormatFloat(value, 'g', -1, 64)
		}
	}
	if n := fields["impute_while_running"]; n != nil {
		r.notice(n.place, "passed over impute_while_running, which only the W&B service uses")
	}
}

func (r *reader) readHyperband(n *node) {
	at := r.places["early_terminate"]
	fields := n.fields("early_terminate", "type", "min_iter", "max_iter", "s", "eta", "strict")
	h := &search.Hyperband{Eta: 3, Strict: r.source.old == nil, RoundUp: r.source.old != nil}
	if n := fields["type"]; n != nil {
		n.option("early_terminate.type", "hyperband")
	}
	if n := fields["eta"]; n != nil {
		if h.Eta, _ = n.number("early_terminate.eta"); h.Eta <= 1 {
			n.refuse("early_terminate.eta must be above 1, not %s", n.text)
		}
	}
	if n := fields["strict"]; n != nil {
		h.Strict = n.flag("early_terminate.strict")
	}
	count := func(key string) float64 {
		if fields[key] == nil {
			return 0
		}
		return float64(fields[key].integer("early_terminate."+key, 1, 1e12))
	}
	h.Last = int(count("max_iter"))
	switch first, last, s := count("min_iter"), count("max_iter"), count("s"); {
	case last > 0 && s > 0:
		h.Rungs = search.RungsBelow(last, h.Eta, int(s))
	case first > 0:
		h.Rungs = slices.DeleteFunc(search.RungsFrom(first, h.Eta), func(rung int) bool { return last > 0 && float64(rung) >= last })
	default:
		at.refuse("early_terminate needs min_iter, or max_iter and s")
	}
	if len(h.Rungs) == 0 {
		at.refuse("early_terminate would never judge a trial: raise max_iter")
	}
	r.hyperband = h
}
