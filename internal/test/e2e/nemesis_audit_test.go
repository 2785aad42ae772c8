//go:build linux

package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/ledger"
	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler"
)

const (
	// A bystander starts within prompt of its tick while Redis is undisturbed,
	// and within its own TTL and settled once Redis is back.
	prompt, settled = time.Second, 4 * time.Second

	// balancing is how long the ledger may take to balance once all is well.
	balancing = 2 * time.Minute
)

// A period is a span of true time.
type period struct{ from, to time.Time }

// upset runs a fault of Redis, which may hold up any job for a while.
func (n *nemesis) upset(fault func()) {
	from := time.Now()
	fault()
	n.upsets = append(n.upsets, period{from, time.Now().Add(bystander.LockTTL + settled)})
}

// serveWebhook returns the URL of a webhook that passes alerts to a notifier.
func serveWebhook(t *testing.T, to scheduler.Notifier) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var alert scheduler.Alert
		if json.NewDecoder(req.Body).Decode(&alert) != nil || to.Notify(req.Context(), alert) != nil {
			w.WriteHeader(http.StatusBadRequest) // its sender was killed
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// resync waits until jobs run a tick later than after, and accounts for their ticks from there on.
func (n *nemesis) resync(after time.Time, jobs ...Job) {
	n.putSchedules() // Redis may have been emptied.
	for _, job := range jobs {
		if tick := n.c.AwaitTick(job.Name, after).Tick; tick.After(n.since[job.Name]) {
			n.since[job.Name] = tick
		}
	}
}

// accountFor checks a target's history against the witness, up to its latest start.
func (n *nemesis) accountFor(job Job) {
	if from, ok := n.since[job.Name]; ok {
		starts := n.c.Starts(job.Name)
		n.spared.Account(job.Name, time.Second, from, starts[len(starts)-1].Tick)
	}
}

// audit checks that all accepted work has ended in a run or in a record.
func (n *nemesis) audit() {
	for _, job := range n.targets {
		n.accountFor(job)
	}
	if n.mixed {
		return
	}
	for before := time.Now(); ; time.Sleep(time.Second / 2) {
		books := ledger.Books{}
		for _, job := range n.c.Jobs {
			books[job.Name] = ledger.Book{Records: n.spared.History(job.Name), Then: func(scheduler.Run) []string { return job.Then }}
		}
		open := n.ledger.Open(books, before)
		if len(open) == 0 {
			return
		}
		if time.Since(before) > balancing {
			n.t.Fatalf("the ledger does not balance:\n%s", strings.Join(open, "\n"))
		}
	}
}

// auditBystander checks that the faults of others did not hold the bystander up.
func (n *nemesis) auditBystander() {
	starts := n.c.Starts(bystander.Name)
	var worst time.Duration
	for i, start := range starts[1:] {
		due := starts[i].Tick.Add(time.Second)
		for _, upset := range n.upsets {
			if upset.from.Before(start.At) && upset.from.Before(due.Add(prompt+slack)) && upset.to.After(due) {
				due = upset.to
			}
		}
		worst = max(worst, start.At.Sub(due))
	}
	within(n.t, "the bystander's longest wait", worst, prompt)
}

// auditRelations checks that the join and the service go on, and that no success was used twice.
func (n *nemesis) auditRelations(calm time.Time) {
	n.c.AwaitTick(joiner.Name, calm)
	redistest.Eventually(n.t, "the service runs", func() bool { return n.spared.Job(service.Name).State == scheduler.StateRunning })
	joined, err := os.ReadFile(n.c.path("joined"))
	check(n.t, err)
	used := map[string]bool{}
	for id := range strings.FieldsSeq(string(joined)) {
		if used[id] {
			n.t.Errorf("the join has used %s twice", id)
		}
		used[id] = true
	}
}

// finish checks that every job still runs, and that no record is left running.
func (n *nemesis) finish() {
	n.awaitReady()
	calm := time.Now()
	for _, job := range slices.Concat(n.targets, n.farJobs, []Job{bystander}) {
		n.c.AwaitTick(job.Name, calm)
	}
	n.audit()
	if !n.mixed {
		for _, r := range n.victims {
			name := onEachVictim.Name + "@" + r.Name
			n.c.AwaitTick(name, calm)
			if i := slices.IndexFunc(n.c.Starts(name), func(e Event) bool { return e.Replica != r.Name }); i >= 0 {
				n.t.Errorf("%v ran on another replica than its own", n.c.Starts(name)[i])
			}
		}
		n.auditBystander()
		n.auditRelations(calm)
	}
	for _, job := range n.c.Jobs {
		for _, run := range n.spared.History(job.Name) {
			if run.Status == scheduler.RunRunning && job.Name != service.Name {
				n.spared.AwaitEnd(run.ID)
			}
		}
	}
}
