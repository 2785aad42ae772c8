// Package param checks the params of a run against those that its job declares.
package param

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/solocron/solocron/internal/suggest"
)

// MaxSize bounds the bytes of a run's params, names and values together.
const MaxSize = 16 << 10

// A Rule declares one param. It has the fields of scheduler.Param.
type Rule struct {
	Description string   `json:"description,omitzero"`
	Required    bool     `json:"required,omitzero"`
	Default     string   `json:"default,omitzero"`
	Pattern     string   `json:"pattern,omitzero"`
	Choices     []string `json:"choices,omitzero"`
}

// A Set is the params of one job. The nil set declares none.
type Set map[string]compiled

type compiled struct {
	Rule
	pattern *regexp.Regexp
}

// A name must suit a variable of the shell, and a placeholder.
var namePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,63}$`)

// Builtins returns the placeholders that every run has, which no param may be named as.
func Builtins() []string { return []string{"key", "date", "scheduled", "run_id"} }

// A Fault is a rule that could never work.
type Fault struct {
	Name string
	Err  error
}

func (f *Fault) Error() string { return fmt.Sprintf("param %.80q: %v", f.Name, f.Err) }

// Compile returns the set of some rules, and their faults in the order of their names.
func Compile(rules map[string]Rule) (set Set, faults []*Fault) {
	if len(rules) == 0 {
		return nil, nil
	}
	set = make(Set, len(rules))
	variables := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		c, err := compile(name, rules[name])
		if other, taken := variables[Variable(name)]; taken {
			err = fmt.Errorf("it would share the variable %s with %q", Variable(name), other)
		}
		if err != nil {
			faults = append(faults, &Fault{name, err})
		}
		set[name], variables[Variable(name)] = c, name
	}
	return set, faults
}

func compile(name string, rule Rule) (c compiled, err error) {
	c.Rule = rule
	switch {
	case !namePattern.MatchString(name):
		return c, errors.New("a name is a letter, and then up to 63 letters, digits and _")
	case slices.Contains(Builtins(), name):
		return c, fmt.Errorf("{{%s}} already stands for something else, so choose another name", name)
	case rule.Required && rule.Default != "":
		return c, errors.New("it is required, so its default would never be used")
	}
	if rule.Pattern != "" {
		// The pattern is first compiled alone, since "a)|(b" would escape from the group.
		if _, err := regexp.Compile(rule.Pattern); err != nil {
			return c, fmt.Errorf("pattern: %w", err)
		}
		if c.pattern, err = regexp.Compile(`\A(?:` + rule.Pattern + `)\z`); err != nil {
			return c, errors.New(`pattern: a \Q needs its \E`)
		}
	}
	for _, choice := range rule.Choices {
		if err := c.check(choice); err != nil {
			return c, fmt.Errorf("a choice %w", err)
		}
	}
	if rule.Default != "" {
		if err := c.check(rule.Default); err != nil {
			return c, fmt.Errorf("the default %w", err)
		}
	}
	return c, nil
}

func (c compiled) check(value string) error {
	switch {
	case len(value) > MaxSize:
		return errors.New("is over 16 KiB")
	case !utf8.ValidString(value) || strings.Contains(value, "\x00"):
		return errors.New("must be UTF-8 text with no NUL")
	case len(c.Choices) > 0 && !slices.Contains(c.Choices, value):
		return fmt.Errorf("must be one of %s, not %.60q", strings.Join(c.Choices, ", "), value)
	case c.pattern != nil && !c.pattern.MatchString(value):
		return fmt.Errorf("must match %s, which %.60q does not", c.Pattern, value)
	}
	return nil
}

// Variable returns the name under which a command gets a param.
func Variable(name string) string { return "SOLOCRON_PARAM_" + strings.ToUpper(name) }

// Rules returns the set as it was declared.
func (s Set) Rules() map[string]Rule {
	if s == nil {
		return nil
	}
	rules := make(map[string]Rule, len(s))
	for name, c := range s {
		rules[name] = c.Rule
	}
	return rules
}

// Fill returns those of the values that the set declares, and the defaults of the
// rest. It returns nil if that leaves none.
func (s Set) Fill(values map[string]string) (filled map[string]string) {
	for name, c := range s {
		value, given := values[name]
		if !given {
			value, given = c.Default, c.Default != ""
		}
		if given {
			if filled == nil {
				filled = make(map[string]string, len(s))
			}
			filled[name] = value
		}
	}
	return filled
}

// Complete returns a value for each param of the set: the one given if it is well
// formed, or else the default, which may be empty.
func (s Set) Complete(values map[string]string) map[string]string {
	complete := make(map[string]string, len(s))
	for name, c := range s {
		if value, given := values[name]; given && c.check(value) == nil {
			complete[name] = value
		} else {
			complete[name] = c.Default
		}
	}
	return complete
}

// Check returns an error that names the first param which is unknown, missing or ill-formed.
func (s Set) Check(values map[string]string) error {
	if len(s) == 0 && len(values) == 0 {
		return nil
	}
	names := slices.Sorted(maps.Keys(s))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if _, known := s[name]; !known {
			return unknown(name, names)
		}
	}
	size := 0
	for _, name := range names {
		c := s[name]
		value, given := values[name]
		if c.Required && value == "" { // An empty value is most often a shell's unset variable.
			return fmt.Errorf("param %q is required", name)
		}
		if !given {
			value = c.Default
		} else if err := c.check(value); err != nil {
			return fmt.Errorf("param %q %w", name, err)
		}
		if value != "" {
			size += len(name) + len(value)
		}
		if size > MaxSize {
			return fmt.Errorf("param %q takes the params over 16 KiB in all", name)
		}
	}
	return nil
}

func unknown(name string, known []string) error {
	hint := "the job has " + strings.Join(known, ", ")
	if len(known) == 0 {
		hint = "the job has none"
	} else if nearest := suggest.Nearest(name, known); nearest != "" {
		hint = fmt.Sprintf("did you mean %q?", nearest)
	}
	return fmt.Errorf("unknown param %.80q; %s", name, hint)
}
