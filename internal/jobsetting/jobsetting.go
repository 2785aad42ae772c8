// Package jobsetting reads the one list of a job's settings, which is the
// fields of scheduler.Job. Each field has one of these tags:
//
//	setting:"KEY,public"  The value may be hashed and shown.
//	setting:"KEY,secret"  Only the fact that it is set may be hashed.
//	setting:"-"           The field has no key of its own in a config file.
//
// The job's type is a parameter because package scheduler imports this one.
package jobsetting

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/duration"
)

// firstRelease holds the keys that the fingerprint and the dashboard write out
// by name, in a form that must not change. Nothing is ever added to it.
var firstRelease = []string{
	"description", "enabled", "schedule", "timezone", "jitter", "timeout", "stop_grace", "lock", "lock_ttl",
	"overlap", "catch_up", "catch_up_window", "retries", "backoff", "run_on", "then",
	"notify", "notify_on", "expect_success_every", "ping", "history", "output_limit",
}

// Job is a struct of settings that knows their defaults.
type Job[J any] interface{ WithDefaults() J }

// A Setting is one field of a job.
type Setting struct {
	Key    string
	Secret bool
	Field  reflect.StructField
}

// A List holds the settings of a type of job, in the order of its fields.
type List[J Job[J]] struct {
	All   []Setting
	added []Setting
}

// ListOf reads J's tags. It panics if one is missing or malformed, so that no
// setting is added without a decision on whether it is secret.
func ListOf[J Job[J]]() List[J] {
	var list List[J]
	for _, field := range reflect.VisibleFields(reflect.TypeFor[J]()) {
		tag := field.Tag.Get("setting")
		if tag == "-" {
			continue
		}
		key, privacy, _ := strings.Cut(tag, ",")
		if key == "" || privacy != "public" && privacy != "secret" {
			panic(fmt.Sprintf(`Job.%s needs the tag setting:"KEY,public" or setting:"KEY,secret"`, field.Name))
		}
		setting := Setting{key, privacy == "secret", field}
		list.All = append(list.All, setting)
		if !slices.Contains(firstRelease, key) {
			list.added = append(list.added, setting)
		}
	}
	return list
}

// A Value is what one job has for a setting.
type Value struct {
	Setting
	// Text is equal on all replicas for equal values. It is empty for a secret.
	Text string
}

// Added returns the settings that are newer than the first release, and that
// the job sets to something other than their default. So a job that uses
// none of them looks the same to an old replica and to a new one.
func (l List[J]) Added(job J) []Value {
	given := reflect.ValueOf(job)
	if !slices.ContainsFunc(l.added, func(s Setting) bool { return !given.FieldByIndex(s.Field.Index).IsZero() }) {
		return nil
	}
	// A default may depend on the job's other settings, so it is found from a copy.
	bare := job
	for _, s := range l.added {
		reflect.ValueOf(&bare).Elem().FieldByIndex(s.Field.Index).SetZero()
	}
	actual, defaults := reflect.ValueOf(job.WithDefaults()), reflect.ValueOf(bare.WithDefaults())

	var values []Value
	for _, s := range l.added {
		switch v := actual.FieldByIndex(s.Field.Index); {
		case same(v, defaults.FieldByIndex(s.Field.Index)):
		case s.Secret:
			values = append(values, Value{Setting: s})
		default:
			values = append(values, Value{s, text(v)})
		}
	}
	return values
}

// same takes an empty list or map to be equal to a nil one.
func same(a, b reflect.Value) bool {
	if kind := a.Kind(); (kind == reflect.Slice || kind == reflect.Map) && a.Len() == 0 {
		return b.Len() == 0
	}
	if a.IsZero() { // Most are, and Interface would copy each to the heap.
		return b.IsZero()
	}
	return reflect.DeepEqual(a.Interface(), b.Interface())
}

// text falls back on JSON, which sorts a map's keys and follows pointers.
func text(v reflect.Value) string {
	if d, ok := reflect.TypeAssert[time.Duration](v); ok {
		return duration.Format(max(d, 0)) // A negative duration stands for zero.
	}
	if s, ok := reflect.TypeAssert[fmt.Stringer](v); ok {
		return s.String()
	}
	if names, ok := reflect.TypeAssert[[]string](v); ok {
		return strings.Join(names, ", ")
	}
	if v.Kind() == reflect.String {
		return v.String()
	}
	encoded, err := json.Marshal(v.Interface())
	if err != nil {
		panic(fmt.Sprintf("a public setting must be plain data: %v", err))
	}
	return string(encoded)
}
