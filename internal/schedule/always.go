package schedule

import "strings"

const always = "@always"

// AlwaysInWords describes a schedule for which IsAlways holds.
const AlwaysInWords = "always, as a service"

// IsAlways reports whether a job's expressions say to keep it running. They then do not parse.
func IsAlways(expressions []string) bool {
	return len(expressions) == 1 && strings.EqualFold(strings.TrimSpace(expressions[0]), always)
}
