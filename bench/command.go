//go:build unix

package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"time"

	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

// clockCommand prints the moment at which it runs.
var clockCommand = []string{"date", "+%s%N"}

func lateness(output []byte, tick time.Time) (float64, error) {
	nanos, err := strconv.ParseInt(string(bytes.TrimSpace(output)), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("this row needs a date that knows %%N: %w", err)
	}
	return ms(time.Unix(0, nanos).Sub(tick)), nil
}

func commandJob(ctx context.Context, b *bench) (sample, error) {
	job := scheduler.Job{Name: "clock", Schedule: []string{eachSecond}, Task: jobs.Command{Args: clockCommand}}
	cron, stop, err := runSolocron(ctx, b.redis.addr, []scheduler.Job{job})
	if err != nil {
		return nil, err
	}
	defer stop()
	if err := sleep(ctx, b.window+time.Second); err != nil {
		return nil, err
	}
	runs, _, err := cron.History(ctx, job.Name, scheduler.HistoryQuery{Status: scheduler.RunSucceeded, Limit: int(b.window.Seconds())})
	if err != nil {
		return nil, err
	}
	late := make([]float64, len(runs))
	for i, run := range runs {
		var output bytes.Buffer
		if err := cron.Output(ctx, run.ID, &output); err != nil {
			return nil, err
		}
		if late[i], err = lateness(output.Bytes(), run.Scheduled); err != nil {
			return nil, err
		}
	}
	return sample{lateMedian: median(late)}, nil
}

func bareExec(ctx context.Context, b *bench) (sample, error) {
	late := make([]float64, int(b.window.Seconds()))
	for i := range late {
		tick := time.Now().Truncate(time.Second).Add(time.Second)
		time.Sleep(time.Until(tick))
		output, err := exec.CommandContext(ctx, clockCommand[0], clockCommand[1:]...).Output()
		if err != nil {
			return nil, err
		}
		if late[i], err = lateness(output, tick); err != nil {
			return nil, err
		}
	}
	return sample{lateMedian: median(late)}, nil
}
