//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/cli/config"
	"github.com/solocron/solocron/scheduler"
	"github.com/solocron/solocron/scheduler/web"
)

// dailyJobs is one replica with that many jobs, of which none comes due.
type dailyJobs int

func (n dailyJobs) run(ctx context.Context, b *bench) (result sample, err error) {
	r, err := b.startReplica(ctx, spec{Role: roleDaily, Addr: b.redis.addr, Jobs: int(n), Window: b.window, Profile: b.profilePath("")})
	if err != nil {
		return nil, err
	}
	defer r.kill()
	if err := r.Decode(&result); err != nil {
		return nil, err
	}
	result[longest], err = b.redis.longestScript(ctx)
	return result, err
}

// runDaily is the replica's side of dailyJobs.run.
func runDaily(ctx context.Context, s spec, parent pipe) error {
	var result sample
	if err := profiled(s.Profile, func() (err error) {
		result, err = measureDaily(ctx, s)
		return err
	}); err != nil {
		return err
	}
	return parent.Encode(result)
}

// measureDaily counts start-up and reload from the config's text until all is
// quiet, in the CPU time of the replica and Redis: the time on the clock is
// mostly a fixed wait for other replicas.
func measureDaily(ctx context.Context, s spec) (sample, error) {
	admin := redis.NewClient(&redis.Options{Addr: s.Addr})
	now := time.Now().UTC()
	first, second := dailyConfig(s.Jobs, now), dailyConfig(s.Jobs-1, now)
	result, heapBefore := sample{}, liveHeap()

	var cron *scheduler.Scheduler
	start, err := measure(ctx, admin, func() error {
		began := time.Now()
		loaded, err := config.Parse("config.yaml", first, config.Options{})
		if err != nil {
			return err
		}
		if cron, _, err = runSolocron(ctx, s.Addr, loaded.Jobs); err != nil {
			return err
		}
		result[ready] = ms(time.Since(began))
		return settle(ctx, admin)
	})
	if err != nil {
		return nil, err
	}
	held := liveHeap() - heapBefore
	runtime.KeepAlive(first)

	idle, idleErr := measure(ctx, admin, func() error { return sleep(ctx, s.Window) })
	status, statusErr := timeGet(ctx, web.Handler(cron, web.Config{}), "/status", 15)
	reload, reloadErr := measure(ctx, admin, func() error {
		loaded, err := config.Parse("config.yaml", second, config.Options{})
		if err != nil {
			return err
		}
		return errors.Join(cron.Replace(loaded.Jobs), settle(ctx, admin))
	})
	result[startCPU], result[reloadCPU] = ms(start.cpu+start.redisCPU), ms(reload.cpu+reload.redisCPU)
	result[heap], result[heapPerJob] = held/1e6, held/float64(s.Jobs)
	result[idleCalls], result[statusTime] = idle.commands/idle.wall.Seconds(), status
	return result, errors.Join(idleErr, statusErr, reloadErr)
}

// dailyConfig spreads jobs over the minutes of twenty hours, none of them near now.
func dailyConfig(jobs int, now time.Time) []byte {
	text := []byte("redis: {url: embedded}\njobs:\n")
	for i := range jobs {
		text = fmt.Appendf(text, "  %s:\n    schedule: \"%d %d * * *\"\n    command: report --customer %d\n",
			jobName(i), i%60, (now.Hour()+2+i/60%20)%24, i)
	}
	return text
}

// settle waits for half a second in which the replica and Redis do next to nothing.
func settle(ctx context.Context, admin *redis.Client) error {
	return await(ctx, func() error {
		used, err := measure(ctx, admin, func() error { return sleep(ctx, 500*time.Millisecond) })
		if err == nil && (used.cpu > 20*time.Millisecond || used.commands > 200) {
			return errors.New("the replica does not come to rest")
		}
		return err
	})
}

func liveHeap() float64 {
	runtime.GC()
	runtime.GC() // the first leaves what sync.Pools hold
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// timeGet returns the median time of n requests.
func timeGet(ctx context.Context, handler http.Handler, path string, n int) (float64, error) {
	// With no token, most routes answer only on loopback.
	ctx = context.WithValue(ctx, http.LocalAddrContextKey, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	times := make([]float64, n)
	for i := range times {
		w, began := httptest.NewRecorder(), time.Now()
		handler.ServeHTTP(w, httptest.NewRequestWithContext(ctx, http.MethodGet, "http://127.0.0.1"+path, nil))
		if times[i] = ms(time.Since(began)); w.Code != http.StatusOK {
			return 0, fmt.Errorf("%s answered %d: %.200s", path, w.Code, w.Body)
		}
	}
	return median(times), nil
}
