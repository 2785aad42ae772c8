// Package outline is a config as plain data, in the form in which two are compared.
// Its variables are as they are written, and it holds no value that could be a secret.
package outline

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/solocron/solocron/internal/schedule"
)

// An Outline is one config.
type Outline struct {
	// AtStart has the settings that a replica reads only once, and Reloaded the others that are no job's.
	AtStart  Settings `json:"at_start"`
	Reloaded Settings `json:"reloaded"`
	// Calendars leaves out those that have a variable in them.
	Calendars map[string]schedule.CalendarSpec `json:"calendars"`
	// Defaults are the built-in ones, which each job's settings leave out.
	Defaults Settings       `json:"defaults"`
	Jobs     map[string]Job `json:"jobs"`
}

// A Job has its config's defaults applied.
type Job struct {
	Settings Settings `json:"settings"`
	// Digest stands for all its hidden values together. A hash of each would let a short one be guessed.
	Digest string `json:"digest"`
	// Revision is set for a service, which any change to its text restarts.
	Revision string `json:"revision,omitempty"`
}

// Settings holds values by a path such as "http.headers.Accept".
type Settings map[string]Value

// Digest hashes the hidden values.
func (s Settings) Digest() string {
	h := sha256.New()
	for _, key := range slices.Sorted(maps.Keys(s)) {
		if s[key].Hidden {
			fmt.Fprintf(h, "%q %x\n", key, s[key].sum)
		}
	}
	return fmt.Sprintf("%.8x", h.Sum(nil))
}

// A Value is a single value or a list. The zero value is that of a setting that is not there.
type Value struct {
	// JSON is compact, and empty if the value is hidden.
	JSON   string
	Hidden bool
	// sum is a hidden value's hash, which never leaves the process that read the config.
	sum string
}

// Hide returns a value that can be compared, and not shown.
func (v Value) Hide() Value {
	sum := sha256.Sum256([]byte(v.JSON))
	return Value{Hidden: true, sum: string(sum[:])}
}

// Unknown reports whether the value was hidden by another process, and so cannot be compared.
func (v Value) Unknown() bool { return v.Hidden && v.sum == "" }

const hiddenJSON = `{"hidden":true}`

// MarshalJSON writes null for the zero value.
func (v Value) MarshalJSON() ([]byte, error) {
	switch {
	case v.Hidden:
		return []byte(hiddenJSON), nil
	case v.JSON == "":
		return []byte("null"), nil
	}
	return []byte(v.JSON), nil
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (v *Value) UnmarshalJSON(data []byte) error {
	var compact bytes.Buffer
	err := json.Compact(&compact, data)
	switch text := compact.String(); text {
	case hiddenJSON:
		*v = Value{Hidden: true}
	case "null":
		*v = Value{}
	default:
		*v = Value{JSON: text}
	}
	return err
}

// As returns a value as a T, or T's zero if it is none, as when a variable stands for a number.
func As[T any](v Value) (t T) {
	_ = json.Unmarshal([]byte(v.JSON), &t)
	return t
}

// A Source returns the outline of the config that is in force.
type Source func() (*Outline, error)

type sourceKey struct{}

// NewContext returns the base context of a server whose web.Handler can give an outline.
func NewContext(ctx context.Context, source Source) context.Context {
	return context.WithValue(ctx, sourceKey{}, source)
}

// FromContext returns nil if the server's jobs come from no config.
func FromContext(ctx context.Context) Source {
	source, _ := ctx.Value(sourceKey{}).(Source)
	return source
}
