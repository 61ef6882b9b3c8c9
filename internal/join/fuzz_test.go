package join

import (
	"strings"
	"testing"

	"ablate/internal/usage"
)

// A code is refused as bad input, or is read again from its own text.
func FuzzCode(f *testing.F) {
	text := Code{Role: Worker, Addresses: []string{"host:7233", "[::1]:7233"}}.Text()
	f.Add(text)
	f.Add(text[:40] + "\n " + text[40:])
	f.Add(text[:len(text)-9])
	f.Fuzz(func(t *testing.T, text string) {
		if strings.HasPrefix(text, "@") { // it names a file
			return
		}
		code, err := Parse(text)
		if err != nil {
			if !usage.Is(err) {
				t.Errorf("not refused as bad input: %v", err)
			}
		} else if again, err := Parse(code.Text()); err != nil || again.Text() != code.Text() {
			t.Errorf("it is not read again: %v", err)
		}
	})
}
