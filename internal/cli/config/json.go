package config

import (
	"encoding/json"

	"gopkg.in/yaml.v3"
)

// jsonKind is a mapping or a list that is sent as JSON, with its keys in their order.
var jsonKind = kind[json.RawMessage]{
	schema{Type: []string{"object", "array"}},
	func(d *decoder, n *yaml.Node, into *json.RawMessage) {
		if n.Kind == yaml.ScalarNode {
			d.errorf(n, "expected a mapping or a list, with no quotes around it; text that is sent as it is goes under body")
			return
		}
		*into = d.appendJSON(nil, n)
	},
	asIs[json.RawMessage],
}

// appendJSON takes a value for a number, a boolean or null only if JSON writes it so
// too. Any other stays text, so that 01234 and no are not changed.
func (d *decoder) appendJSON(data []byte, n *yaml.Node) []byte {
	switch {
	case n.Kind == yaml.ScalarNode && isNull(n):
		return append(data, "null"...)
	case n.Kind == yaml.ScalarNode && n.Style == 0 && json.Valid([]byte(n.Value)):
		return append(data, n.Value...)
	case n.Kind == yaml.ScalarNode:
		text, _ := d.scalar(n)
		return appendJSONString(data, text)
	}
	brackets := map[yaml.Kind]string{yaml.MappingNode: "{}", yaml.SequenceNode: "[]"}[n.Kind]
	data = append(data, brackets[0])
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 1 {
			data = append(data, ':')
		} else if i > 0 {
			data = append(data, ',')
		}
		if n.Kind == yaml.MappingNode && i%2 == 0 {
			data = appendJSONString(data, child.Value)
		} else {
			data = d.appendJSON(data, child)
		}
	}
	return append(data, brackets[1])
}

func appendJSONString(data []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return append(data, quoted...)
}
