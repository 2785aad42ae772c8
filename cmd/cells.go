package cmd

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/cli/table"
	"github.com/solocron/solocron/internal/duration"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler"
)

// nothing fills a cell that has no value, so that each row has the same fields.
var nothing = table.Cell{Text: "-", Style: table.Faint}

// roughly writes d in at most two units.
func roughly(d time.Duration) string {
	switch {
	case d >= 24*time.Hour:
		d = d.Truncate(time.Hour)
	case d >= time.Hour:
		d = d.Truncate(time.Minute)
	case d >= 10*time.Second:
		d = d.Truncate(time.Second)
	case d >= time.Second:
		d = d.Truncate(100 * time.Millisecond)
	default:
		d = d.Round(time.Millisecond)
	}
	return duration.Format(d)
}

// relative writes t as "in 5m" or "3s ago".
func relative(t, now time.Time) string {
	switch d := t.Sub(now).Round(time.Second); {
	case d > 0:
		return "in " + roughly(d)
	case d < 0:
		return roughly(-d) + " ago"
	}
	return "now"
}

func timeCell(t *time.Time, now time.Time) table.Cell {
	if t == nil {
		return nothing
	}
	return table.Plain(relative(*t, now))
}

var statusStyles = map[runstatus.Color]table.Style{
	runstatus.Yellow: table.Yellow,
	runstatus.Green:  table.Green,
	runstatus.Cyan:   table.Cyan,
	runstatus.Red:    table.Red,
}

func statusCell(status scheduler.RunStatus) table.Cell {
	return table.Cell{Text: string(status), Style: statusStyles[runstatus.Status(status).Color()]}
}

// paramsText writes params in the order of their names, with long values cut.
func paramsText(params map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(params)) {
		value, cut := []rune(params[name]), ""
		if len(value) > 60 {
			value, cut = value[:60], "…"
		}
		pairs = append(pairs, name+"="+strconv.Quote(string(value))+cut)
	}
	return strings.Join(pairs, " ")
}

// counted writes "1 tick" or "3 ticks".
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
