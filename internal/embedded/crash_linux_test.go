package embedded_test

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/solocron/solocron/internal/embedded"
	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/lock"
	"github.com/solocron/solocron/scheduler"
)

var kills = flag.Int("kills", 24, "how many times TestKillsAndWritesCutShort kills a replica")

// folderVariable makes the test binary a replica on that folder, until it is killed.
const folderVariable = "SOLOCRON_TEST_FOLDER"

func init() {
	if folder := os.Getenv(folderVariable); folder != "" {
		victim = func() { putAndLock(folder) }
	}
}

// newReplica returns one whose runs each say "run NAME@TICK FENCE".
func newReplica(store *embedded.Store, say func(...any)) *scheduler.Scheduler {
	s := must(scheduler.New(store.Client(), scheduler.Config{Durable: true, Logger: slog.New(slog.DiscardHandler)}))
	task := jobs.Func(func(_ context.Context, run jobs.Run) error {
		say("run", fmt.Sprint(run.Job, run.Key, "@", run.Scheduled.Unix()), run.Fence)
		return nil
	})
	must(0, s.Replace([]scheduler.Job{
		{Name: "tick", Schedule: []string{"* * * * * *"}, CatchUp: scheduler.CatchUpAll, LockTTL: time.Second, History: 1000, Task: task},
		{Name: "once", Each: scheduler.Each{Stored: true}, LockTTL: time.Second, Task: task},
	}))
	return s
}

// putAndLock keeps the store busy, and says on stdout whatever it has been promised.
func putAndLock(folder string) {
	ctx, say := context.Background(), func(words ...any) { fmt.Println(words...) }
	store := must(embedded.Open(folder))
	must(store.Share())
	s, locks := newReplica(store, say), lock.New(store.Client())
	go func() { _ = s.Run(ctx) }()
	for ; ; time.Sleep(time.Millisecond) {
		key := strconv.FormatUint(rand.Uint64(), 36)
		_, err := s.PutSchedule(ctx, "once", scheduler.Schedule{Key: key, Schedule: []string{"@at " + time.Now().Format(time.RFC3339)}})
		if err != nil {
			say("refused", err)
			continue
		}
		say("put", key)
		if held, err := locks.TryAcquire(ctx, key, lock.WithTTL(time.Second)); err == nil {
			say("grant", key, held.Fence())
			_ = held.Release(ctx)
		}
	}
}

// A witness hears all the lives of one folder's replica.
type witness struct {
	t      *testing.T
	folder string

	mu    sync.Mutex
	heard map[string][]string // This has the subjects of each verb.
	// floor is the highest fence of the earlier lives, and top that of all.
	floor, top int64
}

// newWitness has the folder see a tick first, since a one-off from before a store's first start is not run.
func newWitness(t *testing.T) *witness {
	w := &witness{t: t, folder: t.TempDir(), heard: map[string][]string{}}
	w.audit()
	return w
}

func (w *witness) hear(line string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	verb, subject, _ := strings.Cut(strings.TrimSpace(line), " ")
	if verb == "run" || verb == "grant" {
		name, number, _ := strings.Cut(subject, " ")
		fence := must(strconv.ParseInt(number, 10, 64))
		if slices.Contains(w.heard[verb], name) || fence <= w.floor {
			w.t.Errorf("%q came twice, or with a fence that is not above %d", line, w.floor)
		}
		subject, w.top = name, max(w.top, fence)
	}
	w.heard[verb] = append(w.heard[verb], subject)
}

func (w *witness) all(verb string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.heard[verb])
}

func (w *witness) awaitAnother(verb string) {
	w.t.Helper()
	before := len(w.all(verb))
	redistest.Eventually(w.t, "another "+verb, func() bool { return len(w.all(verb)) > before })
}

// live starts the replica, calls during once it has had a put acknowledged, and kills it.
func (w *witness) live(during func(pid int)) {
	w.t.Helper()
	lines, out, err := os.Pipe()
	must(0, err)
	defer lines.Close()
	command := exec.Command(os.Args[0])
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), folderVariable+"="+w.folder), out, os.Stderr
	process := redistest.Spawn(w.t, command)
	_ = out.Close()
	var listener sync.WaitGroup
	listener.Go(func() {
		for scanner := bufio.NewScanner(lines); scanner.Scan(); {
			w.hear(scanner.Text())
		}
	})
	defer func() {
		process.Kill()
		listener.Wait()
		w.floor = w.top
	}()
	w.awaitAnother("put")
	during(process.PID())
}

// audit starts the replica once more, and expects a record of every put and of every tick.
func (w *witness) audit() {
	t := w.t
	store := must(embedded.Open(w.folder))
	defer store.Close()
	s, opened := newReplica(store, func(words ...any) { w.hear(fmt.Sprintln(words...)) }), time.Now()
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = s.Run(ctx) })
	defer running.Wait()
	defer stop()

	history := func(name string) []scheduler.Run {
		runs, _, _ := s.History(ctx, name, scheduler.HistoryQuery{Limit: 1000})
		return runs
	}
	ended := func(r scheduler.Run) bool { return r.Status == scheduler.RunSucceeded || r.Status == scheduler.RunLost }
	for _, key := range w.all("put") {
		redistest.Eventually(t, "a record of "+key, func() bool { return slices.ContainsFunc(history("once@"+key), ended) })
	}
	redistest.Eventually(t, "the ticks to be caught up", func() bool {
		return slices.ContainsFunc(history("tick"), func(r scheduler.Run) bool { return r.Scheduled.After(opened) && ended(r) })
	})
	ticks := history("tick")
	for i := 1; i < len(ticks); i++ {
		if !ended(ticks[i]) || ticks[i-1].Scheduled.Sub(ticks[i].Scheduled) != time.Second {
			t.Errorf("the tick after %+v is %v", ticks[i], ticks[i-1].Scheduled)
		}
	}
}

// limitFile makes a process's writes stop at an offset, in the middle of one if need be.
func limitFile(pid int, offset uint64) {
	must(0, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: offset, Max: unix.RLIM_INFINITY}, nil))
}

func TestKillsAndWritesCutShort(t *testing.T) {
	t.Parallel()
	const folders = 2
	var all sync.WaitGroup
	for i := range folders {
		all.Go(func() {
			t.Run(strconv.Itoa(i), func(t *testing.T) {
				w := newWitness(t)
				for life := range *kills / folders {
					w.live(func(pid int) {
						switch life % 4 {
						case 1:
							w.awaitAnother("grant")
						case 2:
							w.awaitAnother("run")
						case 3:
							// The headers, in the first two pages, are written whole or not at all.
							headers, size := int64(2*os.Getpagesize()), must(os.Stat(filepath.Join(w.folder, "solocron.db"))).Size()
							limitFile(pid, uint64(headers+rand.Int64N(size/2)))
						}
						time.Sleep(rand.N(30 * time.Millisecond))
					})
				}
				w.audit()
			})
		})
	}
	all.Wait()
}

func TestAFullDiskFailsClosedAndRecovers(t *testing.T) {
	t.Parallel()
	w := newWitness(t)
	w.live(func(pid int) {
		guest := redistest.Open(t, redisconn.FolderURL(w.folder))
		limitFile(pid, uint64(2*os.Getpagesize()))
		redistest.Eventually(t, "a refusal that names the cause", func() bool {
			return slices.ContainsFunc(w.all("refused"), func(text string) bool {
				return strings.Contains(text, "free space") && strings.Contains(text, "solocron.db")
			})
		})
		if held, err := lock.New(guest).TryAcquire(t.Context(), "a"); err == nil {
			t.Errorf("fence %d was granted", held.Fence())
		}
		limitFile(pid, unix.RLIM_INFINITY)
		w.awaitAnother("grant")
		w.awaitAnother("run")
	})
	w.audit()
}
