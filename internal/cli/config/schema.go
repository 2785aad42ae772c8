package config

import "encoding/json"

// schema is the part of JSON Schema, draft 7, that describes a config.
type schema struct {
	Dialect     string `json:"$schema,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`

	Type    []string `json:"type,omitempty"`
	Enum    []string `json:"enum,omitempty"`
	Pattern string   `json:"pattern,omitempty"`
	Minimum *int     `json:"minimum,omitempty"`
	Maximum *int     `json:"maximum,omitempty"`
	Items   *schema  `json:"items,omitempty"`

	Properties map[string]schema `json:"properties,omitempty"`
	Patterns   map[string]schema `json:"patternProperties,omitempty"`
	Others     *schema           `json:"additionalProperties,omitempty"`
	Required   []string          `json:"required,omitempty"`

	AnyOf []schema `json:"anyOf,omitempty"`
	OneOf []schema `json:"oneOf,omitempty"`

	// never marks the schema that nothing matches.
	never bool
}

// MarshalJSON writes the schema that nothing matches as false.
func (s schema) MarshalJSON() ([]byte, error) {
	if s.never {
		return []byte("false"), nil
	}
	type plain schema
	return json.Marshal(plain(s))
}

// textSchema allows for what YAML makes of unquoted text such as 8080 or true.
var textSchema = schema{Type: []string{"string", "number", "boolean"}}

func orVariable(s schema) schema {
	return schema{AnyOf: []schema{s, {Type: []string{"string"}, Pattern: `\$\{`}}}
}

func mapSchema(value schema) schema {
	return schema{Type: []string{"object", "null"}, Others: &value}
}

// withOneOf is an object's schema that demands exactly one of the keys.
func withOneOf(s schema, keys ...string) schema {
	s.Type = []string{"object"}
	for _, key := range keys {
		s.OneOf = append(s.OneOf, schema{Required: []string{key}})
	}
	return s
}

// Schema returns the JSON Schema of a config file.
func Schema() json.Marshaler {
	s := mainFile.schema
	s.Dialect, s.Title = "http://json-schema.org/draft-07/schema#", "solocron config"
	s.Patterns = map[string]schema{"^x-": {Description: "Free, for anchors."}}
	return s
}
