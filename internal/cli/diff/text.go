package diff

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/solocron/solocron/internal/cli/table"
	"github.com/solocron/solocron/internal/outline"
)

var marks = map[Change]string{Added: "+", Removed: "-", Changed: "~"}

// Print writes the report for people.
func (r Report) Print(to io.Writer) error {
	w := bufio.NewWriter(to)
	line := func(format string, args ...any) { fmt.Fprintln(w, table.Clean(fmt.Sprintf(format, args...))) }
	counts := map[Change]int{}
	for _, j := range r.Jobs {
		counts[j.Change]++
		line("%s job %s%s", marks[j.Change], j.Name, j.describeState())
		for _, s := range j.Settings {
			line("    %s", s)
		}
		for _, text := range slices.Concat(j.Ticks.describe(), j.Effects) {
			line("    %s", text)
		}
		line("")
	}
	for _, s := range r.Settings {
		line("%s", s)
	}
	if len(r.Restart) > 0 {
		line("needs a restart: %s", strings.Join(r.Restart, ", "))
	}
	for _, note := range r.Notes {
		line("note: %s", note)
	}
	if r.Different {
		line("Jobs: %d added, %d removed, %d changed. Other settings: %d changed.", counts[Added], counts[Removed], counts[Changed], len(r.Settings))
	} else {
		line("No difference.")
	}
	return w.Flush()
}

func (j Job) describeState() string {
	switch {
	case j.Stored != nil:
		return fmt.Sprintf(" (%s, with %s)", j.State, english.Plural(*j.Stored, "stored schedule", ""))
	case j.State != "":
		return fmt.Sprintf(" (%s)", j.State)
	}
	return ""
}

func (s Setting) String() string {
	var values string
	switch {
	case s.Change == Added:
		values = show(s.New)
	case s.Change == Removed:
		values = show(s.Old)
	case s.Old.Hidden && s.New.Hidden:
		values = "changed (hidden)"
	default:
		values = show(s.Old) + " -> " + show(s.New)
	}
	return fmt.Sprintf("%s %s: %s", marks[s.Change], s.Key, values)
}

func show(v outline.Value) string {
	const longest = 300
	text := v.JSON
	if v.Hidden {
		text = "(hidden)"
	} else if plain := outline.As[string](v); plain != "" {
		text = plain
	} else if list := outline.As[[]string](v); len(list) > 0 && !slices.Contains(list, "") {
		text = "[" + strings.Join(list, ", ") + "]"
	}
	if len(text) > longest {
		return strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return text
}

func (t *Ticks) describe() []string {
	switch {
	case t == nil:
		return nil
	case t.Unknown != "":
		return []string{"its ticks may move, and are not shown: " + t.Unknown}
	case !slices.EqualFunc(t.Old, t.New, time.Time.Equal):
		return []string{"next ticks before: " + listTimes(t.Old...), "next ticks after:  " + listTimes(t.New...)}
	case t.FirstDropped != nil:
		return []string{"the next ticks stay; the first that it loses is " + listTimes(*t.FirstDropped)}
	case t.FirstAdded != nil:
		return []string{"the next ticks stay; the first that it gains is " + listTimes(*t.FirstAdded)}
	}
	return []string{"no tick of the next year moves"}
}

func listTimes(times ...time.Time) string {
	if len(times) == 0 {
		return "none"
	}
	texts := make([]string, len(times))
	for i, t := range times {
		texts[i] = t.Format(time.RFC3339)
	}
	return strings.Join(texts, ", ")
}
