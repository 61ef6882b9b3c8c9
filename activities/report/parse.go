package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"ablate/internal/lazy"
)

// maxName is the longest name of a metric or medium, in bytes.
const maxName = 256

var errNotJSON = errors.New(`it is not a JSON object such as {"step": 10, "loss": 0.3}; in Python, print json.dumps(...)`)

// Parse reads a report's object. Nested objects give dotted names, true and false count as 1 and 0,
// null as no value, and strings and lists as texts.
func Parse(object []byte) (Report, error) {
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(quoteNonFinite(object)))
	decoder.UseNumber()
	if err := decoder.Decode(&fields); err != nil || fields == nil {
		return Report{}, errNotJSON
	}
	r := Report{Step: NoStep}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if err := r.set(name, fields[name]); err != nil {
			return Report{}, err
		}
	}
	return r, nil
}

func (r *Report) set(name string, value any) error {
	flag, isFlag := value.(bool)
	word, isWord := value.(string)
	switch {
	case value == nil:
	case name == "step":
		text, _ := value.(json.Number)
		return r.setStep(string(text))
	case name == "media":
		return r.setMedia(value)
	case name == "checkpoint" && isWord && !strings.EqualFold(word, "true") && !strings.EqualFold(word, "yes"): // a path, say
		return r.addMetric(name, value)
	case name == "checkpoint" && !isFlag:
		return errors.New(`"checkpoint" must be true or false`)
	case name == "checkpoint":
		r.Checkpoint = flag
	case name == "best" && isFlag: // a number by that name is a metric
		r.Best = flag
	default:
		return r.addMetric(name, value)
	}
	return nil
}

func (r *Report) setStep(text string) error {
	step, err := strconv.ParseFloat(text, 64)
	if err != nil || step < 0 || step > 1<<53 || step != math.Trunc(step) {
		return errors.New(`"step" must be a whole number, 0 or more`)
	}
	r.Step = int64(step)
	return nil
}

func (r *Report) setMedia(value any) error {
	paths, ok := value.(map[string]any)
	r.Media = make(map[string]string, len(paths))
	for name, path := range paths {
		if r.Media[name], ok = path.(string); !ok || len(name) > maxName {
			ok = false
			break
		}
	}
	if !ok {
		return errors.New(`"media" must map short names to the paths of files`)
	}
	return nil
}

func (r *Report) addMetric(name string, value any) error {
	if name == "" || len(name) > maxName {
		return fmt.Errorf("a metric's name must have 1 to %d bytes", maxName)
	}
	var text string
	switch value := value.(type) {
	case nil:
		return nil
	case map[string]any:
		for _, inner := range slices.Sorted(maps.Keys(value)) {
			if err := r.addMetric(name+"."+inner, value[inner]); err != nil {
				return err
			}
		}
		return nil
	case bool:
		text = "0"
		if value {
			text = "1"
		}
	case json.Number:
		text = string(value)
	case []any:
		r.Texts = append(r.Texts, Text{name, value})
		return nil
	case string:
		var marked bool
		if text, marked = strings.CutPrefix(value, "\x00"); !marked {
			r.Texts = append(r.Texts, Text{name, value})
			return nil
		}
	}
	number, ok := parseNumber(text)
	if !ok {
		return fmt.Errorf("%q is not a number", name)
	}
	r.Metrics = append(r.Metrics, Metric{name, number})
	return nil
}

// JSON spells a text, with each of its strings passed through edit. NaN and the infinities in a list become strings.
func (t Text) JSON(edit func(string) string) string {
	var walk func(any) any
	walk = func(value any) any {
		switch value := value.(type) {
		case string:
			return edit(strings.TrimPrefix(value, "\x00"))
		case json.Number:
			if edited := edit(string(value)); edited != string(value) {
				return edited
			}
		case []any:
			list := make([]any, len(value))
			for i, item := range value {
				list[i] = walk(item)
			}
			return list
		case map[string]any:
			fields := map[string]any{}
			for name, item := range value {
				fields[edit(name)] = walk(item)
			}
			return fields
		}
		return value
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(walk(t.Value)) // it came from JSON
	return strings.TrimSpace(text.String())
}

// parseNumber also takes what overflows, as an infinity, and C's -nan.
func parseNumber(text string) (float64, bool) {
	if strings.EqualFold(text, "-nan") {
		return math.NaN(), true
	}
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil || errors.Is(err, strconv.ErrRange)
}

// quoteNonFinite turns NaN, Infinity, and the nan and inf of an f-string, into strings marked by a NUL,
// which encoding/json accepts.
func quoteNonFinite(object []byte) []byte {
	var quoted []byte
	copied, inString := 0, false
	for i := 0; i < len(object); i++ {
		switch c := object[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case !inString && strings.IndexByte("-nNiI", c) >= 0:
			if word := nonFinite().Find(object[i:]); word != nil {
				quoted = fmt.Appendf(quoted, `%s"\u0000%s"`, object[copied:i], word)
				copied = i + len(word)
				i = copied - 1
			}
		}
	}
	if quoted == nil {
		return object
	}
	return append(quoted, object[copied:]...)
}

var nonFinite = lazy.Regexp(`^(?i)-?(nan|infinity|inf)`)
