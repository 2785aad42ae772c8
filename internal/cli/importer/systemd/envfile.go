package systemd

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/solocron/solocron/internal/envfile"
)

const quotedPattern = `'[^']*'|"(?:[^"\\]|\\.)*"`

var (
	// entry matches a comment, an assignment, or a line with no "=". The groups of
	// an assignment are its name, the quoted parts that begin its value, and the rest of that.
	entry = regexp.MustCompile(`(?s)\s*(?:[#;][^\r\n]*|` +
		`([^=\r\n]*)=((?:[ \t]*(?:` + quotedPattern + `))*)((?:[^\\\r\n]|\\.)*)|[^\r\n]+)`)
	quotedPart = regexp.MustCompile(`(?s)` + quotedPattern)
	// bareEscape and quotedEscape have in their group what an escape stands for, which is nothing for a line's end.
	bareEscape   = regexp.MustCompile(`\\(?:[\r\n]|(.))`)
	quotedEscape = regexp.MustCompile("\\\\(?:\n|([\"\\\\`$]))")
)

// parseEnvironmentFile returns the variables that systemd finds in a text, by the rules of systemd.exec(5).
func parseEnvironmentFile(text string) map[string]string {
	variables := map[string]string{}
	for _, parts := range entry.FindAllStringSubmatch(text, -1) {
		var value strings.Builder
		for _, part := range quotedPart.FindAllString(parts[2], -1) {
			inner := part[1 : len(part)-1]
			if part[0] == '"' {
				inner = quotedEscape.ReplaceAllString(inner, "$1")
			}
			value.WriteString(inner)
		}
		value.WriteString(bareEscape.ReplaceAllString(strings.Trim(parts[3], " \t"), "$1"))
		if name := strings.TrimRight(parts[1], " \t"); variableName.MatchString(name) {
			variables[name] = value.String()
		}
	}
	return variables
}

// compareWithDotenv fails unless a run would get just these variables from a file's bytes. An error shows no value.
func compareWithDotenv(data []byte, want map[string]string) error {
	got, err := envfile.Decode(data)
	if err != nil {
		return err
	}
	differing := slices.DeleteFunc(slices.Sorted(maps.Keys(want)), func(name string) bool {
		value, set := got[name]
		return set && value == want[name]
	})
	switch {
	case len(differing) > 0:
		return fmt.Errorf("these would get another value: %.200s", strings.Join(differing, ", "))
	case len(got) > len(want): // The names are not shown, since to systemd they may be part of a value.
		return errors.New("a line that systemd ignores, such as one that begins with export, would set a variable")
	}
	return nil
}
