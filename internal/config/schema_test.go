package config

import (
	"bytes"
	"encoding/json"
	"iter"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// eachValueReplaced yields everySetting with one single value replaced by some YAML.
func eachValueReplaced(t *testing.T, replacement string) iter.Seq[[]byte] {
	return eachNodeReplaced(t, replacement, func(n *yaml.Node, isKey bool) bool { return !isKey && n.Kind == yaml.ScalarNode })
}

func eachNodeReplaced(t *testing.T, replacement string, pick func(n *yaml.Node, isKey bool) bool) iter.Seq[[]byte] {
	var root, other yaml.Node
	flat := strings.NewReplacer("x-quick: &quick {timeout: 5s, retries: 9}", "", "<<: *quick", "timeout: 5s").Replace(everySetting)
	if yaml.Unmarshal([]byte(flat), &root) != nil || yaml.Unmarshal([]byte(replacement), &other) != nil {
		t.Fatal("not YAML")
	}
	return func(yield func([]byte) bool) {
		var walk func(parent *yaml.Node) bool
		walk = func(parent *yaml.Node) bool {
			for i, n := range parent.Content {
				if pick(n, parent.Kind == yaml.MappingNode && i%2 == 0) {
					parent.Content[i] = other.Content[0]
					more := yield(must(yaml.Marshal(&root)))
					if parent.Content[i] = n; !more {
						return false
					}
				}
				if !walk(n) {
					return false
				}
			}
			return true
		}
		walk(root.Content[0])
	}
}

func TestSchemaAndLoaderAgree(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", must(jsonschema.UnmarshalJSON(bytes.NewReader(must(json.Marshal(Schema())))))); err != nil {
		t.Fatal(err)
	}
	compiled := must(compiler.Compile("schema.json"))
	judge := func(text []byte) (schemaErr, loaderErr error) {
		var value any
		if err := yaml.Unmarshal(text, &value); err != nil {
			t.Fatal(err)
		}
		_, loaderErr = Parse("config.yaml", text, Options{Funcs: withReport.Funcs, Expand: expandNothing})
		return compiled.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(must(json.Marshal(value)))))), loaderErr
	}
	if schemaErr, loaderErr := judge([]byte(everySetting)); schemaErr != nil || loaderErr != nil {
		t.Fatal(schemaErr, loaderErr)
	}

	// The loader knows more, such as which time zones exist. But they must agree
	// on every key, and on every value's shape.
	ofShape := []string{"unknown key", "unknown value", "expected", "exactly one", "has no value", "needs a unit", "is not a duration", "whole number", "true or false", "not a size"}
	compare := func(text []byte) {
		schemaErr, loaderErr := judge(text)
		if schemaErr != nil && loaderErr == nil {
			t.Errorf("only the schema refuses: %v", schemaErr)
		}
		for _, words := range ofShape {
			if schemaErr == nil && loaderErr != nil && strings.Contains(loaderErr.Error(), ": "+words) {
				t.Errorf("only the loader refuses: %v", loaderErr)
			}
		}
	}
	for text := range eachNodeReplaced(t, "other", func(_ *yaml.Node, isKey bool) bool { return isKey }) {
		compare(text)
	}
	for _, value := range []string{"word", "300", "-1", "1.5", "true", "5m", "null", "[]", "[word]", "{k: v}", `"${X}"`} {
		for text := range eachNodeReplaced(t, value, func(_ *yaml.Node, isKey bool) bool { return !isKey }) {
			compare(text)
		}
	}
}
