// Package tree reads other programs' YAML and JSON as nodes, which keep each value's
// line and exact text. A nil node stands for a value that is absent or null.
package tree

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/cli/importer/draft"
)

// Each calls visit with the root of each document, in which every alias and merge key is written out.
func Each(file, text string, visit func(root *yaml.Node) error) error {
	decoder := yaml.NewDecoder(strings.NewReader(joinSurrogates(text)))
	e := expander{file: file, budget: 4<<20 + 16*len(text)}
	for {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w%s", file, err, advice(text))
		}
		e.start = doc.Line
		root, err := e.expand(doc.Content[0], false, 0)
		if err != nil {
			return fmt.Errorf("%w%s", err, advice(text))
		}
		if err := visit(root); err != nil {
			return err
		}
	}
}

// jsonEscape matches an escaped backslash too, so that its second half begins no escape.
var jsonEscape = regexp.MustCompile(`\\\\|(?i:\\ud[89ab]..\\ud[c-f]..)`)

// joinSurrogates writes out the characters that JSON escapes as a pair, which YAML refuses.
func joinSurrogates(text string) string {
	if !strings.Contains(text, `\ud`) && !strings.Contains(text, `\uD`) || !json.Valid([]byte(text)) {
		return text
	}
	return jsonEscape.ReplaceAllStringFunc(text, func(escape string) (char string) {
		if escape == `\\` || json.Unmarshal([]byte(`"`+escape+`"`), &char) != nil {
			return escape
		}
		return char
	})
}

// advice names a likely cause, which the parser's errors do not.
func advice(text string) string {
	switch {
	case strings.Contains(text, "{{"):
		return "; if the file is a template, import what it renders to"
	case strings.Contains(text, ":\n\t"):
		return "; YAML is indented with spaces, and not tabs"
	case strings.Contains(text, ":\u00a0"):
		return "; a no-break space follows a colon"
	}
	return ""
}

type expander struct {
	file string
	// start is the document's first line.
	start int
	// budget is the bytes that copies for aliases may still take.
	budget int
}

// expand returns a node with no aliases. One that stands for an alias is a copy, so that no two places share it.
func (e *expander) expand(n *yaml.Node, copying bool, depth int) (_ *yaml.Node, err error) {
	const nodeSize, maxDepth = 160, 100
	at := draft.Place{File: e.file, Line: n.Line}
	switch {
	case depth > maxDepth:
		return nil, at.Errorf("values are nested more than %d deep", maxDepth)
	case e.budget < 0:
		return nil, at.Errorf("with its aliases written out, the file is far too large")
	case n.Kind == yaml.AliasNode && n.Alias.Line < e.start:
		return nil, at.Errorf("the anchor of *%s is in another document", n.Value)
	case n.Kind == yaml.AliasNode:
		return e.expand(n.Alias, true, depth+1)
	case copying:
		e.budget -= nodeSize + len(n.Value)
		n = new(*n)
		n.Content = slices.Clone(n.Content)
	}
	for i, child := range n.Content {
		if n.Content[i], err = e.expand(child, copying, depth+1); err != nil {
			return nil, err
		}
	}
	if n.Kind == yaml.MappingNode {
		err = e.merge(n)
	}
	return n, err
}

// merge leaves a mapping with each key once: its own, and then those that << brings.
func (e *expander) merge(n *yaml.Node) error {
	var kept, sources []*yaml.Node
	seen := map[string]bool{}
	for key, value := range Entries(n) {
		switch at := (draft.Place{File: e.file, Line: key.Line}); {
		case key.Kind != yaml.ScalarNode:
			return at.Errorf("a key must be plain text")
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			sources = append(sources, value.Content...)
		case key.Tag == "!!merge":
			sources = append(sources, value)
		case seen[key.Value]:
			return at.Errorf("%.60q is given twice", key.Value)
		default:
			seen[key.Value], kept = true, append(kept, key, value)
		}
	}
	for _, source := range sources {
		for key, value := range Entries(source) {
			if !seen[key.Value] {
				seen[key.Value], kept = true, append(kept, key, value)
			}
		}
	}
	n.Content = kept
	return nil
}

// Entries yields a mapping's keys and values, and nothing for any other node.
func Entries(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if n == nil || n.Kind != yaml.MappingNode {
			return
		}
		for pair := range slices.Chunk(n.Content, 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

// Elements returns a list's elements, and none for any other node.
func Elements(n *yaml.Node) []*yaml.Node {
	if n == nil || n.Kind != yaml.SequenceNode {
		return nil
	}
	return n.Content
}

// Get returns the value under a key.
func Get(n *yaml.Node, name string) *yaml.Node {
	for key, value := range Entries(n) {
		if key.Value == name && value.Tag != "!!null" {
			return value
		}
	}
	return nil
}

// Take removes a key and returns its value, so that what is left is what a reader has not dealt with.
func Take(n *yaml.Node, name string) *yaml.Node {
	value := Get(n, name)
	for key := range Entries(n) {
		if key.Value == name {
			i := slices.Index(n.Content, key)
			n.Content = slices.Delete(n.Content, i, i+2)
			break
		}
	}
	return value
}

// Text returns a single value as it is written, and "" for any other node.
func Text(n *yaml.Node) string {
	if n == nil {
		return ""
	}
	return n.Value
}
