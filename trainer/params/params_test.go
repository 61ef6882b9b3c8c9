package params

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"ablate/internal/usage"
)

func parse(t *testing.T, text string) Config {
	t.Helper()
	c, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEveryFieldIsAParameter(t *testing.T) {
	var fields []string
	for field := range reflect.TypeFor[Config]().Fields() {
		fields = append(fields, field.Tag.Get("json"))
	}
	if !slices.Equal(fields, Names()) {
		t.Errorf("Config has %v, the table %v", fields, Names())
	}
}

func TestJSONKeepsEveryValueWithAnEffect(t *testing.T) {
	for _, text := range []string{
		`{}`,
		`{"carrier":"both","theta":0.25,"luma":true,"container":"large","embedding":"w-replicate","image_size":64,"width":128}`,
		`{"waveform_loss":"softdtw","dtw_frame":4,"dtw_band":3,"lambda":2,"beta":0.1,"lr":1e-5,"batch":2,"init":"/a \"b\".st"}`,
		`{"channel":"waveform","noise_snr":0,"band_low":100,"band_high":8000,"seed":0,"epochs":0.5,"epoch_steps":3e6}`,
		`{"curriculum":"steps","wet_limit":0.5,"ramp_start":1,"ramp_end":2,"ramp_steps":4,"validate_every":7,"validation_size":9}`,
		`{"curriculum":"piecewise","wet_points":[[0,0],[1.5,1]]}`,
		`{"curriculum":"adaptive","patience":2,"ramp_steps":3,"precision":"half"}`,
	} {
		want := Default()
		if err := json.Unmarshal([]byte(strings.Replace(text, "3e6", "3000000", 1)), &want); err != nil {
			t.Fatal(err)
		}
		if got := parse(t, string(parse(t, text).JSON())); !reflect.DeepEqual(got, want) {
			t.Errorf("%s came back as %+v", text, got)
		}
	}
}

func TestJSONLeavesOutValuesWithoutEffect(t *testing.T) {
	for _, pair := range [][2]string{
		{`{}`, `{"dtw_band":3,"dtw_frame":9,"theta":0.1,"wet_limit":0.2,"ramp_start":9,"patience":3,"wet_points":[[1,1]]}`},
		{`{"waveform_loss":"softdtw","dtw_frame":0}`, `{"waveform_loss":"Soft-DTW","dtw_frame":0,"dtw_band":2,"lambda":1e-4}`},
		{`{}`, `{"precision":"float32"}`},
		{`{"curriculum":"linear"}`, `{"curriculum":"linear","ramp_steps":2}`},
		{`{"curriculum":"constant"}`, `{"curriculum":"constant","ramp_end":20}`},
	} {
		if a, b := parse(t, pair[0]).JSON(), parse(t, pair[1]).JSON(); string(a) != string(b) {
			t.Errorf("%s\n%s", a, b)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		`{"betta":1}`:                  `did you mean beta?`,
		`{"beta":1.5}`:                 `beta must be a number from 0 to 1, not 1.5`,
		`{"lr":0}`:                     `above 0`,
		`{"lr":"NaN"}`:                 `above 0`,
		`{"width":40}`:                 `multiple of 16`,
		`{"batch":1.5}`:                `whole number`,
		`{"image_size":100}`:           `64, 128 or 256`,
		`{"embedding":"strech"}`:       `did you mean stretch?`,
		`{"luma":"maybe"}`:             `true or false`,
		`{"wet_points":[[2,0],[1,1]]}`: `rising epochs`,
		`{"luma":true,"embedding":"multichannel"}`:    `luma does not go`,
		`{"transform":"stdct","carrier":"both"}`:      `only the magnitude`,
		`{"transform":"stdct","container":"large"}`:   `only the small`,
		`{"noise_snr":20}`:                            `needs channel: waveform`,
		`{"band_high":8000}`:                          `needs channel: waveform`,
		`{"channel":"waveform","band_low":22050}`:     `below band_high`,
		`{"curriculum":"cosine","ramp_start":8}`:      `before ramp_end`,
		`{"curriculum":"piecewise"}`:                  `needs wet_points`,
		`{"waveform_loss":"softdtw","dtw_band":1000}`: `100 million cells`,
	} {
		if _, err := Parse([]byte(text)); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestSteps(t *testing.T) {
	for text, want := range map[string]int{
		`{}`: 8 * 90, `{"batch":4,"epochs":1}`: 23, `{"epochs":0.07,"epoch_steps":100}`: 7,
		`{"epochs":0.25,"epoch_steps":10}`: 3, `{"epochs":1e-9}`: 1,
	} {
		if got := parse(t, text).WithData(90).Steps(); got != want {
			t.Errorf("%s: %d steps, want %d", text, got, want)
		}
	}
}

func TestStaysDry(t *testing.T) {
	for text, want := range map[string]bool{
		`{"curriculum":"none","epochs":1}`:                                       false,
		`{"curriculum":"constant","epochs":0.1}`:                                 false,
		`{"curriculum":"steps","epochs":3}`:                                      true,
		`{"curriculum":"steps","epochs":3.1}`:                                    false,
		`{"curriculum":"linear","epochs":3.1}`:                                   true,
		`{"curriculum":"linear","epochs":3.2}`:                                   false,
		`{"curriculum":"adaptive","epochs":0.5}`:                                 true,
		`{"curriculum":"piecewise","epochs":2,"wet_points":[[0,0],[2,0],[3,1]]}`: true,
		`{"curriculum":"piecewise","epochs":2,"wet_points":[[1,0],[3,1]]}`:       false,
		`{"curriculum":"piecewise","wet_points":[[1,0]]}`:                        true,
	} {
		if got := parse(t, text).WithData(10).StaysDry() != nil; got != want {
			t.Errorf("%s: stays dry is %v", text, got)
		}
	}
}
