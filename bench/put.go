//go:build unix

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/cli/client"
	"github.com/solocron/solocron/scheduler"
	"github.com/solocron/solocron/scheduler/web"
)

// putting has a client put schedules through one of three replicas. put returns how many it stored.
func putting(put func(ctx context.Context, b *bench, url string) (stored int, took time.Duration, err error)) func(context.Context, *bench) (sample, error) {
	return func(ctx context.Context, b *bench) (sample, error) {
		others, err := b.startReplicas(ctx, 2, spec{Addr: b.redis.addr, Role: roleStored})
		defer killAll(others)
		if err != nil {
			return nil, err
		}
		cron, stop, err := runSolocron(ctx, b.redis.addr, []scheduler.Job{digest(doNothing)})
		if err != nil {
			return nil, err
		}
		defer stop()
		server := httptest.NewServer(web.Handler(cron, web.Config{}))
		defer server.Close()

		stored, took, err := put(ctx, b, server.URL)
		job, jobErr := cron.Job(ctx, "digest")
		if err := errors.Join(err, jobErr); err != nil {
			return nil, err
		} else if *job.Instances != stored {
			return nil, fmt.Errorf("there are %d schedules, of %d that were put", *job.Instances, stored)
		}
		result := sample{putRate: float64(stored) / took.Seconds()}
		result[longest], err = b.redis.longestScript(ctx)
		return result, err
	}
}

// putEach sends one request after another, over one connection.
func putEach(ctx context.Context, _ *bench, url string) (int, time.Duration, error) {
	const n = 5000
	api, err := client.New(url, "")
	began := time.Now()
	for i := 0; i < n && err == nil; i++ {
		_, err = api.PutSchedule(ctx, "digest", notSoon(i))
	}
	return n, time.Since(began), err
}

// putFile runs the command on a file with one bad line in the middle.
func putFile(ctx context.Context, b *bench, url string) (int, time.Duration, error) {
	const n = 100_000
	program, path := filepath.Join(b.scratch, "solocron"), filepath.Join(b.scratch, "schedules.jsonl")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", program, "github.com/solocron/solocron/cmd/solocron").CombinedOutput(); err != nil {
		return 0, 0, fmt.Errorf("building solocron: %w\n%s", err, out)
	}
	var text bytes.Buffer
	for i := range n + 1 {
		schedule := notSoon(i)
		if i == n/2 {
			schedule.Timezone = "Europe/Nowhere"
		}
		_ = json.NewEncoder(&text).Encode(schedule) // A buffer takes all.
	}
	if err := os.WriteFile(path, text.Bytes(), 0o600); err != nil {
		return 0, 0, err
	}
	began := time.Now()
	out, _ := exec.CommandContext(ctx, program, "schedule", "put", "digest", "--file", path, "--url", url).CombinedOutput()
	if !strings.Contains(string(out), fmt.Sprintf("%s:%d: timezone", path, n/2+1)) {
		return 0, 0, fmt.Errorf("the bad line is not named: %.500s", out)
	}
	return n, time.Since(began), nil
}
