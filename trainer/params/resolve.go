package params

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"

	"ablate/internal/spelling"
	"ablate/internal/usage"
	"ablate/sweeps"
)

// Lookup finds a parameter by its name, in any letter case and with - for _.
func Lookup(name string) (*Parameter, error) {
	if i := slices.IndexFunc(table, func(p *Parameter) bool { return p.Name == name }); i >= 0 {
		return table[i], nil
	}
	names := Names()
	known, ok := spelling.Match(name, names)
	if !ok {
		return nil, usage.Errorf("unknown parameter %q%s", name, spelling.Hint(name, names))
	}
	return table[slices.Index(names, known)], nil
}

// Parse reads parameters from a JSON object, such as Config.JSON writes.
func Parse(text []byte) (Config, error) {
	var values map[string]any
	if err := json.Unmarshal(text, &values); err != nil {
		return Config{}, usage.Errorf("reading the parameters: %w", err)
	}
	return Resolve(values)
}

// Resolve checks values, and fills in the defaults of the rest.
func Resolve(values map[string]any) (Config, error) { return Default().With(values) }

// With is c with some values replaced. A new waveform_loss brings its default lambda, unless values has one.
func (c Config) With(values map[string]any) (Config, error) {
	loss, hasLambda := c.WaveformLoss, false
	for _, name := range slices.Sorted(maps.Keys(values)) {
		p, err := Lookup(name)
		if err != nil {
			return Config{}, err
		}
		value, err := p.Parse(values[name])
		if err != nil {
			return Config{}, usage.Errorf("%w", err)
		}
		p.Set(&c, value)
		hasLambda = hasLambda || p.Name == "lambda"
	}
	if c.WaveformLoss != loss && !hasLambda {
		c.Lambda = DefaultLambda(c.WaveformLoss)
	}
	if conflict := c.Conflict(); conflict != nil {
		return Config{}, usage.Errorf("%w", conflict)
	}
	return c, nil
}

// DefaultLambda is smaller for soft-DTW, which is a sum where L1 is a mean.
func DefaultLambda(waveformLoss string) float64 {
	if waveformLoss == "softdtw" {
		return 1e-4
	}
	return 1
}

// WithData fills in epoch_steps, if it is not set: one pass over the training images.
func (c Config) WithData(trainingImages int) Config {
	if c.EpochSteps == 0 {
		c.EpochSteps = max(1, (trainingImages+c.Batch-1)/c.Batch)
	}
	return c
}

// Steps is the trial's length: epochs × epoch_steps, rounded up. It is 0 until the data is known.
func (c Config) Steps() int {
	product := c.Epochs * float64(c.EpochSteps)
	return int(math.Ceil(product * (1 - 1e-15))) // 0.07 × 100 is 7, though floats make it a little more
}

// JSON is an object of the parameters that have an effect.
func (c Config) JSON() []byte {
	text := append(make([]byte, 0, 384), '{')
	for _, p := range table {
		if p.Matters(&c) {
			text = append(p.AppendJSON(text, &c), ',')
		}
	}
	text[len(text)-1] = '}'
	return text
}

// AppendJSON appends "name":value. Equal numbers are written alike.
func (p *Parameter) AppendJSON(text []byte, c *Config) []byte {
	text = append(append(append(text, '"'), p.Name...), '"', ':')
	value := p.Get(c)
	if word, ok := value.(string); ok && p.Name != "init" { // one of the table's words, which need no escapes
		return append(append(append(text, '"'), word...), '"')
	}
	switch value := value.(type) {
	case int64:
		return strconv.AppendInt(text, value, 10)
	case float64:
		return strconv.AppendFloat(text, value, 'g', -1, 64)
	case bool:
		return strconv.AppendBool(text, value)
	default:
		encoded, _ := json.Marshal(value) // text, nil or finite numbers: it cannot fail
		return append(text, encoded...)
	}
}

// Override applies --set arguments to one model's parameters.
func Override(base Config, arguments []string) (Config, error) {
	settings, err := sweeps.ParseSettings("", arguments)
	if err != nil {
		return base, err
	}
	var mistake error
	values := map[string]any{}
	for _, s := range settings {
		p, err := Lookup(s.Key)
		if err == nil {
			values[p.Name] = s.Node(&mistake).Value()
			_, err = p.Parse(values[p.Name])
		}
		if err != nil {
			s.Place(&mistake).Refuse("%w", err)
		}
		if mistake != nil {
			return base, mistake
		}
	}
	return base.With(values)
}
