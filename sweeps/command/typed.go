package command

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ablate/internal/lazy"
)

var (
	usesHydra  = lazy.Regexp(`(?m)^\s*(import|from) hydra\b`)
	seedOption = lazy.Regexp(`(?i)\bseed\b`)
)

// Typed turns a command that was typed after -- into --set arguments, and names a sweep after its script.
// It adds the parameters and the seed, in the way that the script takes them, unless the command has them.
func Typed(words, set []string) (settings []string, name string) {
	name = filepath.Base(words[0])
	var source []byte
	for i, word := range words {
		path := word
		if i > 0 && words[i-1] == "-m" {
			path = strings.ReplaceAll(word, ".", "/") + ".py"
		}
		if info, err := os.Stat(path); scriptFile.MatchString(path) && (err != nil || info.Mode().IsRegular()) {
			source, _ = os.ReadFile(path) // a missing script is reported when it is run
			name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
			if err == nil {
				break
			}
		}
	}
	arguments, dashes := "${args}", "--"
	if usesHydra().Match(source) {
		arguments, dashes = "${args_no_hyphens}", ""
	}
	sets := func(key string) bool {
		return slices.ContainsFunc(set, func(s string) bool { return strings.HasPrefix(s, key+"=") })
	}
	if line := strings.Join(words, " "); !strings.Contains(line, "${args") {
		text := string(source)
		lacksOption := strings.Contains(text, "ABLATE_SEED") || strings.Contains(text, "add_argument") && !seedOption().Match(source)
		if words = slices.Clone(words); sets("seeds") && !sets("seed") && !(&Program{Template: words}).PassesSeed() && !lacksOption {
			words = append(words, dashes+"seed=${seed}")
		}
		words = append(words, arguments)
	}
	command, _ := json.Marshal(words) // strings always marshal
	return []string{"sweep.command=" + string(command)}, name
}
