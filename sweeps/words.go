package sweeps

import "fmt"

func counted(n int, noun string) string { return fmt.Sprintf("%d %s%s", n, noun, pick(n, "", "s")) }

func pick(n int, one, several string) string {
	if n == 1 {
		return one
	}
	return several
}
