package config

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/param"
	"github.com/solocron/solocron/internal/placeholder"
	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

// instanceKeys make many jobs of one definition. Each job has its own.
var instanceKeys = []field[jobSpec]{
	key("params", "The text that a trigger, a stored schedule or a chain may give a run, by name.", paramsKind, func(j *jobSpec) *map[string]scheduler.Param { return &j.Params }),
	key("each", "An instance for each replica, for each stored schedule, or for each key of a list.", eachKind, func(j *jobSpec) *scheduler.Each { return &j.Each }),
}

var paramKind = object(
	key("description", "Shown to whoever triggers the job.", publicText, func(p *scheduler.Param) *string { return &p.Description }),
	key("required", "Whether a run must give a value. Default: false.", boolean(true), func(p *scheduler.Param) *bool { return &p.Required }),
	key("default", "The value of a run that gives none.", recordedText, func(p *scheduler.Param) *string { return &p.Default }),
	key("pattern", "A regular expression that must match the whole value.", verbatim, func(p *scheduler.Param) *string { return &p.Pattern }),
	key("choices", "The values that are allowed.", listOf(recordedText), func(p *scheduler.Param) *[]string { return &p.Choices }),
)

// recordedText goes into Redis and the API's answers, where a variable's value must not.
var recordedText = kind[string]{textSchema, func(d *decoder, n *yaml.Node, into *string) {
	if publicText.read(d, n, into); hasVariable(n) {
		d.errorf(n, "a param is recorded with each run, so it cannot come from a variable, which may be a secret: use env; for the text ${ itself, write $${")
	}
}, asIs[string]}

var paramsKind = kind[map[string]scheduler.Param]{
	mapSchema(paramKind.schema),
	func(d *decoder, n *yaml.Node, into *map[string]scheduler.Param) {
		d.needMapping(n)
		*into = map[string]scheduler.Param{}
		for name, value := range entries(n) {
			var p scheduler.Param
			d.under(name.Value, func() { paramKind.read(d, value, &p) })
			(*into)[name.Value] = p
		}
	},
	func(params map[string]scheduler.Param) jsonValue {
		shown := jsonObject{}
		for name, p := range params {
			shown[name] = paramKind.show(p)
		}
		return shown
	},
}

var eachWord = parsed(orVariable(schema{Enum: []string{"replica", "stored"}}), "replica or stored", func(word string) (scheduler.Each, error) {
	if err := checkOneOf(word, []string{"replica", "stored"}); err != nil {
		return scheduler.Each{}, fmt.Errorf("%w (keys need a list, as in [eu, us])", err)
	}
	return scheduler.Each{Replica: word == "replica", Stored: word == "stored"}, nil
})

var eachKind = kind[scheduler.Each]{
	schema{AnyOf: []schema{eachWord.schema, {Type: []string{"array"}, Items: &textSchema}}},
	func(d *decoder, n *yaml.Node, into *scheduler.Each) {
		if n.Kind == yaml.SequenceNode {
			listOf(text).read(d, n, &into.Keys)
		} else {
			eachWord.read(d, n, into)
		}
	},
	func(each scheduler.Each) jsonValue {
		switch {
		case each.Keys != nil:
			return each.Keys
		case each.Replica || each.Stored:
			return each.String()
		}
		return nil
	},
}

// paramNode returns the name of a job's param, by its place in the order of their names.
func paramNode(params *yaml.Node, index int) *yaml.Node {
	var names []*yaml.Node
	for name := range entries(params) {
		names = append(names, name)
	}
	slices.SortFunc(names, func(a, b *yaml.Node) int { return strings.Compare(a.Value, b.Value) })
	return names[index]
}

// reportPlaceholder reports a fault in a request's placeholders, if err is one.
func (o origin) reportPlaceholder(err error) {
	fault, ok := errors.AsType[*placeholder.Error](err)
	d, n := o.find("http")
	if !ok || n == nil {
		return
	}
	var find func(n *yaml.Node) *yaml.Node
	find = func(n *yaml.Node) *yaml.Node {
		if slices.Contains(placeholder.Names(n.Value), fault.Name) {
			return n
		}
		for _, child := range n.Content {
			if found := find(child); found != nil {
				return found
			}
		}
		return nil
	}
	if written := find(n); written != nil {
		d.errorf(written, "%v", fault)
	} else {
		d.errorf(n, "a variable in here gives a {{NAME}} that stands for nothing (its value may be a secret, so it is not shown)")
	}
}

// describeEach returns the words that follow a job's schedule, or "".
func describeEach(each scheduler.Each) string {
	const mostListed = 8
	switch {
	case each.Replica:
		return "on each replica"
	case len(each.Keys) > mostListed:
		return fmt.Sprintf("for each of %d keys", len(each.Keys))
	case len(each.Keys) > 0:
		return "for each of " + strings.Join(each.Keys, ", ")
	}
	return ""
}

var paramVariable = regexp.MustCompile(`\bSOLOCRON_PARAM_\w+`)

// warnOfParams finds params that would not reach a job's task as its writer expects.
func (o origin) warnOfParams(job scheduler.Job, warn func(setting, message string)) {
	names := slices.Sorted(maps.Keys(job.Params))
	isFilledElsewhere := func(name string) bool {
		return slices.Contains(names, name) || name == "key" && job.Each.String() != ""
	}
	command, _ := job.Task.(jobs.Command)
	words := command.Script + " " + strings.Join(command.Args, " ")
	if slices.ContainsFunc(placeholder.Names(words), isFilledElsewhere) {
		warn("command", `nothing is pasted into a command, so {{…}} is plain text here: write "$SOLOCRON_PARAM_NAME" or "$SOLOCRON_KEY"`)
	}
	for _, variable := range paramVariable.FindAllString(words, -1) {
		if !slices.ContainsFunc(names, func(name string) bool { return param.Variable(name) == variable }) {
			warn("command", variable+" is never set, since the job has no such param; a param's variable is in capitals")
		}
	}
	request, _ := job.Task.(jobs.HTTP)
	if slices.ContainsFunc(placeholder.Names(request.Body+strings.Join(slices.Collect(maps.Values(request.Headers)), " ")), isFilledElsewhere) {
		warn("http", "{{…}} is plain text in body and headers: it is filled only in json and url")
	}
	if job.Each.Stored && o.decoder.config.Redis.URL == redisconn.EmbeddedURL {
		warn("each", "the embedded store forgets every stored schedule on exit: use embedded:PATH, or a Redis with appendonly yes")
	}
}
