package sweeps

import (
	"slices"
	"strings"

	"ablate/internal/lazy"
)

var (
	lowerWords  = strings.Fields("loss error err mse mae rmse mape nll perplexity ppl wer cer fid lpips regret latency")
	higherWords = strings.Fields("ssim psnr snr chroma accuracy acc f1 auc auroc precision recall iou miou dice map bleu rouge reward r2")
	// These make a name stand for something else: loss_scale, reward_std.
	neutralWords = strings.Fields("scale weight coef std var count step steps")
)

// wordPattern finds the words of val/loss, valLoss, top5_acc and F1.
var wordPattern = lazy.Regexp(`[fFrR][12]|[A-Z]?[a-z]+|[A-Z]+`)

// UsualGoal is minimize or maximize, by what a metric's name usually means, or else empty.
func UsualGoal(metric string) string {
	words := wordPattern().FindAllString(metric, -1)
	words = append(words, strings.FieldsFunc(metric, func(r rune) bool { return strings.ContainsRune("/_.-@ ", r) })...) // mIoU
	has := func(list []string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(list, strings.ToLower(word)) })
	}
	switch {
	case has(neutralWords):
		return ""
	case has(lowerWords): // first, as in dice_loss
		return "minimize"
	case has(higherWords):
		return "maximize"
	}
	return ""
}

// timingPattern is matched against a name's words, each between spaces.
var timingPattern = lazy.Regexp(`^ (sys|system|perf) | (\w*time|times|timers?|timings?|timestamp|wall|wallclock|clock|elapsed|took|duration|dt|eta|` +
	`latency|throughput|speed|[fistq]ps|mfu|t?flops|ms|secs?|seconds?|minutes|mins|hours|` +
	`mem|memory|v?ram|rss|[mg]i?b|gpu|cpu|util|utilization|pid) | s (it|iter|step|batch|epoch) $| s $`)

// IsTiming reports whether a metric's name usually stands for time, speed or use of the machine,
// which differ between two runs of the same computation.
func IsTiming(metric string) bool {
	words := strings.ToLower(" " + strings.Join(wordPattern().FindAllString(metric, -1), " ") + " ")
	scores := UsualGoal(strings.ReplaceAll(words, " latency ", " ")) != "" // time_loss
	return !scores && timingPattern().MatchString(words)
}
