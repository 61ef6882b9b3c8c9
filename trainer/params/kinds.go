package params

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"ablate/internal/spelling"
)

// kind ties a parameter to its field of Config. Parsed numbers are int64 or float64.
type kind struct {
	parse func(name string, value any) (any, error)
	Set   func(*Config, any) // stores a value that came from Parse
	Get   func(*Config) any  // gives the value, whether or not it has an effect
}

func refuse(name, wanted string, value any) error {
	shown, err := json.Marshal(value)
	if err != nil {
		shown = fmt.Append(nil, value)
	}
	return fmt.Errorf("%s must be %s, not %.80s", name, wanted, shown)
}

// plain is a kind whose parsed form is the field's own type.
func plain[T any](field func(*Config) *T, wanted string, read func(any) (T, bool)) kind {
	return kind{
		parse: func(name string, value any) (any, error) {
			if parsed, ok := read(value); ok {
				return parsed, nil
			}
			return nil, refuse(name, wanted, value)
		},
		Set: func(c *Config, value any) { *field(c) = value.(T) },
		Get: func(c *Config) any { return *field(c) },
	}
}

func choice(field func(*Config) *string, options ...string) kind {
	k := plain(field, "", nil)
	k.parse = func(name string, value any) (any, error) {
		word, _ := value.(string)
		if value == nil {
			word = "none" // the reader takes None for null
		}
		if option, ok := spelling.Match(word, options); ok {
			return option, nil
		}
		return nil, fmt.Errorf("%w%s", refuse(name, spelling.Or(options), value), spelling.Hint(word, options))
	}
	return k
}

func flag(field func(*Config) *bool) kind {
	return plain(field, "true or false", func(value any) (bool, bool) {
		switch strings.ToLower(fmt.Sprint(value)) {
		case "true", "yes", "on", "1":
			return true, true
		case "false", "no", "off", "0":
			return false, true
		}
		return false, false
	})
}

func file(field func(*Config) *string) kind {
	return plain(field, "the path of a safetensors file", func(value any) (string, bool) {
		if isNone(value) {
			return "", true
		}
		path, ok := value.(string)
		return path, ok
	})
}

func isNone(value any) bool {
	word, _ := value.(string)
	return value == nil || strings.EqualFold(word, "none")
}

// finite reads a number, also one in quotes.
func finite(value any) (x float64, ok bool) {
	switch v := value.(type) {
	case float64:
		x = v
	case int64:
		x = float64(v)
	case int:
		x = float64(v)
	case string:
		var err error
		if x, err = strconv.ParseFloat(strings.TrimSpace(v), 64); err != nil {
			return 0, false
		}
	default:
		return 0, false
	}
	if x == 0 {
		return 0, true // -0 is the same trial
	}
	return x, !math.IsNaN(x) && !math.IsInf(x, 0)
}

func number(field func(*Config) *float64, low, high float64) kind {
	wanted := fmt.Sprintf("a number from %.0f to %.0f", low, high)
	if math.IsInf(high, 1) {
		wanted = fmt.Sprintf("a number, %.0f or more", low)
	}
	return plain(field, wanted, func(value any) (float64, bool) {
		x, ok := finite(value)
		return x, ok && x >= low && x <= high
	})
}

func positive(field func(*Config) *float64, high float64) kind {
	wanted := "a number above 0"
	if !math.IsInf(high, 1) {
		wanted += fmt.Sprintf(", up to %.0f", high)
	}
	return plain(field, wanted, func(value any) (float64, bool) {
		x, ok := finite(value)
		return x, ok && x > 0 && x <= high
	})
}

// optional is a number that may be none.
func optional(field func(*Config) **float64, low, high float64) kind {
	return kind{
		parse: func(name string, value any) (any, error) {
			if isNone(value) {
				return nil, nil
			}
			if x, ok := finite(value); ok && x >= low && x <= high {
				return x, nil
			}
			return nil, refuse(name, fmt.Sprintf("none, or a number from %.0f to %.0f", low, high), value)
		},
		Set: func(c *Config, value any) {
			*field(c) = nil
			if x, ok := value.(float64); ok {
				*field(c) = &x
			}
		},
		Get: func(c *Config) any {
			if x := *field(c); x != nil {
				return *x
			}
			return nil
		},
	}
}

func integer[T int | int64](field func(*Config) *T, low, high int64) kind {
	return integerWhere(field, fmt.Sprintf("a whole number from %d to %d", low, high),
		func(n T) bool { return int64(n) >= low && int64(n) <= high })
}

func integerWhere[T int | int64](field func(*Config) *T, wanted string, allowed func(T) bool) kind {
	return kind{
		parse: func(name string, value any) (any, error) {
			if x, ok := finite(value); ok && x == math.Trunc(x) && math.Abs(x) < 1<<53 && allowed(T(x)) {
				return int64(x), nil
			}
			return nil, refuse(name, wanted, value)
		},
		Set: func(c *Config, value any) { *field(c) = T(value.(int64)) },
		Get: func(c *Config) any { return int64(*field(c)) },
	}
}

func points(field func(*Config) *[][2]float64) kind {
	const wanted = "a list of [epoch, limit] pairs, with rising epochs and limits from 0 to 1"
	return plain(field, wanted, func(value any) ([][2]float64, bool) {
		list, ok := value.([]any)
		if !ok {
			return nil, value == nil
		}
		parsed := make([][2]float64, len(list))
		for i, item := range list {
			pair, _ := item.([]any)
			if len(pair) != 2 {
				return nil, false
			}
			epoch, isEpoch := finite(pair[0])
			limit, isLimit := finite(pair[1])
			if !isEpoch || !isLimit || epoch < 0 || limit < 0 || limit > 1 || i > 0 && epoch <= parsed[i-1][0] {
				return nil, false
			}
			parsed[i] = [2]float64{epoch, limit}
		}
		return parsed, len(parsed) > 0
	})
}
