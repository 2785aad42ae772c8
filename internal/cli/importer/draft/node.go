package draft

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/duration"
)

// node returns the job as YAML. A crontab's job must keep its keys and values, since a replica
// that runs the crontab hashes them.
func (j *Job) node(defaults Shared, notifier string) *yaml.Node {
	m := newMapping()
	m.text("description", j.Description)
	if j.Disabled {
		m.add("enabled", bare("false"))
	}
	if len(j.Schedule) == 1 {
		m.add("schedule", quoted(escape(j.Schedule[0])))
	} else {
		m.add("schedule", list(j.Schedule, func(expr string) *yaml.Node { return quoted(escape(expr)) }))
	}
	if j.Script != "" {
		m.add("command", verbatim(j.Script))
	}
	m.add("command", list(j.Args, verbatim))
	if j.Stdin != "" {
		m.add("stdin", quoted(j.Stdin))
	}
	m.text("user", j.User)
	j.addTo(m, defaults)
	m.text("env_file", j.EnvFile)
	m.text("overlap", j.Overlap)
	m.text("catch_up", j.CatchUp)
	m.span("catch_up_window", j.CatchUpWindow)
	m.span("jitter", j.Jitter)
	m.span("timeout", j.Timeout)
	if j.StopGrace != nil {
		m.text("stop_grace", duration.Format(*j.StopGrace))
	}
	if j.Retries > 0 {
		m.add("retries", bare(strconv.Itoa(j.Retries)))
	}
	if notifier != "" {
		m.add("notify", list([]string{notifier}, literal))
	}
	if j.Container != nil {
		m.add("container", j.Container.node())
	}
	if j.Pod != nil {
		m.add("kubernetes", j.Pod.node())
	}
	return m.Node
}

// addTo adds the settings that differ from defaults to a mapping, and returns it.
func (s Shared) addTo(m mapping, defaults Shared) mapping {
	own := func(key, value, inherited string) {
		if value != inherited {
			m.text(key, value)
		}
	}
	own("timezone", s.Timezone, defaults.Timezone)
	own("shell", s.Shell, defaults.Shell)
	own("dir", s.Dir, defaults.Dir)
	env := newMapping()
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if _, inherited := defaults.Env[name]; !inherited {
			env.add(name, literal(s.Env[name]))
		}
	}
	m.add("env", env.Node)
	return m
}

func (c *Container) node() *yaml.Node {
	m := newMapping()
	m.text("image", c.Image)
	m.text("exec", c.Exec)
	m.add("args", list(c.Args, literal))
	if len(m.Content) == 0 { // Left out, the key would move the command to the replica.
		m.add("image", literal(""))
	}
	return m.Node
}

func (p *Pod) node() *yaml.Node {
	m := newMapping()
	m.text("namespace", p.Namespace)
	m.text("image", p.Image)
	m.add("guardian_image", verbatim("${"+GuardianVariable+":-solocron}"))
	m.add("labels", foreign(p.Labels))
	m.add("annotations", foreign(p.Annotations))
	m.add("pod", foreign(p.Spec))
	return m.Node
}

// foreign copies another program's YAML or JSON, with its values and their types as they are.
func foreign(n *yaml.Node) *yaml.Node {
	const longestKeyword = len("false") // Longer words are text to every reader of YAML.
	switch {
	case n == nil:
		return nil
	case n.Kind != yaml.ScalarNode:
		copied := &yaml.Node{Kind: n.Kind}
		for i, child := range n.Content {
			if n.Kind == yaml.MappingNode && i%2 == 0 {
				copied.Content = append(copied.Content, verbatim(child.Value))
			} else {
				copied.Content = append(copied.Content, foreign(child))
			}
		}
		return copied
	case n.Tag == "!!null":
		return bare("null")
	case n.Tag != "!!str":
		return bare(n.Value)
	case n.Style != 0 && len(n.Value) <= longestKeyword:
		return quoted(escape(n.Value))
	}
	return literal(n.Value)
}

// A mapping keeps its keys in the order in which they are added.
type mapping struct{ *yaml.Node }

func newMapping() mapping { return mapping{&yaml.Node{Kind: yaml.MappingNode}} }

// add leaves out an empty list or mapping.
func (m mapping) add(key string, value *yaml.Node) {
	if value != nil && (value.Kind == yaml.ScalarNode || len(value.Content) > 0) {
		m.Content = append(m.Content, verbatim(key), value)
	}
}

func (m mapping) text(key, value string) {
	if value != "" {
		m.add(key, literal(value))
	}
}

func (m mapping) span(key string, d time.Duration) {
	if d > 0 {
		m.text(key, duration.Format(d))
	}
}

// list is written on one line if that is short.
func list(values []string, element func(string) *yaml.Node) *yaml.Node {
	n := &yaml.Node{Kind: yaml.SequenceNode}
	if line := strings.Join(values, ", "); len(line) <= 100 && !strings.Contains(line, "\n") {
		n.Style = yaml.FlowStyle
	}
	for _, value := range values {
		n.Content = append(n.Content, element(value))
	}
	return n
}

// escape keeps the config's loader from expanding variables in text.
func escape(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// literal is text under a key whose variables the loader expands.
func literal(text string) *yaml.Node { return verbatim(escape(text)) }

// verbatim is text as it is. The encoder adds quotes where the text would have another type.
func verbatim(text string) *yaml.Node {
	odd := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	if strings.ContainsFunc(text, odd) || strings.TrimSpace(text) != strings.TrimSuffix(text, "\n") || text == "\n" || text == "<<" {
		return quoted(text)
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// quoted is text in double quotes, the one style that keeps any white space.
func quoted(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.DoubleQuotedStyle, Value: text}
}

// bare is a number, a boolean or null.
func bare(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }
