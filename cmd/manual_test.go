package cmd

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestTheManualHasEveryCommandAndFlag(t *testing.T) {
	page, err := os.ReadFile("../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	sections := map[string]string{}
	for i, section := range strings.Split(string(page), "\n## ") {
		title, text, _ := strings.Cut(section, "\n")
		if sections[title] = text; i < 2 {
			sections["shared"] += text
		}
	}
	var visit func(*cobra.Command)
	visit = func(c *cobra.Command) {
		for _, sub := range c.Commands() {
			visit(sub)
		}
		if c.HasSubCommands() {
			return
		}
		name := strings.TrimPrefix(c.CommandPath(), "solocron ")
		text, ok := sections[name]
		if !ok {
			t.Errorf("%s has no section", name)
		}
		c.Flags().VisitAll(func(flag *pflag.Flag) {
			if !strings.Contains(text+sections["shared"], "--"+flag.Name) {
				t.Errorf("%s --%s is not described", name, flag.Name)
			}
		})
		for _, match := range regexp.MustCompile(`--([a-z][a-z-]*)`).FindAllStringSubmatch(text, -1) {
			if c.Flags().Lookup(match[1]) == nil {
				t.Errorf("%s has no flag %s", name, match[0])
			}
		}
	}
	visit((&app{}).rootCommand())
}
