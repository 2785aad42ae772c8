package config

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// decoder reads the nodes of one file.
type decoder struct {
	*loader
	file string
	// keys lead from the top of the file to the node being read.
	keys []string

	// unexpanded is the entry of Config.unexpanded for the job being read.
	unexpanded map[string]string
	// jobDepth is how many of the keys lead to that job.
	jobDepth int
	// inSecrets says that the node being read is under a job's secrets.
	inSecrets bool
}

// at returns a decoder that stands at some keys of the same file.
func (d *decoder) at(keys ...string) *decoder {
	return &decoder{loader: d.loader, file: d.file, keys: keys}
}

// under runs read one key further down.
func (d *decoder) under(key string, read func()) {
	d.keys = append(d.keys, key)
	read()
	d.keys = d.keys[:len(d.keys)-1]
}

// flatten replaces each alias by its target and each merge key by its entries,
// and checks keys and tags. It returns nil if the result is too heavy to walk.
func (d *decoder) flatten(root *yaml.Node, marks map[position]bool) *yaml.Node {
	// anchors holds the weight of each anchor that has been walked to its end.
	anchors := map[*yaml.Node]int{}
	var walk func(n *yaml.Node) bool
	walk = func(n *yaml.Node) bool {
		before := d.weight
		if n.Style&yaml.TaggedStyle != 0 && n.Tag != "!!str" || n.Kind == yaml.ScalarNode && marks[position{n.Line, n.Column}] {
			d.errorf(n, `YAML takes a leading "!" for a tag: put the value in quotes`)
		}
		for i, child := range n.Content {
			if child.Kind != yaml.AliasNode {
				if !walk(child) {
					return false
				}
				continue
			}
			weight, complete := anchors[child.Alias]
			if !complete {
				d.errorf(child, "the alias *%s is inside its own anchor, or in another document", child.Value)
				return false
			}
			if !d.charge(child, weight) {
				return false
			}
			n.Content[i] = child.Alias
		}
		if n.Kind == yaml.MappingNode {
			d.merge(n)
		}
		d.weight += nodeWeight + len(n.Value)
		if n.Anchor != "" {
			anchors[n] = d.weight - before
		}
		return true
	}
	if !walk(root) {
		return nil
	}
	return root
}

// merge leaves a mapping with scalar keys, each once: its own, then those that "<<" brings.
func (d *decoder) merge(n *yaml.Node) {
	seen := make(map[string]*yaml.Node, len(n.Content)/2)
	kept := n.Content[:0]
	var sources []*yaml.Node
	for key, value := range entries(n) {
		switch first := seen[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			d.errorf(key, "a key must be plain text; a value that starts with { needs quotes")
		case key.Tag == "!!merge":
			sources = append(sources, elements(value)...)
		case first != nil:
			d.errorf(key, "%q is given twice: first on line %d", key.Value, first.Line)
		default:
			seen[key.Value] = key
			kept = append(kept, key, value)
		}
	}
	for _, source := range sources {
		if source.Kind != yaml.MappingNode {
			d.errorf(source, "<< takes a mapping, or a list of them")
		}
		for key, value := range entries(source) {
			if seen[key.Value] == nil {
				seen[key.Value] = key
				kept = append(kept, key, value)
			}
		}
	}
	n.Content = kept
}

// entries yields a mapping's keys and values, and nothing for any other node.
func entries(n *yaml.Node) func(yield func(key, value *yaml.Node) bool) {
	return func(yield func(key, value *yaml.Node) bool) {
		if n == nil || n.Kind != yaml.MappingNode {
			return
		}
		for i := 0; i < len(n.Content) && yield(n.Content[i], n.Content[i+1]); {
			i += 2
		}
	}
}

// lookup returns the value of a key in a mapping, or nil.
func lookup(n *yaml.Node, name string) *yaml.Node {
	for key, value := range entries(n) {
		if key.Value == name {
			return value
		}
	}
	return nil
}

// elements returns a list's elements; any other node stands for a list of one.
func elements(n *yaml.Node) []*yaml.Node {
	if n.Kind == yaml.SequenceNode {
		return n.Content
	}
	return []*yaml.Node{n}
}

func isNull(n *yaml.Node) bool { return n == nil || n.Tag == "!!null" }

// needMapping reports an error unless n is a mapping, or left empty.
func (d *decoder) needMapping(n *yaml.Node) {
	switch {
	case isNull(n), n.Kind == yaml.MappingNode:
	case strings.Contains(n.Value, ":\u00a0"):
		d.errorf(n, "a no-break space follows the colon: type a plain space")
	default:
		d.errorf(n, `expected "key: value" lines, with a space after each colon, not %s`, describe(n))
	}
}

func describe(n *yaml.Node) string {
	switch n.Kind {
	case yaml.MappingNode:
		return "a mapping"
	case yaml.SequenceNode:
		return "a list"
	}
	return "a single value"
}

// present returns those of the keys that a mapping has.
func present(n *yaml.Node, keys ...string) []string {
	return slices.DeleteFunc(keys, func(key string) bool { return lookup(n, key) == nil })
}
