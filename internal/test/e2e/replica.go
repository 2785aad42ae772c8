//go:build linux

package e2e

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler"
)

// Replica is one `solocron run`, with the same address across restarts. Its
// Process has Kill, Freeze, Thaw, Signal and Wait.
type Replica struct {
	*redistest.Process
	Name, Addr string
	Proxy      *redistest.Proxy // if the cluster is Proxied

	// These take effect at the next Start.
	Version Version
	Redis   Redis
	Jobs    []Job
	YAML    string            // sections of the config, in place of those that Jobs would give
	Labels  map[string]string // at first only "name"
	Drain   time.Duration
	Token   string
	Prefix  []string  // a command that starts the replica, such as unshare
	Stderr  io.Writer // in place of the log file

	c     *Cluster
	clock *os.File
}

// Add adds a replica, and does not start it.
func (c *Cluster) Add(name string) *Replica {
	c.t.Helper()
	clock, err := os.Create(c.path(name + ".clock"))
	check(c.t, err)
	c.t.Cleanup(func() { _ = clock.Close() })
	r := &Replica{
		Name: name, Addr: redistest.FreeAddr(c.t),
		Version: c.Version, Redis: c.Redis, Jobs: c.Jobs, Labels: map[string]string{"name": name}, Drain: 15 * time.Second,
		c: c, clock: clock,
	}
	if c.Proxied {
		r.Proxy = redistest.NewProxy(c.t, c.Redis.URL)
		r.Redis.URL = r.Proxy.URL()
	}
	r.Skew(0)
	c.Replicas = append(c.Replicas, r)
	return r
}

// Skew steps the replica's wall clock to the true time plus offset.
func (r *Replica) Skew(offset time.Duration) {
	r.c.t.Helper()
	_, err := r.clock.WriteAt(binary.NativeEndian.AppendUint64(nil, uint64(offset)), 0)
	check(r.c.t, err)
}

// WriteConfig writes the replica's config file, and returns its path.
func (r *Replica) WriteConfig() string {
	r.c.t.Helper()
	jobs, pools := map[string]Job{}, map[string]int{}
	for _, job := range r.Jobs {
		if job.Pool != "" {
			pools[job.Pool] = 1
		}
		if job.Command == "" {
			job.Command = r.c.witnessed(job)
		}
		if job.Each == "stored" {
			job.Schedule = "" // PutSchedule gives it
		}
		name, _ := jobname.Split(job.Name)
		jobs[name] = job
	}
	notifiers := map[string]any{}
	if r.c.Webhook != "" {
		notifiers["hook"] = map[string]string{"webhook": r.c.Webhook}
	}
	config := map[string]any{
		"notifiers": notifiers,
		"redis":     r.Redis,
		"http":      map[string]string{"listen": r.Addr, "token": r.Token},
		"replica":   map[string]any{"name": r.Name, "drain": r.Drain.String(), "labels": r.Labels},
		"defaults":  map[string]any{"history": 10000, "notify": slices.Sorted(maps.Keys(notifiers))},
		"jobs":      jobs,
	}
	if len(pools) > 0 { // The first release refuses the key.
		config["pools"] = pools
	}
	if r.YAML != "" {
		delete(config, "jobs")
	}
	data, err := yaml.Marshal(config)
	check(r.c.t, err)
	data = append(data, r.YAML...)
	path := r.c.path(r.Name + ".yaml")
	check(r.c.t, os.WriteFile(path+".new", data, 0o600)) // a replica that runs must not read half of it
	check(r.c.t, os.Rename(path+".new", path))
	return path
}

// Start starts the process, and does not wait for it.
func (r *Replica) Start() *Replica {
	t := r.c.t
	t.Helper()
	log, err := os.OpenFile(r.c.path(r.Name+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	check(t, err)
	defer log.Close()
	args := append(slices.Clone(r.Prefix), r.Version.Binary(t), "run", "-c", r.WriteConfig())
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.c.dir, "E2E_CLOCK=" + r.clock.Name()}
	cmd.Dir, cmd.Stdout, cmd.Stderr = "/", log, log
	if r.Stderr != nil {
		cmd.Stderr = r.Stderr
	}
	r.Process = redistest.Spawn(t, cmd)
	return r
}

// Stop sends SIGTERM, and expects the replica to exit with 0.
func (r *Replica) Stop() {
	r.c.t.Helper()
	r.Signal(syscall.SIGTERM)
	if code := r.Wait(); code != 0 {
		r.c.t.Fatalf("%s exited with %d after SIGTERM", r.Name, code)
	}
}

// Log is all that the replica has printed, across restarts.
func (r *Replica) Log() string {
	log, _ := os.ReadFile(r.c.path(r.Name + ".log"))
	return string(log)
}

// AwaitLog waits until the log has text.
func (r *Replica) AwaitLog(text string) {
	r.c.t.Helper()
	redistest.Eventually(r.c.t, fmt.Sprintf("%s logs %q", r.Name, text), func() bool { return strings.Contains(r.Log(), text) })
}

var client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}

// Request calls the replica's API. With no answer, the code is 0 and the body says why.
func (r *Replica) Request(method, path string) (code int, body string) {
	return r.send(method, path, "")
}

// PutSchedule stores the schedule of a job that is a stored instance, and reports whether that was acknowledged.
func (r *Replica) PutSchedule(job Job) bool {
	r.c.t.Helper()
	name, key := jobname.Split(job.Name)
	code, _ := r.send(http.MethodPut, "/api/v1/jobs/"+name+"/schedules/"+key, fmt.Sprintf(`{"schedule": %q}`, job.Schedule))
	return code == http.StatusOK
}

// Post sends JSON to the replica's API, and expects success.
func (r *Replica) Post(path, payload string) {
	r.c.t.Helper()
	if code, body := r.send(http.MethodPost, path, payload); code/100 != 2 {
		r.c.t.Fatalf("POST %s to %s: %d %s", path, r.Name, code, body)
	}
}

func (r *Replica) send(method, path, payload string) (code int, body string) {
	req, err := http.NewRequest(method, "http://"+r.Addr+path, strings.NewReader(payload))
	check(r.c.t, err)
	if r.Token != "" {
		req.Header.Set("Authorization", "Bearer "+r.Token)
	}
	resp, err := client.Do(req)
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return 0, err.Error()
	}
	return resp.StatusCode, string(data)
}

// Await waits until GET path answers with code, and returns the body.
func (r *Replica) Await(path string, code int) (body string) {
	r.c.t.Helper()
	var got int
	defer func() {
		if got != code {
			r.c.t.Logf("the last answer: %d %s", got, body)
		}
	}()
	redistest.Eventually(r.c.t, fmt.Sprintf("%s answers GET %s with %d", r.Name, path, code), func() bool {
		if r.Exited() {
			r.c.t.Fatalf("%s has exited with %d", r.Name, r.Wait())
		}
		got, body = r.Request(http.MethodGet, path)
		return got == code
	})
	return body
}

// AwaitReady waits until the replica is able to take runs.
func (r *Replica) AwaitReady() *Replica {
	r.c.t.Helper()
	r.Await("/readyz", http.StatusOK)
	return r
}

func get[T any](r *Replica, path string) (v T) {
	r.c.t.Helper()
	check(r.c.t, json.Unmarshal([]byte(r.Await(path, http.StatusOK)), &v))
	return v
}

// Status returns /status, once it answers with 200.
func (r *Replica) Status() scheduler.Status {
	r.c.t.Helper()
	return get[scheduler.Status](r, "/status")
}

// Job returns a job's status.
func (r *Replica) Job(name string) scheduler.JobStatus {
	r.c.t.Helper()
	return get[scheduler.JobStatus](r, "/api/v1/jobs/"+name)
}

// History returns all of a job's records, newest first.
func (r *Replica) History(job string) (runs []scheduler.Run) {
	r.c.t.Helper()
	for cursor := ""; ; {
		page := get[struct {
			Runs []scheduler.Run
			Next string `json:"next_cursor"`
		}](r, "/api/v1/jobs/"+job+"/runs?limit=1000&cursor="+url.QueryEscape(cursor))
		runs = append(runs, page.Runs...)
		if cursor = page.Next; cursor == "" {
			return runs
		}
	}
}

// AwaitEnd waits until a run has a final status, and returns its record.
func (r *Replica) AwaitEnd(runID string) (run scheduler.Run) {
	r.c.t.Helper()
	redistest.Eventually(r.c.t, "run "+runID+" ends", func() bool {
		run = get[scheduler.Run](r, "/api/v1/runs/"+runID)
		return run.Status != scheduler.RunQueued && run.Status != scheduler.RunRunning
	})
	return run
}

// Trigger runs a job now, and returns the run's id.
func (r *Replica) Trigger(job string) string {
	r.c.t.Helper()
	code, body := r.Request(http.MethodPost, "/api/v1/jobs/"+job+"/trigger")
	var answer struct {
		RunID string `json:"run_id"`
	}
	if err := json.Unmarshal([]byte(body), &answer); err != nil || code != http.StatusAccepted {
		r.c.t.Fatalf("triggering %s: %d %s", job, code, body)
	}
	return answer.RunID
}
