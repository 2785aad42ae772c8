package config

import (
	"encoding/json"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/transport"
	"github.com/solocron/solocron/jobs"
)

// placeKeys say where a command runs, if not beside the replica.
var placeKeys = []field[jobSpec]{
	key("container", "Runs the command in a container.", place(oneContainer(containerKind)), func(j *jobSpec) **jobs.Container { return &j.command.Container }),
	key("ssh", "Runs the command on another host.", place(sshKind), func(j *jobSpec) **jobs.SSH { return &j.command.SSH }),
	key("kubernetes", "Runs the command in a new pod.", place(kubernetesKind), func(j *jobSpec) **jobs.Kubernetes { return &j.command.Kubernetes }),
}

var containerKind = object(
	key("image", "Each run gets a new container of this image.", text, func(c *jobs.Container) *string { return &c.Image }),
	key("exec", "The name of a running container, in place of an image.", text, func(c *jobs.Container) *string { return &c.Exec }),
	key("engine", "A program, or a list. Default: docker if on PATH, else podman.", listOf(text), func(c *jobs.Container) *[]string { return &c.Engine }),
	key("args", "More flags for the engine's run or exec.", listOf(text), func(c *jobs.Container) *[]string { return &c.Args }),
	key("solocron", "The guardian's binary: on the engine's host, or for exec in the container. Default: the replica's own.", text, func(c *jobs.Container) *string { return &c.Solocron }),
	key("start_timeout", "How long the pull and the start may take. Default: 30m.", startTimeoutKind, func(c *jobs.Container) *time.Duration { return &c.StartTimeout }),
)

var sshKind = orText(object(
	key("host", "The destination as ssh takes it, such as ops@db1.", text, func(s *jobs.SSH) *string { return &s.Host }),
	key("args", "More flags for ssh.", listOf(text), func(s *jobs.SSH) *[]string { return &s.Args }),
	key("solocron", "The guardian's binary on the host. Default: solocron, on the login's PATH.", text, func(s *jobs.SSH) *string { return &s.Solocron }),
), func(s *jobs.SSH) *string { return &s.Host })

var kubernetesKind = object(
	key("image", "The image of the job's container.", text, func(k *jobs.Kubernetes) *string { return &k.Image }),
	key("guardian_image", "An image with a static solocron on its PATH.", text, func(k *jobs.Kubernetes) *string { return &k.GuardianImage }),
	key("namespace", "Default: that of kubectl's context.", text, func(k *jobs.Kubernetes) *string { return &k.Namespace }),
	key("pod", "A PodSpec, whose first container is the job's.", podKind, func(k *jobs.Kubernetes) *json.RawMessage { return &k.Pod }),
	key("labels", "More labels for the pod.", textMap, func(k *jobs.Kubernetes) *map[string]string { return &k.Labels }),
	key("annotations", "Annotations for the pod.", textMap, func(k *jobs.Kubernetes) *map[string]string { return &k.Annotations }),
	key("kubectl", "A program, or a list such as [kubectl, --context, prod]. Default: kubectl.", listOf(text), func(k *jobs.Kubernetes) *[]string { return &k.Kubectl }),
	key("start_timeout", "How long the wait for a node and the images may take. Default: 30m.", startTimeoutKind, func(k *jobs.Kubernetes) *time.Duration { return &k.StartTimeout }),
)

var startTimeoutKind = positiveSpan.shownAs(func(d time.Duration) jsonValue { return positiveSpan.show(transport.StartTimeout(d)) })

// podKind is a mapping of any shape, for Kubernetes to judge.
var podKind = kind[json.RawMessage]{schema{Type: []string{"object", "null"}}, func(d *decoder, n *yaml.Node, into *json.RawMessage) {
	*into = nil
	if d.needMapping(n); n.Kind == yaml.MappingNode {
		*into, _ = json.Marshal(d.plainData(n)) // Plain data always encodes.
	}
}, asIs[json.RawMessage]}

// plainData returns a node as JSON has it. A value with a variable in it is text.
func (d *decoder) plainData(n *yaml.Node) jsonValue {
	var truth bool
	var whole int64
	switch {
	case n.Kind == yaml.MappingNode:
		object := jsonObject{}
		for name, value := range entries(n) {
			d.under(name.Value, func() { object[name.Value] = d.plainData(value) })
		}
		return object
	case n.Kind == yaml.SequenceNode:
		list := make([]jsonValue, len(n.Content))
		for i, element := range n.Content {
			list[i] = d.plainData(element)
		}
		return list
	case isNull(n):
		return nil
	case n.Style == 0 && n.Decode(&truth) == nil: // Like kubectl, this takes yes and no too.
		return truth
	case n.Tag == "!!int" && n.Decode(&whole) == nil:
		return whole
	}
	// A PodSpec has fractions only in quantities, which take text as well.
	value, _ := d.scalar(n)
	return value
}

// place is optional, and the word off undoes an inherited one. An empty value is
// an error, since a slip of indentation must not move a command to the replica.
func place[V any](k kind[V]) kind[*V] {
	given := optional(k)
	return kind[*V]{schema{AnyOf: []schema{k.schema, {Enum: []string{"off"}}}}, func(d *decoder, n *yaml.Node, into **V) {
		switch {
		case isNull(n):
			d.errorf(n, "has no value: give its settings, or off")
		case n.Value == "off":
			*into = nil
		default:
			given.read(d, n, into)
		}
	}, given.show}
}

// oneContainer lets a job's own image or exec take the place of the other, if that is inherited.
func oneContainer(k kind[jobs.Container]) kind[jobs.Container] {
	return kind[jobs.Container]{k.schema, func(d *decoder, n *yaml.Node, into *jobs.Container) {
		if len(present(n, "image", "exec")) > 0 {
			into.Image, into.Exec = "", ""
		}
		k.read(d, n, into)
	}, k.show}
}

// choosePlace lets the place that a job or some defaults name outrank an inherited one of another kind.
func choosePlace(n *yaml.Node, c *jobs.Command) {
	if len(present(n, "container", "ssh", "kubernetes")) == 0 {
		return
	}
	if lookup(n, "container") == nil {
		c.Container = nil
	}
	if lookup(n, "ssh") == nil {
		c.SSH = nil
	}
	if lookup(n, "kubernetes") == nil {
		c.Kubernetes = nil
	}
}
