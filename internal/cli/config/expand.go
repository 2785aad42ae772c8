package config

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/redisconn"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	runVariable  = regexp.MustCompile(`^SOLOCRON_(JOB|RUN_ID|SCHEDULED|DATE|ATTEMPT|FENCE|REPLICA|KEY|PARENT_(JOB|RUN_ID|STATUS)|PARAM_\w+)$`)
)

// hasVariable reports whether n, or a value inside it, has a variable.
func hasVariable(n *yaml.Node) bool {
	return strings.Count(n.Value, "${") > strings.Count(n.Value, "$${") || slices.ContainsFunc(n.Content, hasVariable)
}

func expandNothing(string) bool { return false }

// expands reports whether variables are expanded under the present key.
func (d *decoder) expands() bool { return d.Expand == nil || d.Expand(strings.Join(d.keys, ".")) }

// literal returns a single value exactly as it is written: 010 stays 010.
func (d *decoder) literal(n *yaml.Node) (text string, ok bool) {
	switch {
	case n.Kind != yaml.ScalarNode:
		d.errorf(n, `expected a single value, not %s; text that starts with [ or {, or has ": " in it, needs quotes`, describe(n))
	case isNull(n):
		d.errorf(n, "has no value: give one, or leave it out; empty text is written \"\", and text that starts with # needs quotes")
	default:
		return n.Value, true
	}
	return "", false
}

// scalar returns a single value with its variables expanded. If ok is false,
// text is the value as written, and any error has been reported.
func (d *decoder) scalar(n *yaml.Node) (text string, ok bool) {
	rest, ok := d.literal(n)
	d.warnOfBareVariable(n)
	if !strings.Contains(rest, "${") {
		return rest, ok
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(rest, "${")
		if found && strings.HasSuffix(before, "$") {
			out.WriteString(before + "{")
			rest = after
			continue
		}
		out.WriteString(before)
		if !found {
			break
		}
		reference, after, closed := strings.Cut(after, "}")
		if !closed || strings.Contains(reference, "${") {
			d.errorf(n, "each ${ needs its } before the next; for the text itself, write $${")
			return n.Value, false
		}
		value, err := d.variable(reference)
		if err != nil {
			d.errorf(n, "%v", err)
		}
		if !d.charge(n, len(value)) {
			return n.Value, false
		}
		out.WriteString(value)
		rest, ok = after, ok && err == nil && d.expands()
	}
	if !ok {
		return n.Value, false
	}
	d.config.usedVariables = true
	return out.String(), true
}

// variable returns the value of what stands between "${" and "}".
func (d *decoder) variable(reference string) (string, error) {
	name, fallback, hasFallback := strings.Cut(reference, ":-")
	path, isFile := strings.CutPrefix(reference, "file:")
	switch {
	case isFile && d.expands():
		return d.secretFile(path)
	case isFile:
		return "", nil
	case !variableName.MatchString(name):
		return "", errors.New("a variable is ${NAME}, ${NAME:-default} or ${file:PATH}; for the text ${ itself, write $${")
	}
	if section := d.keys[0]; (d.inSecrets || section == "redis" || section == "http" || section == "access" || section == "notifiers") && !slices.Contains(d.config.Withheld, name) {
		d.config.Withheld = append(d.config.Withheld, name)
	}
	switch value, set := os.LookupEnv(name); {
	case value == "" && hasFallback:
		return fallback, nil
	case !set && runVariable.MatchString(name):
		return "", fmt.Errorf("%s is known only to a run: a command has it as a variable, and a request as a header or a {{NAME}}", name)
	case !set && d.expands():
		return "", fmt.Errorf("the variable %s is not set: set it, or give a default with ${%[1]s:-default}", name)
	default:
		return value, nil
	}
}

// secretFile returns a file's text without the line break that editors and echo add.
func (d *decoder) secretFile(name string) (string, error) {
	path := d.resolve(name)
	if _, known := d.secretFiles[path]; !known {
		d.Reading(path)
		data, err := readRegular(path)
		if err != nil {
			return "", fmt.Errorf("cannot read ${file:%s}: %w", name, err)
		}
		d.secretSize += len(data)
		d.secretFiles[path] = redisconn.SecretText(data)
	}
	return d.secretFiles[path], nil
}
