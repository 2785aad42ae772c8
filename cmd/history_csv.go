package cmd

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/cli/client"
	"github.com/solocron/solocron/scheduler"
)

// csvColumns have the names of a run's JSON fields.
var csvColumns = []string{
	"id", "job", "key", "scheduled", "through", "ticks", "attempt", "cause", "status", "replica", "fence",
	"started_at", "finished_at", "exit_code", "error", "params", "by",
}

// writeCSV writes each page as it comes.
func writeCSV(out io.Writer, pages iter.Seq2[client.History, error]) error {
	w := csv.NewWriter(out)
	rows := [][]string{csvColumns}
	for page, err := range pages {
		if err != nil {
			return err
		}
		for _, run := range page.Runs {
			rows = append(rows, csvRow(run))
		}
		if err := w.WriteAll(rows); err != nil {
			return err
		}
		rows = nil
	}
	return nil
}

func csvRow(run scheduler.Run) []string {
	moment := func(t *time.Time) string {
		if t == nil {
			return ""
		}
		return t.UTC().Format(time.RFC3339Nano)
	}
	var exit string
	if run.ExitCode != nil {
		exit = strconv.Itoa(*run.ExitCode)
	}
	var params []byte
	if run.Params != nil {
		params, _ = json.Marshal(run.Params) // A map of text cannot fail.
	}
	return []string{
		inert(run.ID), inert(run.Job), inert(run.Key), moment(&run.Scheduled), moment(run.Through), strconv.FormatInt(run.Ticks, 10),
		strconv.Itoa(run.Attempt), string(run.Cause), string(run.Status), inert(run.Replica), strconv.FormatInt(run.Fence, 10),
		moment(run.StartedAt), moment(run.FinishedAt), exit, inert(run.Error), string(params), inert(run.By),
	}
}

// inert puts an apostrophe before text that a spreadsheet would run as a formula.
func inert(text string) string {
	if trimmed := strings.TrimSpace(text); trimmed != "" && strings.ContainsRune("=+-@＝＋－＠", []rune(trimmed)[0]) {
		return "'" + text
	}
	return text
}
