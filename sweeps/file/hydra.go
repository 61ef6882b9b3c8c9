package file

import (
	"encoding/json"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ablate/internal/lazy"
	"ablate/sweeps"
	"ablate/sweeps/literal"
	"ablate/sweeps/search"
	"ablate/sweeps/syntax"
)

// isHydra tells a program's Hydra configuration from a sweep file.
func isHydra(root *syntax.Node) bool {
	return root.Get("hydra").Get("sweeper") != nil ||
		(root.Get("hydra") != nil || root.Get("defaults") != nil) && root.Get("parameters") == nil && root.Get("rows") == nil && root.Get("ablations") == nil
}

// objective is the metric under which a trial reports what Hydra's main function returns.
const objective = "objective"

// fromHydra gives the sweep file that does what a Hydra configuration asks of its sweeper. Any other file stays as it is.
func (r *reader) fromHydra(root *syntax.Node) *syntax.Node {
	if r.Source.Hydra = isHydra(root) && r.Source.Old == nil; !r.Source.Hydra {
		return root
	}
	sweeper := root.Get("hydra").Get("sweeper")
	sweep := &syntax.Node{Place: root.Place, Shape: syntax.Mapping}
	set := func(key string, at syntax.Place, value any) { sweep = sweep.With([]string{key}, nodeOf(at, value)) }
	set("command", root.Place, []string{"${env}", "${interpreter}", "${program}", "${args}"})
	choices := sweeper.Get("_target_").Word("_target_") + sweeper.Get("sampler").Get("_target_").Word("_target_")
	for _, item := range root.Get("defaults").Each() {
		for i, key := range item.Keys {
			if strings.Contains(key.Text, "hydra/sweeper") {
				choices += " " + item.Items[i].Text
			}
		}
	}
	choices = strings.ToLower(choices)
	optuna := strings.Contains(choices, "optuna") || sweeper.Get("n_trials") != nil || sweeper.Get("direction") != nil
	if optuna {
		method := "bayes"
		for _, other := range []string{"random", "grid"} {
			if strings.Contains(choices, other) {
				method = other
			}
		}
		set("method", root.Place, method)
		set("run_cap", root.Place, 20) // the sweeper's default
		direction := sweeper.Get("direction")
		if direction != nil && direction.Shape == syntax.List { // main returns as many values
			var metrics []map[string]string
			for i, goal := range direction.Words("direction") {
				metrics = append(metrics, map[string]string{"name": objective + "." + strconv.Itoa(i), "goal": goal})
			}
			set("metrics", direction.Place, metrics)
			direction = nil
		} else {
			set("metric", root.Place, map[string]string{"name": objective})
		}
		for key, n := range map[string]*syntax.Node{"run_cap": sweeper.Get("n_trials"), "search_seed": sweeper.Get("sampler").Get("seed"), "metric.goal": direction} {
			if n != nil && !n.Null() && (key != "search_seed" || !strings.Contains(n.Text, "${")) {
				sweep = sweep.With(strings.Split(key, "."), n)
			}
		}
	}
	if n := sweeper.Get("search_space"); n != nil && !n.Null() {
		n.Refuse("hydra.sweeper.search_space is Hydra 1.1's; write it as hydra.sweeper.params, such as `lr: interval(0.001, 0.1)`")
	}
	if params := sweeper.Get("params"); params != nil && !params.Null() {
		params.MustMap("hydra.sweeper.params")
		for i, key := range params.Keys {
			item := params.Items[i]
			value := (&syntax.Node{Place: item.Place}).With([]string{"value"}, item)
			if _, isText := item.Scalar.(string); isText || item.Null() {
				value = nodeOf(item.Place, hydraSpace{item, optuna}.read(item.Text))
			}
			sweep = sweep.With([]string{"parameters", key.Text}, value)
		}
	}
	return sweep
}

// withHydraArguments has the command pass parameters as Hydra's overrides, for one job with this configuration.
func (r *reader) withHydraArguments(root *syntax.Node) *syntax.Node {
	command := root.Get("command")
	if !r.Source.Hydra || command.Shape != syntax.List {
		return root
	}
	words := command.Words("command")
	has := func(parts ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool {
			return slices.ContainsFunc(parts, func(part string) bool { return strings.HasPrefix(strings.TrimPrefix(word, "+"), part) })
		})
	}
	at := slices.IndexFunc(words, func(word string) bool { return word == "${args}" || word == "${args_no_hyphens}" })
	if at < 0 {
		return root
	}
	overrides := []string{"${args_no_hyphens}"}
	if r.Source.Root.Get("hydra").Get("mode") != nil {
		overrides = append(overrides, "hydra.mode=RUN")
	}
	name, group := r.Source.DefaultName(), filepath.Base(r.Source.Dir)
	switch option := globalPackage().MatchString(r.Source.Text); { // an option of a group, such as hparams_search/optuna.yaml
	case option && !has(group+"="):
		overrides = append(overrides, group+"="+name)
	case !option && !has("--config-name", "-cn"):
		words = append(words, "--config-name="+name)
	}
	return root.With([]string{"command"}, nodeOf(command.Place, slices.Replace(words, at, at+1, overrides...)))
}

var (
	globalPackage = lazy.Regexp(`(?m)^#\s*@package\s+_global_`)
	hydraCall     = lazy.Regexp(`(?s)^(\w+)\((.*)\)$`)
	hydraKeyword  = lazy.Regexp(`^(\w+)\s*=\s*`)
	hydraWord     = lazy.Regexp(`^[A-Za-z][\w./-]*$`)
)

// nodeOf is a value as if it had been written at a place.
func nodeOf(at syntax.Place, value any) *syntax.Node {
	text, err := json.Marshal(value)
	if err != nil {
		at.Refuse("%w", err)
		return at.Empty()
	}
	at.Origin, at.Line = at.String(), 0
	return syntax.Parse(string(text), at)
}

// hydraSpace reads a parameter in Hydra's override grammar.
type hydraSpace struct {
	*syntax.Node
	optuna bool // that sweeper's ranges include their end
}

// read gives the parameter's long form.
func (h hydraSpace) read(text string) map[string]any {
	items := splitOutside(text)
	call := hydraCall().FindStringSubmatch(strings.TrimSpace(text))
	if len(items) > 1 || call == nil {
		return map[string]any{"values": h.values(items)}
	}
	arguments := splitOutside(call[2])
	switch name := call[1]; name {
	case "choice":
		return map[string]any{"values": h.values(arguments)}
	case "range":
		return h.readRange(h.numbers(arguments, "start", "stop", "step"))
	case "interval":
		bounds := h.numbers(arguments, "start", "end")
		if len(bounds) != 2 {
			h.Refuse("%s: interval takes two numbers", h.Shown())
		}
		return map[string]any{"distribution": "uniform", "min": bounds["start"], "max": bounds["end"]}
	case "tag":
		space := h.read(hydraKeyword().ReplaceAllString(arguments[len(arguments)-1], ""))
		if slices.Contains(arguments, "log") && space["distribution"] == "uniform" {
			space["distribution"] = "log_uniform_values"
		} else if slices.Contains(arguments, "log") && space["distribution"] == "int_uniform" {
			space["distribution"] = "q_log_uniform_values"
		}
		return space
	case "int", "float", "sort", "shuffle":
		space := h.read(strings.Join(slices.DeleteFunc(arguments, func(a string) bool { return strings.HasPrefix(a, "reverse") }), ","))
		if whole, ok := map[any]string{"uniform": "int_uniform", "log_uniform_values": "q_log_uniform_values"}[space["distribution"]]; ok && name == "int" {
			space["distribution"] = whole
		}
		return space
	}
	h.Refuse("%s: %s() is not read; write a,b or use choice, range, interval, tag or int", h.Shown(), call[1])
	return map[string]any{}
}

func (h hydraSpace) readRange(n map[string]json.Number) map[string]any {
	if n["stop"] == "" {
		n["start"], n["stop"] = "0", n["start"]
	}
	if n["step"] == "" {
		n["step"] = "1"
	}
	start, _ := n["start"].Float64() // numbers has checked them
	stop, _ := n["stop"].Float64()
	step, _ := n["step"].Float64()
	whole := !strings.ContainsAny(string(n["start"]+n["stop"]+n["step"]), ".eE")
	if h.optuna && whole && step == 1 {
		return map[string]any{"distribution": "int_uniform", "min": n["start"], "max": n["stop"]}
	}
	count := math.Ceil(search.Tidy((stop - start) / step))
	if h.optuna {
		count = math.Floor(search.Tidy((stop-start)/step)) + 1
	}
	if !(count >= 1 && count <= sweeps.MaxTrials/10) {
		h.Refuse("%s must have from 1 to %d values", h.Shown(), sweeps.MaxTrials/10)
		return map[string]any{}
	}
	values := make([]any, int(count))
	for i := range values {
		if x := search.Add(start, float64(i)*step); whole {
			values[i] = int64(x)
		} else {
			values[i] = json.Number(literal.Python(x))
		}
	}
	return map[string]any{"values": values}
}

// numbers reads a function's arguments, which may be given by name.
func (h hydraSpace) numbers(arguments []string, names ...string) map[string]json.Number {
	numbers := map[string]json.Number{}
	for i, argument := range arguments {
		name := names[min(i, len(names)-1)]
		if keyword := hydraKeyword().FindStringSubmatch(argument); keyword != nil {
			name, argument = keyword[1], argument[len(keyword[0]):]
		}
		number, ok := hydraValue(argument).(json.Number)
		if !ok || numbers[name] != "" || !slices.Contains(names, name) {
			h.Refuse("%s takes the numbers %s", h.Shown(), strings.Join(names, ", "))
			number = "1"
		}
		numbers[name] = number
	}
	return numbers
}

func (h hydraSpace) values(items []string) (values []any) {
	for _, item := range items {
		if item == "" {
			h.Refuse("%s has an empty value", h.Shown())
		}
		values = append(values, hydraValue(item))
	}
	return values
}

// hydraValue is a number or a truth value, or else text that Hydra reads back as it was written: null, [1,2], 'a b'.
func hydraValue(text string) any {
	if whole, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64); err == nil && !strings.HasPrefix(text, "_") {
		return json.Number(strconv.FormatInt(whole, 10))
	}
	if x, err := strconv.ParseFloat(text, 64); err == nil && syntax.IsNumber(text) {
		return json.Number(literal.Python(x))
	}
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return strings.EqualFold(text, "true")
	}
	if word := strings.Trim(text, `"'`); hydraWord().MatchString(word) && !slices.Contains([]string{"true", "false", "null", "nan", "inf"}, strings.ToLower(word)) {
		return word
	}
	return text
}

// splitOutside splits at the commas that are in no brackets or quotes.
func splitOutside(text string) (items []string) {
	depth, start := 0, 0
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		case c == ',' && depth == 0:
			items, start = append(items, strings.TrimSpace(text[start:i])), i+1
		}
	}
	return append(items, strings.TrimSpace(text[start:]))
}
