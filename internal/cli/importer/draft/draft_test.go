package draft

import (
	"strings"
	"testing"

	"github.com/solocron/solocron/internal/jobname"
)

func TestNameGivesAValidName(t *testing.T) {
	for text, want := range map[string]string{
		"shop.report":            "shop.report",
		".dump @ shop!":          "dump-shop",
		"बैकअप":                  "बैकअप",
		"\u0301a":                "a",
		"*":                      "job",
		strings.Repeat("a", 200): strings.Repeat("a", 120),
	} {
		if got := Name(text); got != want || jobname.Check(got) != nil {
			t.Errorf("Name(%q) is %q, want %q", text, got, want)
		}
	}
}
