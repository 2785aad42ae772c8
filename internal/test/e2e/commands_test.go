//go:build linux

package e2e

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler"
)

// cliCommand prepares a command of solocron that talks to r.
func cliCommand(r *Replica, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 2*redistest.Patience)
	r.c.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, Binary(r.c.t), args...)
	cmd.Env = []string{"SOLOCRON_URL=" + r.Addr}
	return cmd
}

// cli runs a command, demands its exit code, and returns what it printed.
func cli(r *Replica, code int, args ...string) (stdout, stderr string) {
	r.c.t.Helper()
	var out, errOut bytes.Buffer
	cmd := cliCommand(r, args...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		r.c.t.Fatalf("solocron %v: %v, want exit code %d\n%s%s", args, err, code, &out, &errOut)
	}
	return out.String(), errOut.String()
}

func wantMatch(t *testing.T, text, pattern string) {
	t.Helper()
	if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
		t.Errorf("no match for %q in:\n%s", pattern, text)
	}
}

func TestTriggerFollowAndCancelThroughOtherReplicas(t *testing.T) {
	_, c := setUp(t, Job{Name: "slow", LockTTL: longTTL, Script: `echo "hello from $SOLOCRON_REPLICA"; note spoke; hold`})
	c.Start("a", "b", "c")
	asked := time.Now()
	id, _ := cli(c.Replica("a"), 0, "trigger", "slow")
	start := c.AwaitStart("slow", 1)
	within(t, "trigger", start.At.Sub(asked), time.Second)
	if id != start.RunID+"\n" {
		t.Errorf("trigger printed %q for %v", id, start)
	}
	others := c.Others(c.Replica(start.Replica))

	follow := cliCommand(others[0], "logs", "slow", "-f")
	pipe, err := follow.StdoutPipe()
	check(t, err)
	check(t, follow.Start())
	line, _ := bufio.NewReader(pipe).ReadString('\n')
	wantMatch(t, line, "^hello from "+start.Replica+"$")
	within(t, "output on another replica", time.Since(c.AwaitNote("slow", "spoke", 1).At), time.Second)

	status, _ := cli(others[1], 0, "status")
	wantMatch(t, status, `^slow .* running +`+start.Replica+` `)
	wantMatch(t, others[1].Await("/metrics", http.StatusOK), `^solocron_job_state{job_name="slow",state="running"} 1$`)
	_, refusal := cli(others[1], 1, "trigger", "slow")
	wantMatch(t, refusal, "overlap: skip")

	asked = time.Now()
	cli(others[1], 0, "cancel", "slow")
	within(t, "cancel", wantEnd(others[0], start.RunID, scheduler.RunCanceled).FinishedAt.Sub(asked), time.Second)
	_, _ = io.Copy(io.Discard, pipe)
	check(t, follow.Wait())

	history, _ := cli(others[0], 0, "history", "slow", "--status", "canceled", "--since", "1h")
	wantMatch(t, history, `canceled .* manual +1 +`+start.RunID)
	output, _ := cli(others[0], 0, "logs", start.RunID)
	wantMatch(t, output, "^hello from ")
	answer, note := cli(others[0], 0, "cancel", "slow")
	wantMatch(t, answer+note, `^nothing to cancel of slow; .*\n$`)
}

func TestTriggerWaitsThroughRetries(t *testing.T) {
	_, c := setUp(t,
		Job{Name: "flaky", Retries: 1, Backoff: 100 * time.Millisecond, Script: `echo "$SOLOCRON_ATTEMPT $SOLOCRON_SCHEDULED"; [ "$SOLOCRON_ATTEMPT" = 2 ]`},
		Job{Name: "broken", Script: "echo no; exit 3"},
	)
	a := c.Start("a", "b").Replica("a")
	output, _ := cli(a, 0, "trigger", "flaky", "--wait", "--at", "2020-01-01T03:30:00+01:00")
	if want := "1 2020-01-01T02:30:00Z\n2 2020-01-01T02:30:00Z\n"; output != want {
		t.Errorf("output %q, want %q", output, want)
	}

	record, stderr := cli(a, 1, "trigger", "broken", "--wait", "--json")
	wantMatch(t, stderr, `^no\nsolocron: run broken-\S+ failed: exit status 3$`)
	var run scheduler.Run
	if err := json.Unmarshal([]byte(record), &run); err != nil || run.Status != scheduler.RunFailed {
		t.Errorf("%v in %s", err, record)
	}

	_, stderr = cli(a, 1, "trigger", "flakey")
	wantMatch(t, stderr, `\bflaky\b`)
	names, _ := cli(a, 0, "__complete", "logs", "fl")
	wantMatch(t, names, `\Aflaky\t?\n:4$`)
}

func TestBackfillRunsInOrder(t *testing.T) {
	_, c := setUp(t, Job{Name: "yearly", Schedule: "@yearly"})
	a := c.Start("a", "b", "c").Replica("a")
	out, _ := cli(a, 0, "backfill", "yearly", "--from", "2018-01-01", "--to", "2021-01-01", "--dry-run")
	wantMatch(t, out, "^would queue 4 ticks of yearly, from 2018-01-01T00:00:00Z through 2021-01-01T00:00:00Z$")
	_, refusal := cli(a, 1, "cancel", "yearly", "--backfill")
	wantMatch(t, refusal, "no backfill")
	out, _ = cli(a, 0, "backfill", "yearly", "--from", "2018-01-01T00:00:00Z", "--to", "2021-01-01")
	wantMatch(t, out, "^queued 4 ticks of yearly$")
	c.AwaitStart("yearly", 4)
	for i, start := range c.Starts("yearly") {
		if start.Tick.UTC().Year() != 2018+i {
			t.Errorf("run %d is %v", i, start)
		}
	}
	cli(a, 2, "backfill", "yearly", "--from", "2021-01-01T00:00:00Z", "--to", "2018-01-01T00:00:00Z")
}

func TestPauseAndResumeThroughOtherReplicas(t *testing.T) {
	_, c := setUp(t, quick)
	c.Start("a", "b", "c")
	a, b := c.Replica("a"), c.Replica("b")
	for _, target := range []string{"quick", "--all"} {
		goOn(c, 0)
		cli(a, 0, "pause", target, "--reason", "moving house")
		wantNoStart(c, time.Now(), 2*time.Second)
		status, _ := cli(b, 0, "status")
		wantMatch(t, status, `^quick .* paused .*moving house`)

		resumed := time.Now()
		cli(b, 0, "resume", target)
		within(t, "the first tick after resume "+target, goOn(c, 0).At.Sub(resumed), 2*time.Second)
	}

	cli(a, 0, "pause", "--all")
	_, note := cli(b, 0, "resume", "quick")
	wantMatch(t, note, "cluster is still paused")
	cli(a, 0, "pause", "--all", "--for", "1s")
	goOn(c, time.Second)
}

func TestResumeTellsOfAnInstanceThatStaysPaused(t *testing.T) {
	_, c := setUp(t, Job{Name: "shard@a", Each: []string{"a", "b"}})
	c.Start("a")
	a := c.Replica("a")
	cli(a, 0, "pause", "shard@a")
	cli(a, 0, "pause", "shard")
	_, note := cli(a, 0, "resume", "shard")
	wantMatch(t, note, "Still paused by name: 1 instance")

	cli(a, 0, "resume", "shard@a")
	cli(a, 0, "pause", "--all")
	if _, note := cli(a, 0, "resume", "shard"); strings.Contains(note, "by name") {
		t.Errorf("with only the cluster paused, resume says %q", note)
	}
}

func TestCommandsSayWhatIsOutOfReach(t *testing.T) {
	server, c := setUp(t, long)
	a := c.Add("a")
	a.Token = "s3cret-s3cret-s3cret"
	a.Start().AwaitReady()
	c.AwaitStart(long.Name, 1)
	_, stderr := cli(a, 1, "status")
	wantMatch(t, stderr, "--token")

	server.Kill()
	stdout, stderr := cli(a, 1, "status", "--token", a.Token)
	wantMatch(t, stdout, `^long .* running `)
	wantMatch(t, stderr, "cannot reach Redis")

	a.Kill()
	if _, stderr = cli(a, 1, "status"); !strings.Contains(stderr, "no answer from http://"+a.Addr) {
		t.Errorf("the error does not name the URL: %s", stderr)
	}
}
