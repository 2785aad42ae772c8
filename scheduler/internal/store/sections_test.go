package store

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/model"
)

func TestLuaNamesEachSectionsColumnsAsTheListDoes(t *testing.T) {
	readers := map[string][][]string{}
	for _, m := range regexp.MustCompile(`each\(batch\.(\w+), function\((.*?)\)`).FindAllStringSubmatch(source("commit.lua"), -1) {
		readers[m[1]] = append(readers[m[1]], strings.Split(m[2], ", "))
	}
	for _, s := range sections {
		want := s.columns
		if s.key != "" {
			want = append([]string{s.key}, want...)
		}
		if len(readers[s.name]) == 0 {
			t.Errorf("commit.lua never reads the section %s", s.name)
		}
		for _, params := range readers[s.name] {
			matches := func(param, column string) bool { return param == "_" || param == column }
			if len(params) > len(want) || !slices.EqualFunc(params, want[:len(params)], matches) {
				t.Errorf("commit.lua reads the section %s as %v, but its rows are %v", s.name, params, want)
			}
		}
		delete(readers, s.name)
	}
	for name := range readers {
		t.Errorf("commit.lua reads a section %s, which sections.go does not list", name)
	}
}

func TestEachSectionWritesRowsOfItsOwnShape(t *testing.T) {
	run, held, pooled := &model.LiveRun{}, &model.Lease{}, &model.Lease{Pool: model.Pool{Name: "pool"}}
	everything := model.Change{
		Job: "job@key", Each: model.EachStored, Old: &model.State{Run: run}, New: &model.State{Run: run, Postponed: []model.Item{{}}},
		Reindex: true, Strayed: true, Purge: true, Remove: true,
		Reap: &model.Reap{Run: run}, Release: held, Restore: pooled, Grant: pooled, Leave: "lock", Stop: true, Hint: true,
		Records: []model.Record{{}}, History: 1, Output: []byte{1}, Alerts: []model.Alert{{}}, Chains: []model.Chain{{}}, Reports: []model.Report{{}},
	}
	for field, value := range reflect.ValueOf(everything).Fields() {
		if value.IsZero() {
			t.Errorf("set Change.%s in this test, so that its section is checked", field.Name)
		}
	}
	for _, s := range sections {
		w := &rowWriter{Store: New(lease.NewSpace(nil, "test", 0), Config{Archives: func(string) bool { return true }})}
		s.add(w, &everything)
		if w.rows == 0 || len(w.call.Args) != w.rows*len(s.columns) || w.call.Args[0] != everything.Job && w.call.Args[0] != &everything.Job || (len(w.call.Keys) == 1) != (s.key != "") {
			t.Errorf("the section %s wrote the keys %v and the arguments %v", s.name, w.call.Keys, w.call.Args)
		}
	}
}
