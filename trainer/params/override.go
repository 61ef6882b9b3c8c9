package params

import "ablate/sweeps"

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
