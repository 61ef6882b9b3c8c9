package literal

import (
	"reflect"
	"testing"
)

// The expected texts are what CPython 3.11 prints.
func TestPython(t *testing.T) {
	for _, c := range []struct {
		value any
		want  string
	}{
		{nil, "None"}, {true, "True"}, {int64(-3), "-3"}, {"a b", "a b"},
		{1.0, "1.0"}, {1e-5, "1e-05"}, {1e-4, "0.0001"}, {3e6, "3000000.0"}, {1e16, "1e+16"}, {-2.5e-100, "-2.5e-100"},
		{9999999999999998.0, "9999999999999998.0"}, {0.30000000000000004, "0.30000000000000004"},
		{[]any{int64(64), 0.5, nil, []any{}}, "[64, 0.5, None, []]"},
		{[]any{"relu", "it's", `'"`, "a\\\n\x07é\u200b"}, `['relu', "it's", '\'"', 'a\\\n\x07é\u200b']`},
		{Map{{"b", false}, {"a", Map{}}}, "{'b': False, 'a': {}}"},
	} {
		if got := Python(c.value); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestJSONKeepsOrderAndTypes(t *testing.T) {
	want := Map{{"z", 1.0}, {"a", int64(1)}, {"m", Map{{"list", []any{1e-5, "é\"\n", nil, true, 1e300}}}}}
	var got Map
	if err := got.UnmarshalJSON(AppendJSON(nil, want)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v", got, err)
	}
}

func TestKeyIsByValue(t *testing.T) {
	if a, b := Key(Map{{"x", 3e6}, {"y", "1"}}), Key(Map{{"y", "1"}, {"x", int64(3000000)}}); a != b {
		t.Errorf("%s differs from %s", a, b)
	}
	if Key("1") == Key(int64(1)) || Key(true) == Key(int64(1)) {
		t.Error("values of different kinds share a key")
	}
}
