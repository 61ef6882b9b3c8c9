package sweeps

import (
	"regexp"
	"strings"
	"sync"
)

// timingPattern is matched against a name's words, each between spaces.
var timingPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^ (sys|system|perf) | (\w*time|times|timers?|timings?|timestamp|wall|wallclock|clock|elapsed|took|duration|dt|eta|` +
		`latency|throughput|speed|[fistq]ps|mfu|t?flops|ms|secs?|seconds?|minutes|mins|hours|` +
		`mem|memory|v?ram|rss|[mg]i?b|gpu|cpu|util|utilization|pid) | s (it|iter|step|batch|epoch) $| s $`)
})

// IsTiming reports whether a metric's name usually stands for time, speed or use of the machine,
// which differ between two runs of the same computation.
func IsTiming(metric string) bool {
	words := strings.ToLower(" " + strings.Join(wordPattern().FindAllString(metric, -1), " ") + " ")
	scores := UsualGoal(strings.ReplaceAll(words, " latency ", " ")) != "" // time_loss
	return !scores && timingPattern().MatchString(words)
}
