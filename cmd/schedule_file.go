package cmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/client"
	"github.com/solocron/solocron/internal/cli/jsonl"
	"github.com/solocron/solocron/internal/cli/table"
	"github.com/solocron/solocron/scheduler"
)

// maxLine has room for 16 KiB of params with every character escaped.
const maxLine = 256 << 10

// A filePut is the state of schedule put --file.
type filePut struct {
	api      *client.Client
	name     string
	stderr   io.Writer
	progress *progressbar.ProgressBar

	// batch is the lines that have yet to be sent, the bad ones too so that all are named in order.
	batch []jsonl.Line
	job   string
	size  int

	Stored  int `json:"stored"`
	Refused int `json:"refused"`
}

// putFile stores the schedules of a file, for a job or else for the one that each line names.
func (a *app) putFile(c *cobra.Command, api *client.Client, job, path string, asJSON bool) error {
	p := &filePut{api: api, name: "stdin", stderr: a.stderr, job: job}
	input, size := a.stdin, int64(-1)
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return usageError(err)
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			size = info.Size()
		}
		input, p.name = file, path
	}
	p.progress = newProgress(a.stderr, size)
	err := p.putAll(c.Context(), io.TeeReader(input, p.progress), job == "")
	_ = p.progress.Clear() // It fails only if the terminal has gone.
	if err != nil {
		return fmt.Errorf("stopped after storing %s, and it is safe to put the whole file again: %w", counted(p.Stored, "schedule"), err)
	}
	if err := report(c, asJSON, p, "stored "+counted(p.Stored, "schedule")); err != nil || p.Refused == 0 {
		return err
	}
	return errors.New(counted(p.Refused, "line") + " could not be stored")
}

func (p *filePut) putAll(ctx context.Context, input io.Reader, linesNameJobs bool) error {
	for line, err := range jsonl.Read(input, maxLine) {
		if err != nil {
			return cmp.Or(p.send(ctx, linesNameJobs), err)
		}
		job := p.job
		if linesNameJobs && line.Fault == nil {
			var named struct{ Job string }
			if json.Unmarshal(line.Object, &named) != nil || named.Job == "" {
				line.Fault = errors.New(`job: the line names none, and nor does the command`)
			}
			job = cmp.Or(named.Job, job)
		}
		if job != p.job || len(p.batch) == client.MaxSchedules || p.size+len(line.Object) > client.MaxScheduleSize {
			if err := p.send(ctx, linesNameJobs); err != nil {
				return err
			}
		}
		p.batch, p.job, p.size = append(p.batch, line), job, p.size+len(line.Object)
	}
	return p.send(ctx, linesNameJobs)
}

// send stores the batch, and names its bad lines.
func (p *filePut) send(ctx context.Context, linesNameJobs bool) error {
	var objects [][]byte
	var sent []*jsonl.Line
	for i, line := range p.batch {
		if line.Fault == nil {
			objects, sent = append(objects, line.Object), append(sent, &p.batch[i])
		}
	}
	if len(objects) > 0 {
		refusals, err := p.api.PutSchedules(ctx, p.job, objects)
		if wrongJob := errors.Is(err, scheduler.ErrNotFound) || errors.Is(err, scheduler.ErrInvalid); err != nil && (!wrongJob || !linesNameJobs) {
			return err
		}
		for i, line := range sent {
			line.Fault = err
			if at, refused := slices.BinarySearchFunc(refusals, i, func(r client.Refusal, i int) int { return r.Index - i }); refused {
				line.Fault = errors.New(refusals[at].Error)
			}
		}
	}
	for _, line := range p.batch {
		if line.Fault == nil {
			p.Stored++
			continue
		}
		p.Refused++
		_ = p.progress.Clear()
		fmt.Fprintln(p.stderr, table.Clean(fmt.Sprintf("%s:%d: %v", p.name, line.Number, line.Fault)))
	}
	p.batch, p.size = p.batch[:0], 0
	return nil
}
