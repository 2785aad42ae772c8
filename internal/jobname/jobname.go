// Package jobname has the rule for the name of a job, and the form of an instance's.
package jobname

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/solocron/solocron/internal/suggest"
)

const maxLength = 128

// Check says what is wrong with the name of a job or the key of an instance.
func Check(name string) error {
	if n := utf8.RuneCountInString(name); n == 0 || n > maxLength {
		return fmt.Errorf("must be 1 to %d characters long, not %d", maxLength, n)
	}
	for i, r := range name {
		switch {
		case i == 0 && !unicode.IsLetter(r) && !unicode.IsDigit(r):
			return fmt.Errorf("must start with a letter or a digit, not %q", r)
		case !Allows(r):
			return fmt.Errorf("may hold letters, digits and . _ - : but not %q", r)
		}
	}
	return nil
}

// Allows reports whether a name may have r after its first character.
func Allows(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || strings.ContainsRune("._-:", r)
}

// Instance returns job@key, or the job's name if key is empty.
func Instance(job, key string) string {
	if key == "" {
		return job
	}
	return job + "@" + key
}

// Split undoes Instance.
func Split(name string) (job, key string) {
	job, key, _ = strings.Cut(name, "@")
	return job, key
}

// Unknown says that there is no such job, and suggests the nearest of the known names.
func Unknown(name string, known []string) string {
	if nearest := suggest.Nearest(name, known); nearest != "" {
		return fmt.Sprintf("there is no job %q; did you mean %q?", name, nearest)
	}
	return fmt.Sprintf("there is no job %q", name)
}
