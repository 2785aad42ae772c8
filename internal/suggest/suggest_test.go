package suggest

import (
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	known := []string{"schedule", "env", "env_file", "lock", "lock_ttl", "jobs", "résumé", "job-b", "job-a"}
	for word, want := range map[string]string{
		"shedule":                "schedule",
		"SCHEDULE":               "schedule",
		"jbos":                   "jobs",
		"lockTTL":                "lock_ttl",
		"ttl":                    "lock_ttl",
		"environment":            "env",
		"envfile":                "env_file",
		"resume":                 "résumé",
		"job-c":                  "job-a",
		"banana":                 "",
		"x":                      "",
		"":                       "",
		strings.Repeat("a", 1e6): "",
	} {
		if got := Nearest(word, known); got != want {
			t.Errorf("Nearest(%.20q) = %q, want %q", word, got, want)
		}
	}
}
