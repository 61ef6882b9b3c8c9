package spelling

import "fmt"

// Counted is a number with its noun: "1 trial", "2 trials".
func Counted(n int, noun string) string { return fmt.Sprintf("%d %s%s", n, noun, Pick(n, "", "s")) }

// Pick chooses the singular or the plural.
func Pick(n int, one, several string) string {
	if n == 1 {
		return one
	}
	return several
}
