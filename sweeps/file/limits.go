package file

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"ablate/sweeps/syntax"
)

const defaultRetries = 2

func (r *reader) readLimits() {
	r.Retries = defaultRetries
	if n := r.top["retries"]; n != nil {
		r.Retries = int(n.Integer("retries", 0, 1000))
	}
	if n := r.top["timeout"]; n != nil {
		var ok bool
		if r.Timeout, ok = parseDuration(n.Word("timeout")); !ok {
			n.Refuse("timeout must be a time such as 90s, 45m, 2h30m, 3d or 1:30:00, not %s", n.Shown())
		}
	}
	if n := r.top["gpu_only"]; n != nil {
		r.GPUOnly = n.Flag("gpu_only")
	}
	r.readResources()
}

var (
	clockForm    = regexp.MustCompile(`^(\d+):(\d\d):(\d\d)$`)
	durationPart = regexp.MustCompile(`^\s*([0-9.]+(?:e[0-9]+)?)\s*([a-z]*)`)
)

// parseDuration takes a number without a unit as seconds.
func parseDuration(text string) (time.Duration, bool) {
	units := map[string]float64{
		"ms": 1e-3, "s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60,
		"h": 3600, "hr": 3600, "hour": 3600, "d": 86400, "day": 86400,
	}
	text = clockForm.ReplaceAllString(strings.ToLower(strings.TrimSpace(text)), "${1}h${2}m${3}s")
	if syntax.IsNumber(text) {
		text += "s"
	}
	seconds := 0.0
	for text != "" {
		part := durationPart.FindStringSubmatch(text)
		if part == nil {
			return 0, false
		}
		count, err := strconv.ParseFloat(part[1], 64)
		unit := cmp.Or(units[part[2]], units[strings.TrimSuffix(part[2], "s")])
		if err != nil || unit == 0 {
			return 0, false
		}
		seconds, text = seconds+count*unit, text[len(part[0]):]
	}
	return time.Duration(seconds * float64(time.Second)), seconds < 1e9
}
