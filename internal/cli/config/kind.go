package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/duration"
)

// A kind is a sort of value: how the schema describes it, how it is read, and
// how check shows it.
type kind[V any] struct {
	schema schema
	// read finds the default in *into, and leaves it there if the value is bad.
	read func(d *decoder, n *yaml.Node, into *V)
	show func(V) jsonValue
}

// A jsonValue is anything that encoding/json can write.
type jsonValue any

// A jsonObject holds the values of a mapping, by key.
type jsonObject map[string]jsonValue

// A masked value is written with its secret left out. An outline compares the whole of it.
type masked struct {
	shown  string
	actual string
}

// MarshalText implements encoding.TextMarshaler.
func (m masked) MarshalText() ([]byte, error) { return []byte(m.shown), nil }

func asIs[V any](v V) jsonValue { return v }

// shownAs returns the kind with another way to show its values.
func (k kind[V]) shownAs(show func(V) jsonValue) kind[V] {
	k.show = show
	return k
}

// A field is one key of a mapping that is read into a T.
type field[T any] struct {
	name   string
	schema schema
	read   func(d *decoder, n *yaml.Node, into *T)
	show   func(*T) jsonValue
	// advice is set if the key belongs in another mapping, and says which.
	advice string
}

// key returns a field whose value is kept where place points. The schema
// describes it with doc.
func key[T, V any](name, doc string, k kind[V], place func(*T) *V) field[T] {
	k.schema.Description = doc
	return field[T]{
		name:   name,
		schema: k.schema,
		read:   func(d *decoder, n *yaml.Node, into *T) { k.read(d, n, place(into)) },
		show:   func(from *T) jsonValue { return k.show(*place(from)) },
	}
}

// showFields adds the value of each field to an object, and returns it.
func showFields[T any](into jsonObject, fields []field[T], from *T) jsonObject {
	for _, f := range fields {
		if f.advice == "" {
			into[f.name] = f.show(from)
		}
	}
	return into
}

// misplaced gives a mapping the keys of another, only to refuse them with advice.
func misplaced[T, U any](fields []field[U], advice string) []field[T] {
	refused := make([]field[T], len(fields))
	for i, f := range fields {
		refused[i] = field[T]{name: f.name, advice: advice}
	}
	return refused
}

// object is a mapping with known keys.
func object[T any](fields ...field[T]) kind[T] {
	s := schema{Type: []string{"object", "null"}, Properties: map[string]schema{}, Others: &schema{never: true}}
	var names []string
	for _, f := range fields {
		if f.advice == "" {
			names, s.Properties[f.name] = append(names, f.name), f.schema
		}
	}
	return kind[T]{s, func(d *decoder, n *yaml.Node, into *T) {
		d.needMapping(n)
		for name, value := range entries(n) {
			switch i := slices.IndexFunc(fields, func(f field[T]) bool { return f.name == name.Value }); {
			case d.gaveUp:
				return
			case i >= 0 && fields[i].advice == "":
				d.under(name.Value, func() { fields[i].read(d, value, into) })
			case i >= 0:
				d.errorf(name, "unknown key %q here: %s", name.Value, fields[i].advice)
			case len(d.keys) > 0 || !strings.HasPrefix(name.Value, "x-"):
				d.errorf(name, "unknown key %q%s", name.Value, didYouMean(name.Value, names))
			}
		}
	}, func(v T) jsonValue { return showFields(jsonObject{}, fields, &v) }}
}

// orText is a mapping for which the text of its main key can stand alone.
func orText[V any](k kind[V], main func(*V) *string) kind[V] {
	return kind[V]{schema{AnyOf: []schema{{Type: []string{"string"}}, k.schema}}, func(d *decoder, n *yaml.Node, into *V) {
		if n.Kind == yaml.ScalarNode {
			text.read(d, n, main(into))
		} else {
			k.read(d, n, into)
		}
	}, k.show}
}

// orFirstKey is a mapping that needs its first key, whose text can stand alone.
func orFirstKey[T any](fields ...field[T]) kind[T] {
	mapping := object(fields...)
	mapping.schema.Type, mapping.schema.Required = []string{"object"}, []string{fields[0].name}
	return kind[T]{schema{AnyOf: []schema{fields[0].schema, mapping.schema}}, func(d *decoder, n *yaml.Node, into *T) {
		if n.Kind == yaml.MappingNode {
			mapping.read(d, n, into)
		} else {
			fields[0].read(d, n, into)
		}
	}, mapping.show}
}

// optional is a value that is nil unless it is given. It merges over its default, which jobs may share.
func optional[V any](k kind[V]) kind[*V] {
	return kind[*V]{k.schema, func(d *decoder, n *yaml.Node, into **V) {
		*into = new(*cmp.Or(*into, new(V)))
		k.read(d, n, *into)
	}, func(v *V) jsonValue {
		if v == nil {
			return nil
		}
		return k.show(*v)
	}}
}

// later keeps a node to be read when what it depends on is known.
func later(s schema) kind[*yaml.Node] {
	return kind[*yaml.Node]{s, func(_ *decoder, n *yaml.Node, into **yaml.Node) { *into = n }, asIs[*yaml.Node]}
}

// listOf is a list that replaces its default. One value stands for a list of one.
func listOf[V any](element kind[V]) kind[[]V] {
	s := schema{AnyOf: []schema{element.schema, {Type: []string{"array"}, Items: &element.schema}}}
	return kind[[]V]{s, func(d *decoder, n *yaml.Node, into *[]V) {
		*into = make([]V, len(elements(n)))
		for i, e := range elements(n) {
			if !d.gaveUp {
				element.read(d, e, &(*into)[i])
			}
		}
	}, func(values []V) jsonValue {
		shown := make([]jsonValue, len(values))
		for i, v := range values {
			shown[i] = element.show(v)
		}
		return shown
	}}
}

// textMap is a mapping that merges over its default, which jobs may share.
var textMap = kind[map[string]string]{
	mapSchema(text.schema),
	func(d *decoder, n *yaml.Node, into *map[string]string) {
		d.needMapping(n)
		merged := make(map[string]string, len(*into)+len(n.Content)/2)
		maps.Copy(merged, *into)
		for name, value := range entries(n) {
			d.under(name.Value, func() { merged[name.Value], _ = d.scalar(value) })
		}
		*into = merged
	},
	func(m map[string]string) jsonValue {
		if m == nil {
			return jsonObject{}
		}
		return m
	},
}

var (
	text = kind[string]{textSchema, func(d *decoder, n *yaml.Node, into *string) { *into, _ = d.scalar(n) }, asIs[string]}

	// urlText is shown without its password.
	urlText = text.shownAs(func(url string) jsonValue { return masked{urlPassword.ReplaceAllString(url, "${1}xxxxx@"), url} })

	// verbatim text is for a shell, which has variables of its own.
	verbatim = kind[string]{textSchema, func(d *decoder, n *yaml.Node, into *string) { *into, _ = d.literal(n) }, asIs[string]}

	// publicText is shown to anyone who can see the status, so it is never expanded.
	publicText = kind[string]{textSchema, func(d *decoder, n *yaml.Node, into *string) {
		written, _ := d.literal(n)
		*into = strings.ReplaceAll(written, "$${", "${")
	}, asIs[string]}

	filePath = kind[string]{textSchema, func(d *decoder, n *yaml.Node, into *string) {
		var ok bool
		d.warnOfTilde(n)
		if *into, ok = d.scalar(n); ok {
			*into = d.resolve(*into)
		}
	}, asIs[string]}
)

// urlPassword is matched rather than parsed, since a URL with a variable in it does not parse.
var urlPassword = regexp.MustCompile(`^([a-zA-Z]+://[^/?#:]*:)[^/?#]*@`)

// parsed is a single value that parse reads. wanted says what it should be.
func parsed[V any](s schema, wanted string, parse func(string) (V, error)) kind[V] {
	return kind[V]{s, func(d *decoder, n *yaml.Node, into *V) {
		written, ok := d.scalar(n)
		if !ok {
			if d.unexpanded != nil {
				d.unexpanded[strings.Join(d.keys[d.jobDepth:], ".")] = written
			}
			return
		}
		value, err := parse(written)
		if d.reject(n, wanted, err); err == nil {
			*into = value
		}
	}, asIs[V]}
}

// checked is text that must pass check, unless it is empty.
func checked(wanted string, check func(string) error) kind[string] {
	return kind[string]{textSchema, func(d *decoder, n *yaml.Node, into *string) {
		var ok bool
		if *into, ok = d.scalar(n); ok && *into != "" {
			d.reject(n, wanted, check(*into))
		}
	}, asIs[string]}
}

func oneOf[V ~string](values ...V) kind[V] {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = string(v)
	}
	return parsed(orVariable(schema{Enum: names}), "one of "+strings.Join(names, ", "), func(s string) (V, error) {
		return V(s), checkOneOf(s, names)
	})
}

func checkOneOf(s string, names []string) error {
	if !slices.Contains(names, s) {
		return fmt.Errorf("unknown value %q%s", s, didYouMean(s, names))
	}
	return nil
}

const wantedInteger = "a whole number of %d or more"

func integer(least int) kind[int] {
	s := orVariable(schema{Type: []string{"integer"}, Minimum: &least})
	return parsed(s, fmt.Sprintf(wantedInteger, least), func(text string) (int, error) { return parseInteger(text, least) })
}

func parseInteger(text string, least int) (int, error) {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || int(n) < least {
		return 0, fmt.Errorf("%q is not "+wantedInteger, text, least)
	}
	return int(n), nil
}

func integerWithin(least, most int) kind[int] {
	wanted := fmt.Sprintf("a whole number from %d to %d", least, most)
	return parsed(orVariable(schema{Type: []string{"integer"}, Minimum: &least, Maximum: &most}), wanted, func(s string) (int, error) {
		n, err := strconv.Atoi(s)
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("%q is not %s", s, wanted)
		}
		return n, nil
	})
}

// boolean reads true and false, and the older YAML's words for them. It keeps
// ifTrue for true, so that "enabled" can fill a field named Disabled.
func boolean(ifTrue bool) kind[bool] {
	return parsed(orVariable(schema{Type: []string{"boolean"}}), "true or false", func(s string) (bool, error) {
		switch strings.ToLower(s) {
		case "true", "yes", "on":
			return ifTrue, nil
		case "false", "no", "off":
			return !ifTrue, nil
		}
		return false, fmt.Errorf("%q is not true or false", s)
	}).shownAs(func(v bool) jsonValue { return v == ifTrue })
}

// none is how the scheduler is told of a zero that is meant, since to it zero
// is the default.
const none = -1

// The kinds of duration differ in what 0s means: the default, no time at all, or an error.
var (
	span         = durationKind(func() (time.Duration, error) { return 0, nil })
	spanOrNone   = durationKind(func() (time.Duration, error) { return none, nil })
	positiveSpan = durationKind(func() (time.Duration, error) { return 0, errors.New("must be longer than 0s") })
)

func durationKind(ifZero func() (time.Duration, error)) kind[time.Duration] {
	s := orVariable(schema{Type: []string{"string"}, Pattern: `^([0-9]*\.?[0-9]+(d|h|m|s|ms|us|µs|ns))+$`})
	return parsed(s, "a duration such as 30s", func(s string) (time.Duration, error) {
		if d, err := duration.Parse(s); d != 0 || err != nil {
			return d, err
		}
		return ifZero()
	}).shownAs(func(d time.Duration) jsonValue { return duration.Format(max(d, 0)) })
}

// sizePattern has no comma, which the parser would drop from "1,5MB".
var sizePattern = regexp.MustCompile(`^[0-9]+((\.[0-9]+)? ?[kKmMgG][iI]?)? ?[bB]?$`)

var sizeOrNone = parsed(
	orVariable(schema{Type: []string{"string", "integer"}, Pattern: sizePattern.String(), Minimum: new(0)}),
	"a size such as 64KiB",
	func(s string) (int, error) {
		size, err := humanize.ParseBytes(s)
		switch {
		case err != nil || !sizePattern.MatchString(s):
			return 0, fmt.Errorf("%q is not a size such as 64KiB or 1MiB", s)
		case size == 0:
			return none, nil
		}
		return int(min(size, math.MaxInt32)), nil
	}).shownAs(func(size int) jsonValue { return max(size, 0) })

// required is text that must pass check, even if it is empty.
func required(wanted string, check func(string) error) kind[string] {
	return parsed(textSchema, wanted, func(s string) (string, error) { return s, check(s) })
}
