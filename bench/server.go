//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// A server is the Redis that all contenders use, one after another.
type server struct {
	addr, version string
	admin         *redis.Client
	stop          func()
}

func startServer(ctx context.Context, binary string) (*server, error) {
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	addr := probe.Addr().(*net.TCPAddr)
	_ = probe.Close()
	dir, err := os.MkdirTemp("", "solocron-bench")
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(binary, "--bind", "127.0.0.1", "--port", strconv.Itoa(addr.Port), "--dir", dir, "--save", "",
		"--slowlog-log-slower-than", "500", "--slowlog-max-len", "20000")
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	s := &server{addr: addr.String(), admin: redis.NewClient(&redis.Options{Addr: addr.String(), ReadTimeout: time.Minute})}
	s.stop = func() {
		_ = s.admin.Close()
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		_ = os.RemoveAll(dir)
	}
	err = await(ctx, func() error {
		info := s.admin.InfoMap(ctx, "server")
		s.version = info.Item("Server", "redis_version")
		return info.Err()
	})
	if err != nil {
		s.stop()
		return nil, fmt.Errorf("%s did not start: %w", binary, err)
	}
	return s, nil
}

func (s *server) reset(ctx context.Context) error {
	return errors.Join(s.admin.FlushAll(ctx).Err(), s.admin.SlowLogReset(ctx).Err())
}

// memory returns the bytes that Redis has allocated.
func (s *server) memory(ctx context.Context) float64 {
	used, _ := strconv.ParseFloat(s.admin.InfoMap(ctx, "memory").Item("Memory", "used_memory"), 64)
	return used
}

// longestScript returns, in ms, the slowest script since the last reset, or 0
// if none took half a millisecond. Redis counts time in which it was preempted.
func (s *server) longestScript(ctx context.Context) (float64, error) { return s.longest(ctx, "eval") }

// longest is longestScript for the commands with a prefix. It leaves out the
// bench's own SLOWLOG RESET, which takes long to free a full log.
func (s *server) longest(ctx context.Context, prefix string) (float64, error) {
	entries, err := s.admin.SlowLogGet(ctx, 20_000).Result()
	var slowest time.Duration
	for _, entry := range entries {
		if name := strings.ToLower(entry.Args[0]); name != "slowlog" && strings.HasPrefix(name, prefix) {
			slowest = max(slowest, entry.Duration)
		}
	}
	return ms(slowest), err
}

// A reading is the running totals of this process and of Redis.
type reading struct {
	at       time.Time
	cpu      time.Duration // of this process
	redisCPU time.Duration
	commands float64 // those inside scripts too
	reads    float64 // from sockets: about one a round trip
}

func read(ctx context.Context, admin *redis.Client) (reading, error) {
	info := admin.InfoMap(ctx)
	number := func(section, key string) float64 {
		n, _ := strconv.ParseFloat(info.Item(section, key), 64)
		return n
	}
	return reading{
		at: time.Now(), cpu: processCPU(),
		redisCPU: time.Duration((number("CPU", "used_cpu_sys") + number("CPU", "used_cpu_user")) * float64(time.Second)),
		commands: number("Stats", "total_commands_processed"), reads: number("Stats", "total_reads_processed"),
	}, info.Err()
}

// A cost is what was used between two readings.
type cost struct {
	wall, cpu, redisCPU time.Duration
	commands, reads     float64
}

func measure(ctx context.Context, admin *redis.Client, work func() error) (cost, error) {
	before, beforeErr := read(ctx, admin)
	err := work()
	after, afterErr := read(ctx, admin)
	return cost{
		wall: after.at.Sub(before.at), cpu: after.cpu - before.cpu, redisCPU: after.redisCPU - before.redisCPU,
		commands: after.commands - before.commands - 1, reads: after.reads - before.reads - 1,
	}, errors.Join(err, beforeErr, afterErr)
}
