package store

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/solocron/solocron/scheduler/internal/model"
)

// eachVariation sets one field of v at a time, however deep, to something else than
// it has. It calls check with the field's path, and then sets the field back.
func eachVariation(v reflect.Value, path string, check func(path string)) {
	defer v.Set(reflect.ValueOf(v.Interface()))
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Tag.Get("json") != "-" {
				eachVariation(value, path+"."+field.Name, check)
			}
		}
		return
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		eachVariation(v.Elem(), path, check)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		eachVariation(v.Index(1), path, check)
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"b": "<", "a": ""}))
	case reflect.String:
		for c := range 256 {
			v.SetString("x" + string([]byte{byte(c)}))
			check(path)
		}
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.SetInt(-7)
	}
	check(path)
}

func TestTheEncoderWritesWhatEncodingJSONDoes(t *testing.T) {
	var e encoder
	for _, st := range []model.State{{}, {Mark: 1, Schedules: []model.Stamp{{ID: "s"}}, Run: &model.LiveRun{}, Spec: &model.Spec{}, Success: 2}} {
		if !ordinaryState(&st) {
			t.Fatalf("%+v is left to encoding/json, so this test shows nothing", st)
		}
		eachVariation(reflect.ValueOf(&st).Elem(), "State", func(path string) {
			if got, want := e.state(&st), mustJSON(st); !bytes.Equal(got, want) {
				t.Fatalf("with %s set, the encoder wrote\n%s\nwant\n%s", path, got, want)
			}
		})
	}
	var r model.Record
	eachVariation(reflect.ValueOf(&r).Elem(), "Record", func(path string) {
		if got, want := e.record(&r), mustJSON(r); !bytes.Equal(got, want) {
			t.Fatalf("with %s set, the encoder wrote\n%s\nwant\n%s", path, got, want)
		}
	})
}
