package store

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"

	"github.com/solocron/solocron/scheduler/internal/model"
)

// A later release may add fields to a state, and to any object in it. This file keeps
// them through the commits of this release. Those of an item go by its id, so they
// follow it from the inbox to the live run. Those of any other object go by its place.

// knownFields has the type of each field of a struct, by its name in JSON.
func knownFields(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields[name] = field.Type
	}
	return fields
}

// rewrite calls f with each object in the JSON of a value of type t, and returns the
// JSON with f's changes. It is given only what has been decoded as a t, so it cannot fail.
func rewrite(data json.RawMessage, t reflect.Type, place string, f func(id string, object model.Fields, known map[string]reflect.Type)) json.RawMessage {
	switch t.Kind() {
	case reflect.Pointer:
		return rewrite(data, t.Elem(), place, f)
	case reflect.Slice:
		var elements []json.RawMessage
		_ = json.Unmarshal(data, &elements)
		for i := range elements {
			elements[i] = rewrite(elements[i], t.Elem(), place, f)
		}
		return mustJSON(elements)
	case reflect.Struct:
		var object model.Fields
		if _ = json.Unmarshal(data, &object); object == nil {
			return data
		}
		known := knownFields(t)
		for name, value := range object {
			if known[name] != nil {
				object[name] = rewrite(value, known[name], place+"."+name, f)
			}
		}
		// A stamp has the id of something else.
		if id := string(object["id"]); t == reflect.TypeFor[model.Stamp]() {
			place += id
		} else if id != "" {
			place = id
		}
		f(place, object, known)
		return mustJSON(object)
	}
	return data
}

func unknownOf(st *model.State) *model.Unknown {
	if st.Unknown == nil {
		st.Unknown = &model.Unknown{Fields: map[string]model.Fields{}}
	}
	return st.Unknown
}

// decodeKeepingUnknown decodes a state, or an item of it, and notes in st any
// fields that it does not know. JSON with none is read only once.
func decodeKeepingUnknown[T model.State | model.Item](st *model.State, text string, into *T) error {
	strict := json.NewDecoder(strings.NewReader(text))
	strict.DisallowUnknownFields()
	if strict.Decode(into) == nil && strict.InputOffset() == int64(len(text)) {
		return nil
	}
	if err := json.Unmarshal([]byte(text), into); err != nil {
		return err
	}
	rewrite([]byte(text), reflect.TypeFor[T](), "", func(id string, object model.Fields, known map[string]reflect.Type) {
		extra := maps.Clone(object)
		if maps.DeleteFunc(extra, func(name string, _ json.RawMessage) bool { return known[name] != nil }); len(extra) > 0 {
			unknownOf(st).Fields[id] = extra
		}
	})
	return nil
}

// encodeWithUnknown encodes a state, or an item of it, with the fields that st has noted.
func encodeWithUnknown[T model.State | model.Item](st *model.State, v *T) []byte {
	if st.Unknown == nil {
		return mustJSON(v)
	}
	return rewrite(mustJSON(v), reflect.TypeFor[T](), "", func(id string, object model.Fields, _ map[string]reflect.Type) {
		maps.Copy(object, st.Unknown.Fields[id])
	})
}
