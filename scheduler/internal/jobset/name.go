package jobset

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxNameLength = 128

// CheckName says what is wrong with the name of a job or the key of an instance.
func CheckName(name string) error {
	if n := utf8.RuneCountInString(name); n == 0 || n > maxNameLength {
		return fmt.Errorf("must be 1 to %d characters long, not %d", maxNameLength, n)
	}
	for i, r := range name {
		switch {
		case unicode.IsLetter(r), unicode.IsDigit(r):
		case i == 0:
			return fmt.Errorf("must start with a letter or a digit, not %q", r)
		case !unicode.IsMark(r) && !strings.ContainsRune("._-:", r):
			return fmt.Errorf("may hold letters, digits and . _ - : but not %q", r)
		}
	}
	return nil
}
