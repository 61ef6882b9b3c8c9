package params

import "strings"

// Reports says whether a trial that goes on past a step reports a metric there. The last step reports
// every metric. So a longer trial that continues a shorter one keeps just the points for which this holds.
func (c Config) Reports(step int, metric string) bool {
	if strings.HasPrefix(metric, "train/") {
		return ReportsTraining(step)
	}
	return c.Validates(step)
}

// Validates says whether a step that is not the last is followed by validation.
func (c Config) Validates(step int) bool { return step%c.ValidateEvery == 0 }

// ReportsTraining says whether a step that is not the last reports the train/ metrics,
// which are means over the steps since they were last due.
func ReportsTraining(step int) bool {
	return step <= 10 || step <= 2000 && step%10 == 0 || step%100 == 0
}
