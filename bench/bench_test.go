//go:build unix

package main

import (
	"slices"
	"testing"
	"time"
)

func TestTally(t *testing.T) {
	w := &witness{from: time.Unix(100, 0), seconds: 2}
	for _, run := range []struct{ job, tick, late int }{{0, 99, 1}, {0, 100, 50}, {1, 100, 20}, {0, 101, 30}, {1, 102, 1}} {
		tick := time.Unix(int64(run.tick), 0)
		w.saw(run.job, tick, tick.Add(time.Duration(run.late)*time.Millisecond))
	}
	got := tally([]testimony{{w.starts, time.Second}, {[]start{{0, 0, 10}}, time.Second}}, 2, 2*time.Second, 600*time.Millisecond)
	for m, want := range (sample{missed: 25, twice: 25, lateMedian: 20, replicaCPU: 1000, redisCPU: 300, totalCPU: 1300, replicaPerRun: 2_000_000. / 3}) {
		if got[m] != want {
			t.Errorf("%s = %v, want %v", m, got[m], want)
		}
	}
}

func TestJudge(t *testing.T) {
	r := result{samples: map[string][]sample{
		"a": {{cycles: 10, twice: 0}, {cycles: 30, twice: 0}, {cycles: 8, twice: 1}},
		"b": {{cycles: 5}, {cycles: 10}, {cycles: 8}},
	}}
	for _, c := range []struct {
		target target
		values []float64
		met    bool
	}{
		{atLeast(2, cycles, "a").over("b"), []float64{2, 3, 1}, true},
		{atMost(4, cycles, "a").less("b"), []float64{5, 20, 0}, false},
		{atMost(0, twice, "a"), []float64{0, 0, 1}, false},
	} {
		if values, met := r.judge(c.target); !slices.Equal(values, c.values) || met != c.met {
			t.Errorf("%+v: got %v, %v", c.target, values, met)
		}
	}
}
