package cronjob

import (
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/cli/importer/draft"
	"github.com/solocron/solocron/internal/cli/importer/tree"
)

// readPod takes out of a PodSpec what the job has keys for. The rest is carried as it is.
func (r *reader) readPod(spec *yaml.Node) {
	r.Pod.Spec = spec
	r.StopGrace = new(r.seconds(spec, "terminationGracePeriodSeconds", 30))
	if policy := r.take(spec, "restartPolicy", yaml.ScalarNode); tree.Text(policy) == "OnFailure" {
		r.Notef(r.at(policy), "restartPolicy is OnFailure, but each retry gets a new pod")
	}
	containers := tree.Elements(tree.Get(spec, "containers"))
	if len(containers) > 1 || len(tree.Elements(tree.Get(spec, "initContainers"))) > 0 {
		r.Disablef(r.at(spec), "the pod has other containers, and only the first of containers is guarded and decides how a run ends")
	}
	var first *yaml.Node
	if len(containers) > 0 {
		first = containers[0]
	}
	r.Pod.Image = r.text(first, "image")
	command := tree.Elements(r.take(first, "command", yaml.SequenceNode))
	if len(command) == 0 {
		r.Args = []string{draft.UnknownProgram}
		r.Disablef(r.at(first), "the container has no command, and the guardian takes the place of its image's entrypoint: write that in command")
	}
	env := environmentOf(first)
	for _, word := range slices.Concat(command, tree.Elements(r.take(first, "args", yaml.SequenceNode))) {
		if word.Kind != yaml.ScalarNode {
			r.errs = append(r.errs, r.at(word).Errorf("each word of command and args must be text"))
		}
		expanded, unknown := env.expand(word.Value)
		if r.Args = append(r.Args, expanded); unknown != "" {
			r.Disablef(r.at(word), `Kubernetes fills in $(%s) as the pod starts, which a command here does not get: use a shell, and "$%[1]s"`, unknown)
		}
		if expanded != word.Value {
			r.Notef(r.at(word), "$(NAME) and $$ are filled in as Kubernetes does, so the command no longer follows the pod's env")
		}
	}
}

// An environment is what is known of a container's variables before it starts.
type environment struct {
	// values has nil for a variable that is set only then.
	values map[string]*string
	// open says that envFrom adds variables of any name.
	open bool
}

func environmentOf(container *yaml.Node) environment {
	env := environment{map[string]*string{}, tree.Get(container, "envFrom") != nil}
	for _, variable := range tree.Elements(tree.Get(container, "env")) {
		name := tree.Text(tree.Get(variable, "name"))
		value, unknown := env.expand(tree.Text(tree.Get(variable, "value")))
		if env.values[name] = &value; unknown != "" || tree.Get(variable, "valueFrom") != nil {
			env.values[name] = nil
		}
	}
	return env
}

var (
	reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)
	// variableName matches the keys that a Secret or a ConfigMap can have.
	variableName = regexp.MustCompile(`^[\w.-]+$`)
	// shellCommand matches the likes of $(date), which are meant for a shell and hardly name a variable.
	shellCommand    = regexp.MustCompile(`^(date|pwd|whoami|mktemp|nproc|uuidgen)$`)
	serviceVariable = regexp.MustCompile(`^[A-Z0-9_]+_(SERVICE_HOST|PORT)(_|$)`)
)

// expand fills in $(NAME) and $$. If that is not all that Kubernetes would do, it names a variable that is left.
func (e environment) expand(text string) (expanded, unknown string) {
	// Variables that each repeat the one before would otherwise grow without bound.
	const longest = 128 << 10
	added := 0
	expanded = reference.ReplaceAllStringFunc(text, func(match string) string {
		name := strings.TrimSuffix(match[2:], ")")
		switch value, listed := e.values[name]; {
		case match == "$$":
			return "$"
		case value != nil && added+len(*value) <= longest:
			added += len(*value)
			return *value
		case listed, e.open && variableName.MatchString(name) && !shellCommand.MatchString(name), serviceVariable.MatchString(name):
			unknown = name
		}
		return match
	})
	return expanded, unknown
}
