//go:build unix

package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"text/tabwriter"
)

// A result is a row's samples, by contender and round.
type result struct {
	row
	samples map[string][]sample
}

// A target bounds a contender's figure, alone or against another's.
type target struct {
	metric    metric
	of        string
	sign      string // "/" or "-", with base
	base      string
	bound     float64
	fromBelow bool
}

func atMost(bound float64, m metric, of string) target {
	return target{metric: m, of: of, bound: bound}
}

func atLeast(bound float64, m metric, of string) target {
	return target{metric: m, of: of, bound: bound, fromBelow: true}
}

func (t target) over(base string) target { t.sign, t.base = "/", base; return t }
func (t target) less(base string) target { t.sign, t.base = "-", base; return t }

// series returns a contender's figure in each round, or nil if it has none.
func (r result) series(contender string, m metric) (values []float64) {
	for _, s := range r.samples[contender] {
		if value, ok := s[m]; ok {
			values = append(values, value)
		}
	}
	return values
}

// judge returns the target's figure in each round, and whether it is met: at
// the median, or in every round if it is that something never happens.
func (r result) judge(t target) (values []float64, met bool) {
	values = r.series(t.of, t.metric)
	for round, base := range r.series(t.base, t.metric) {
		if t.sign == "/" {
			values[round] /= base
		} else {
			values[round] -= base
		}
	}
	switch {
	case t.fromBelow:
		return values, median(values) >= t.bound
	case t.bound == 0:
		return values, slices.Max(values) == 0
	}
	return values, median(values) <= t.bound
}

func (r result) print(out io.Writer) {
	fmt.Fprintf(out, "\n== %s: %s\n", r.name, r.title)
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	defer w.Flush()
	for _, c := range r.contenders {
		fmt.Fprint(w, "\t", c.name)
	}
	fmt.Fprintln(w)
	for _, m := range printOrder {
		if r.series(r.contenders[0].name, m) == nil {
			continue
		}
		fmt.Fprint(w, m)
		for _, c := range r.contenders {
			fmt.Fprint(w, "\t", spread(r.series(c.name, m)))
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintln(w)
	for _, t := range r.targets {
		values, met := r.judge(t)
		verdict, relation := "MISSED", "≤"
		if met {
			verdict = "met"
		}
		if t.fromBelow {
			relation = "≥"
		}
		fmt.Fprintf(w, "%s\t%s\t%s %s %s\t%s\t%s %s\n", verdict, t.metric, t.of, t.sign, t.base, spread(values), relation, figure(t.bound))
	}
}

func spread(values []float64) string {
	if len(values) == 0 {
		return "-"
	}
	low, high := figure(slices.Min(values)), figure(slices.Max(values))
	if low == high {
		return low
	}
	return fmt.Sprintf("%s [%s–%s]", figure(median(values)), low, high)
}

// figure writes x with three significant digits, or all of its whole ones.
func figure(x float64) string {
	if math.Abs(x) >= 100 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}

func median(values []float64) float64 { return quantile(values, .5) }

func quantile(values []float64, q float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(values))
	whole, part := math.Modf(q * float64(len(sorted)-1))
	low := sorted[int(whole)]
	return low + part*(sorted[min(int(whole)+1, len(sorted)-1)]-low)
}
