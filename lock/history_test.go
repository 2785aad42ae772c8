package lock_test

import (
	"context"
	"flag"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/lock"
)

var (
	historyFor  = flag.Duration("history.for", 8*time.Second, "how long TestHistoryUnderFaults injects faults")
	historySeed = flag.Uint64("history.seed", 1, "the seed of TestHistoryUnderFaults")
)

// A step is a holder's entry into the guarded section, or its exit.
type step struct {
	enter bool
	place int
	fence int64
}

// semaphore is the specification: each of limit places has one holder at a time,
// under rising fences. Its state is the last step of each place.
func semaphore(limit int) porcupine.Model {
	return porcupine.Model{
		Init:  func() any { return make([]step, limit) },
		Equal: func(a, b any) bool { return slices.Equal(a.([]step), b.([]step)) },
		Step: func(state, input, _ any) (bool, any) {
			places, next := slices.Clone(state.([]step)), input.(step)
			if next.place < 1 || next.place > limit {
				return false, places
			}
			last := places[next.place-1]
			places[next.place-1] = next
			if next.enter {
				return !last.enter && next.fence > last.fence, places
			}
			return last.enter && next.fence == last.fence, places
		},
	}
}

// A history records when holders believed that they had the lock.
type history struct {
	start time.Time
	mu    sync.Mutex
	steps []porcupine.Operation
}

func (h *history) now() int64 { return int64(time.Since(h.start)) }

// hold works while more says so, or until the lease ends. The section runs to the
// last look that found the lease alive, which spares the test's own delays.
func (h *history) hold(lease *lock.Lease, more func() bool) {
	entered, alive := h.now(), int64(0)
	for now := entered; lease.Context().Err() == nil; now = h.now() {
		if alive = now; !more() {
			break
		}
		time.Sleep(time.Millisecond)
	}
	if alive == 0 {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.steps = append(h.steps,
		porcupine.Operation{Input: step{true, lease.Place(), lease.Fence()}, Call: entered, Return: entered},
		porcupine.Operation{Input: step{false, lease.Place(), lease.Fence()}, Call: alive, Return: alive})
}

func TestHistoryUnderFaults(t *testing.T) {
	t.Parallel()
	for _, limit := range []int{1, 3} {
		t.Run("limit "+strconv.Itoa(limit), func(t *testing.T) {
			t.Parallel()
			checkHistoryUnderFaults(t, limit)
		})
	}
}

func checkHistoryUnderFaults(t *testing.T, limit int) {
	const ttl = time.Second
	url := redistest.URL(t)
	h := &history{start: time.Now()}
	ctx, stop := context.WithCancel(t.Context())
	var actors sync.WaitGroup
	defer actors.Wait()
	defer stop()

	admin := open(t, url)
	var victim atomic.Pointer[redistest.Proxy] // its client does not let go
	proxies := map[string]*redistest.Proxy{}
	for i, name := range []string{"a", "b", "c", "d"} {
		proxy := redistest.NewProxy(t, url)
		proxies[name] = proxy
		locks := open(t, proxy.URL(), lock.WithTTL(ttl), lock.WithHolder(name), lock.WithLimit(limit))
		for j := range 2 {
			random := rand.New(rand.NewPCG(*historySeed, uint64(2*i+j)))
			actors.Go(func() {
				for ctx.Err() == nil {
					acquire := locks.Acquire
					if random.IntN(4) == 0 {
						acquire = locks.TryAcquire
					}
					wait, cancel := context.WithTimeout(ctx, time.Millisecond<<random.IntN(13))
					var options []lock.Option
					if random.IntN(8) == 0 {
						options = append(options, lock.WithMinHold(10*time.Millisecond))
					}
					if lease, err := acquire(wait, "x", options...); err == nil {
						end := time.Now().Add(time.Duration(random.IntN(5)) * time.Millisecond)
						h.hold(lease, func() bool { return time.Now().Before(end) || victim.Load() == proxy && ctx.Err() == nil })
						_ = lease.Release(ctx)
					}
					cancel()
				}
			})
		}
	}

	// Faults strike a client that holds the lock, and often outlast its TTL.
	random, faults := rand.New(rand.NewPCG(*historySeed, 99)), 0
	lengths := []time.Duration{5 * ttl / 2, 5 * ttl / 2, ttl, ttl / 10, ttl / 2}
	for end := time.Now().Add(*historyFor); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		proxy := proxies[string(rune('a'+random.IntN(4)))]
		victim.Store(proxy)
		var held string
		redistest.Eventually(t, "the victim's turn", func() bool {
			holders, _ := admin.List(ctx)
			return slices.ContainsFunc(holders, func(h lock.Holder) bool {
				held = h.Lock
				return proxies[h.Name] == proxy
			})
		})
		[]func(){
			proxy.Blackhole, proxy.Cut, proxy.DropReplies,
			func() { proxy.LoseReplies(3) },
			func() { proxy.Delay(ttl / 2) },
			func() { _, _ = admin.Revoke(ctx, held) },
		}[faults%6]()
		time.Sleep(lengths[faults%len(lengths)])
		proxy.Heal()
		victim.Store(nil)
		faults++
	}
	redistest.Eventually(t, "the lock to go on changing hands", func() bool {
		h.mu.Lock()
		defer h.mu.Unlock()
		return len(h.steps) >= 100
	})
	stop()
	actors.Wait()

	t.Logf("%d grants under %d faults", len(h.steps)/2, faults)
	if !porcupine.CheckOperations(semaphore(limit), h.steps) {
		t.Errorf("seed %d: two held one place at once, or a fence did not rise", *historySeed)
	}
}
