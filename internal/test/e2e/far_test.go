//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/fartest"
	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler"
)

// A place is where far jobs run. It shares the witness's folder with the test.
type place struct {
	// put moves a job there.
	put func(Job) Job
	// breakLink ends the links that are open, and lets new ones be made.
	breakLink func()
	// leftovers names what runs have left there.
	leftovers func() []string
}

var places = map[string]func(*Cluster) place{
	"container": func(c *Cluster) place { return inEngine(c, fartest.StartEngine(c.t), false) },
	"exec":      func(c *Cluster) place { return inEngine(c, fartest.StartEngine(c.t), true) },
	"ssh":       overSSH,
}

func inEngine(c *Cluster, engine *fartest.Engine, exec bool) place {
	client, breakLink := tracked(c, engine.Client)
	var shares []string
	for _, dir := range witnessFolders(c) {
		shares = append(shares, "--volume="+dir+":"+dir)
	}
	settings := Container{Image: fartest.Busybox, Engine: client, Args: slices.Concat(shares, fartest.RunArgs)}
	if exec {
		engine.Serve("app", shares...)
		settings = Container{Exec: "app", Engine: client}
	}
	return place{
		put:       func(j Job) Job { j.Container = &settings; return j },
		breakLink: breakLink,
		leftovers: func() []string {
			return slices.DeleteFunc(engine.Containers(), func(name string) bool { return name == "app" })
		},
	}
}

// witnessFolders returns what a container needs of this machine to run the witness, since BusyBox has no flock.
func witnessFolders(c *Cluster) []string {
	libraries, err := filepath.Glob("/lib*")
	check(c.t, err)
	return append(libraries, "/usr", "/bin", c.dir)
}

// tracked returns a client whose latest call for a link can be killed.
func tracked(c *Cluster, client []string) (wrapped []string, kill func()) {
	script, pidFile := c.path("client"), c.path("client.pid")
	text := fmt.Sprintf("#!/bin/sh\ncase \"$*\" in *far-guardian*) echo $$ >'%s';; esac\nexec \"$@\"\n", pidFile)
	check(c.t, os.WriteFile(script, []byte(text), 0o600))
	return append([]string{"sh", script}, client...), func() {
		text, err := os.ReadFile(pidFile)
		check(c.t, err)
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		check(c.t, err)
		check(c.t, syscall.Kill(pid, syscall.SIGKILL))
	}
}

func overSSH(c *Cluster) place {
	sshd := fartest.StartSSHD(c.t)
	return place{
		put:       func(j Job) Job { j.SSH = &SSH{Host: fartest.Host, Args: sshd.Args, Solocron: Binary(c.t)}; return j },
		breakLink: func() { sshd.Proxy.Cut(); sshd.Proxy.Heal() },
		leftovers: func() []string { return nil },
	}
}

// atEachPlace runs a test with a cluster that has no jobs yet.
func atEachPlace(t *testing.T, test func(*testing.T, *Cluster, place)) {
	t.Parallel()
	for name, start := range places {
		t.Run(name, func(t *testing.T) {
			_, c := setUp(t)
			test(t, c, start(c))
		})
	}
}

// farTTL leaves a busy machine time to start a container under a lease.
const farTTL = 6 * time.Second

func TestFarHolderFails(t *testing.T) {
	atEachPlace(t, func(t *testing.T, c *Cluster, p place) {
		c.Jobs, c.Proxied = []Job{p.put(tree.withTTL(farTTL))}, true
		c.Start("a", "b", "c", "d")
		var fallen []*Replica
		for i, fail := range []func(*Replica){(*Replica).Kill, (*Replica).Freeze, func(r *Replica) { r.Proxy.Blackhole() }} {
			holder := c.Replica(c.AwaitNote("tree", "settled", i+1).Replica)
			fail(holder)
			fallen = append(fallen, holder)
		}
		last := c.AwaitNote("tree", "settled", 4)
		survivor := c.Replica(last.Replica)
		for _, start := range c.Starts("tree")[:3] {
			wantEnd(survivor, start.RunID, scheduler.RunLost)
		}
		for _, r := range append(fallen, survivor) {
			r.Kill()
		}
		redistest.Eventually(t, "nothing is left", func() bool { return c.Dead("tree") && len(p.leftovers()) == 0 })
	})
}

func TestFarJobIsWhole(t *testing.T) {
	atEachPlace(t, func(t *testing.T, c *Cluster, p place) {
		const secret = "s3cret in the env"
		talker := Job{Name: "talker", LockTTL: longTTL, Env: map[string]string{"KEY": secret}, Dir: "/etc", Stdin: "from stdin\n", Retries: 1, Backoff: time.Millisecond,
			Command: `echo "$KEY, $PWD, $E2E_CLOCK, $SOLOCRON_FENCE"; cat >&2; echo "[$HIDDEN]"; seq 20000 | tail -n 1; exit $((SOLOCRON_ATTEMPT + 5))`}
		talker.Secrets = map[string]string{"HIDDEN": "hunter2"}
		held := Job{Name: "held", LockTTL: longTTL, Env: talker.Env, Script: "trap 'note told; exit 0' TERM; echo before; note settled; hold & wait; echo after"}
		stopped := held
		stopped.Name = "stopped"
		c.Jobs = []Job{p.put(talker), p.put(held), p.put(stopped)}
		r := c.Start("a").Replica("a")

		first := wantEnd(r, r.Trigger("talker"), scheduler.RunFailed)
		output := r.Await("/api/v1/runs/"+first.ID+"/output", 200)
		for _, want := range []string{fmt.Sprintf("%s, /etc, , %d\n", secret, first.Fence), "from stdin\n", "[***]\n", "20000\n"} {
			if !strings.Contains(output, want) {
				t.Errorf("the output lacks %q:\n%s", want, output)
			}
		}
		if first.ExitCode == nil || *first.ExitCode != 6 || first.CPUSeconds <= 0 || first.MaxRSSBytes < 100<<10 {
			t.Errorf("the record is %+v", first)
		}
		if retry := wantEnd(r, first.RetryID, scheduler.RunFailed); retry.Error != "exit status 7" {
			t.Errorf("the retry ended with %q", retry.Error)
		}

		canceled := r.Trigger("stopped")
		c.AwaitNote("stopped", "settled", 1)
		wantInNoArguments(t, secret)
		r.Post("/api/v1/jobs/stopped/cancel", "")
		wantEnd(r, canceled, scheduler.RunCanceled)
		c.AwaitNote("stopped", "told", 1)

		survivor := r.Trigger("held")
		c.AwaitNote("held", "settled", 1)
		redistest.Eventually(t, "the output is live", func() bool { return r.Await("/api/v1/runs/"+survivor+"/output", 200) == "before\n" })
		p.breakLink()
		c.Release()
		wantEnd(r, survivor, scheduler.RunSucceeded)
		if output := r.Await("/api/v1/runs/"+survivor+"/output", 200); output != "before\nafter\n" {
			t.Errorf("across a break in the link, the output is %q", output)
		}
		redistest.Eventually(t, "nothing is left", func() bool { return len(p.leftovers()) == 0 })
	})
}

func wantInNoArguments(t *testing.T, secret string) {
	paths, err := filepath.Glob("/proc/[0-9]*/cmdline")
	check(t, err)
	for _, path := range paths {
		if args, _ := os.ReadFile(path); strings.Contains(string(args), secret) {
			t.Errorf("a secret is among the arguments %q", args)
		}
	}
}

func TestLinkStalls(t *testing.T) {
	_, c := setUp(t)
	sshd := fartest.StartSSHD(t)
	job := tree.withTTL(farTTL)
	job.SSH = &SSH{Host: fartest.Host, Args: sshd.Args, Solocron: Binary(t)}
	c.Jobs = []Job{job}
	r := c.Start("a").Replica("a")
	first := c.AwaitNote("tree", "settled", 1)
	sshd.Proxy.Blackhole()
	if run := wantEnd(r, first.RunID, scheduler.RunLost); !strings.Contains(run.Error, "the link to the far side was lost") {
		t.Errorf("the reason is %q", run.Error)
	}
	if !c.Dead("tree") {
		t.Error("the run was recorded while its tree lived")
	}
}

func TestForgetWaitsForFarRuns(t *testing.T) {
	_, c := setUp(t)
	c.Jobs = []Job{overSSH(c).put(tree.withTTL(longTTL))}
	c.Start("a", "b")
	holder := c.Replica(c.AwaitNote("tree", "settled", 1).Replica)
	holder.Kill()
	other := c.Others(holder)[0]
	redistest.Eventually(t, "the holder is forgotten", func() bool {
		code, _ := other.Request("POST", "/api/v1/replicas/"+holder.Name+"/forget")
		return code != 409
	})
	c.AwaitStart("tree", 2) // The witness would see an overlap.
}

func TestCleanupComesBetweenRuns(t *testing.T) {
	_, c := setUp(t)
	job := tree
	job.Cleanup = fmt.Sprintf(`cd '%s'; echo "$SOLOCRON_ATTEMPT" >>cleanups; test -e mended`, c.dir)
	job.Backoff = time.Millisecond
	c.Jobs = []Job{job}
	c.Start("a", "b")
	holder := c.Replica(c.AwaitNote("tree", "settled", 1).Replica)
	holder.Kill()
	other := c.Others(holder)[0]
	redistest.Eventually(t, "/status tells of the cleanup", func() bool {
		return slices.ContainsFunc(other.Status().Blockers, func(b scheduler.Blocker) bool { return b.Kind == scheduler.BlockedByCleanup })
	})
	if starts := c.Starts("tree"); len(starts) != 1 {
		t.Fatalf("the job ran before its cleanup had succeeded: %v", starts)
	}
	check(t, os.WriteFile(c.path("mended"), nil, 0o600))
	next := c.AwaitStart("tree", 2)
	cleaned := slices.ContainsFunc(other.History("tree"), func(run scheduler.Run) bool {
		return run.Cause == scheduler.CauseCleanup && run.Status == scheduler.RunSucceeded && run.Fence < next.Fence
	})
	if !cleaned || other.Job("tree").LastSuccessAt != nil {
		t.Errorf("the job is %+v, and its history %+v", other.Job("tree"), other.History("tree"))
	}
}
