//go:build linux

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/solocron/solocron/internal/test/redistest"
)

// prologue starts each witnessed job. Descriptor 9 passes to every descendant,
// so its lock is free only when the whole tree is dead. A line is one write to
// a file opened for appending, so lines never mix.
const prologue = `cd '%s'
note() {
  at=$(date +%%s%%N) &&
  echo "$1 $SOLOCRON_JOB${SOLOCRON_KEY:+@$SOLOCRON_KEY} $SOLOCRON_RUN_ID $SOLOCRON_REPLICA $SOLOCRON_SCHEDULED $SOLOCRON_ATTEMPT $SOLOCRON_FENCE $at" >>witness
}
hold() { flock -s gate true; }
exec 9>>"%s.flock"
flock -n -E 99 9
[ $? != 99 ] || note overlap
note start
`

func (c *Cluster) witnessed(job Job) string {
	if job.Each == "replica" {
		for _, r := range c.Replicas {
			c.locks[job.Name+"@"+r.Name] = job.Name + "@" + r.Name
		}
		return fmt.Sprintf(prologue, c.dir, job.Name+"@$SOLOCRON_KEY") + job.Script
	}
	c.locks[job.Name] = cmp.Or(job.Pool, job.lock())
	return fmt.Sprintf(prologue, c.dir, c.locks[job.Name]) + job.Script
}

// Event is a line of the witness file.
type Event struct {
	Word                string // start, overlap, or what the script noted
	Job, RunID, Replica string
	Tick                time.Time
	Attempt             int
	Fence               int64
	At                  time.Time // by the true clock, which is Redis's too
}

// Late is how long after its tick the event came.
func (e Event) Late() time.Duration { return e.At.Sub(e.Tick) }

func (e Event) String() string {
	return fmt.Sprintf("%s (tick %s, attempt %d, fence %d, on %s at %s)", e.RunID,
		e.Tick.Format(time.TimeOnly), e.Attempt, e.Fence, e.Replica, e.At.UTC().Format("15:04:05.000"))
}

// Events returns the witness file, in order.
func (c *Cluster) Events() (events []Event) {
	c.t.Helper()
	data, err := os.ReadFile(c.path("witness"))
	check(c.t, err)
	for line := range strings.Lines(string(data)) {
		if !strings.HasSuffix(line, "\n") {
			break // still being written
		}
		var e Event
		var tick string
		var at int64
		if _, err = fmt.Sscan(line, &e.Word, &e.Job, &e.RunID, &e.Replica, &tick, &e.Attempt, &e.Fence, &at); err == nil {
			e.Tick, err = time.Parse(time.RFC3339, tick)
		}
		if err != nil {
			c.t.Fatalf("witness line %q: %v", line, err)
		}
		e.At = time.Unix(0, at)
		events = append(events, e)
	}
	return events
}

// Noted returns a job's events with this word, in order.
func (c *Cluster) Noted(job, word string) []Event {
	c.t.Helper()
	return slices.DeleteFunc(c.Events(), func(e Event) bool { return e.Job != job || e.Word != word })
}

// Starts returns a job's starts, in order.
func (c *Cluster) Starts(job string) []Event {
	c.t.Helper()
	return c.Noted(job, "start")
}

// AwaitNote waits for a job's nth event with this word, counting from 1.
func (c *Cluster) AwaitNote(job, word string, n int) Event {
	c.t.Helper()
	redistest.Eventually(c.t, fmt.Sprintf("%s number %d of %s", word, n, job), func() bool { return len(c.Noted(job, word)) >= n })
	return c.Noted(job, word)[n-1]
}

// AwaitStart waits for a job's nth start, counting from 1.
func (c *Cluster) AwaitStart(job string, n int) Event {
	c.t.Helper()
	return c.AwaitNote(job, "start", n)
}

// AwaitTick waits until a job starts a tick later than after, and returns the first such start.
func (c *Cluster) AwaitTick(job string, after time.Time) Event {
	c.t.Helper()
	for {
		starts := c.Starts(job)
		if i := slices.IndexFunc(starts, func(e Event) bool { return e.Tick.After(after) }); i >= 0 {
			return starts[i]
		}
		c.AwaitStart(job, len(starts)+1)
	}
}

// Dead reports whether no process of a job's lock is alive. It takes the file
// lock for an instant, so ask only while no run can start.
func (c *Cluster) Dead(job string) bool {
	c.t.Helper()
	file, err := os.OpenFile(c.path(c.locks[job]+".flock"), os.O_CREATE|os.O_RDONLY, 0o600)
	check(c.t, err)
	defer file.Close()
	return syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil
}

// tickless names the jobs whose runs are told apart by their ids alone, since two may have one tick.
var tickless = map[string]bool{"service": true, "join": true}

// violations returns each breach of the first three promises. locks has each job's lock.
func violations(events []Event, locks map[string]string) (found []string) {
	type attempt struct {
		job    string
		tick   int64
		number int
	}
	started := map[attempt]Event{}
	last := map[string]Event{} // by lock
	for _, e := range events {
		before := last[locks[e.Job]]
		if e.Word == "overlap" {
			found = append(found, fmt.Sprintf("overlap: %v began while a process of %v lived", e, before))
		}
		if e.Word != "start" {
			continue
		}
		key := attempt{e.Job, e.Tick.UnixNano(), e.Attempt}
		if first, ok := started[key]; ok && (first.RunID == e.RunID || !tickless[e.Job]) {
			found = append(found, fmt.Sprintf("twice: %v after %v", e, first))
		}
		if e.Late() < 0 {
			found = append(found, fmt.Sprintf("early: %v", e))
		}
		if e.Fence <= before.Fence {
			found = append(found, fmt.Sprintf("fence did not rise: %v after %v", e, before))
		}
		started[key], last[locks[e.Job]] = e, e
	}
	return found
}
