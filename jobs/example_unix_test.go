//go:build unix

package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/solocron/solocron/jobs"
)

func ExampleCommand() {
	task := jobs.Command{
		Script: `echo "saving $DATABASE-$SOLOCRON_DATE.dump"; exit 3`,
		Env:    map[string]string{"DATABASE": "shop"},
	}

	// A scheduler makes this call at each tick.
	run := jobs.Run{Scheduled: time.Date(2030, time.March, 1, 2, 30, 0, 0, time.UTC), Output: os.Stdout}
	err := task.Run(context.Background(), run)
	if exit, ok := errors.AsType[*jobs.ExitError](err); ok {
		fmt.Println("code", exit.Code)
	}
	// Output:
	// saving shop-2030-03-01.dump
	// code 3
}
