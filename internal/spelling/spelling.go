// Package spelling matches what people type to the words that a program knows.
package spelling

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"ablate/internal/lazy"
)

// fold drops what people vary without meaning anything: letter case and separators.
func fold(word string) string { return separators.Replace(strings.ToLower(word)) }

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

// Match finds the known word that word spells, so that WS_Replicate is ws-replicate.
func Match(word string, known []string) (string, bool) {
	if slices.Contains(known, word) {
		return word, true
	}
	folded := fold(word)
	for _, candidate := range known {
		if fold(candidate) == folded {
			return candidate, true
		}
	}
	return "", false
}

// Slip finds the known word of which word is most likely a mistyping.
func Slip(word string, known []string) (string, bool) {
	folded := fold(word)
	length := utf8.RuneCountInString(folded)
	if length > 200 {
		return "", false
	}
	nearest, least := "", (length+2)/3+1
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(folded, fold(candidate))
		if distance < least && distance < length {
			nearest, least = candidate, distance
		}
	}
	return nearest, nearest != ""
}

// Typo is Slip for a word that may well be meant as it is: it has one wrong letter, two that are swapped,
// or two wrong ones among many.
func Typo(word string, known []string) (string, bool) {
	nearest, ok := Slip(word, known)
	if !ok {
		return "", false
	}
	a, b := fold(word), fold(nearest)
	letters := func(word string) []byte { return slices.Sorted(slices.Values([]byte(word))) }
	distance := levenshtein.ComputeDistance(a, b)
	return nearest, distance <= 1 || distance == 2 && (len(b) >= 9 || slices.Equal(letters(a), letters(b)))
}

// Hint is "; did you mean X?" for the nearest known word, or "" if none is near.
func Hint(word string, known []string) string {
	nearest, ok := Slip(word, known)
	for _, candidate := range known {
		if a, b := fold(word), fold(candidate); !ok && min(len(a), len(b)) >= 3 && (strings.Contains(a, b) || strings.Contains(b, a)) {
			nearest, ok = candidate, true
		}
	}
	if !ok {
		return ""
	}
	return fmt.Sprintf("; did you mean %s?", nearest)
}

// Or lists alternatives: "a, b or c".
func Or(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
}

// Counted is a number with its noun: "1 trial", "2 trials".
func Counted(n int, noun string) string { return fmt.Sprintf("%d %s%s", n, noun, Pick(n, "", "s")) }

// Pick chooses the singular or the plural.
func Pick(n int, one, several string) string {
	if n == 1 {
		return one
	}
	return several
}

var plainWord = lazy.Regexp(`^[\w@%+=:,./-]+$`)

// ShellWord quotes a word for sh, if it needs that.
func ShellWord(word string) string {
	if plainWord().MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
