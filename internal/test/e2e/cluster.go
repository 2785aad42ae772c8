//go:build linux

package e2e

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/internal/test/redistest"
)

// Job is a job of the config file. Its script runs in /bin/sh once the witness
// has noted the start, and may call two functions:
//
//	note WORD   adds an event to the witness file
//	hold        blocks until the cluster's Release
type Job struct {
	Name   string `yaml:"-"`
	Script string `yaml:"-"`
	// Command, if set, runs in place of Script, with no witness.
	Command string `yaml:"command"`

	Enabled   *bool             `yaml:"enabled,omitempty"`
	Schedule  string            `yaml:"schedule,omitempty"`
	Lock      string            `yaml:"lock,omitempty"`
	LockTTL   time.Duration     `yaml:"lock_ttl,omitempty"`
	Timeout   time.Duration     `yaml:"timeout,omitempty"`
	StopGrace time.Duration     `yaml:"stop_grace,omitempty"`
	Overlap   string            `yaml:"overlap,omitempty"`
	CatchUp   string            `yaml:"catch_up,omitempty"`
	Retries   int               `yaml:"retries,omitempty"`
	Backoff   time.Duration     `yaml:"backoff,omitempty"`
	Jitter    time.Duration     `yaml:"jitter,omitempty"`
	RunOn     map[string]string `yaml:"run_on,omitempty"`
	Then      []string          `yaml:"then,omitempty"`
	Needs     []string          `yaml:"needs,omitempty"`
	// Pool names a pool of one place, which the witness checks as it does a lock.
	Pool    string            `yaml:"pool,omitempty"`
	Env     map[string]string `yaml:"env,omitempty"`
	Secrets map[string]string `yaml:"secrets,omitempty"`
	User    string            `yaml:"user,omitempty"`
	Dir     string            `yaml:"dir,omitempty"`
	Stdin   string            `yaml:"stdin,omitempty"`
	// Each makes the job the instance that its Name gives, or every replica's if that is bare.
	Each    any    `yaml:"each,omitempty"`
	Cleanup string `yaml:"cleanup,omitempty"`

	Container  *Container  `yaml:"container,omitempty"`
	SSH        *SSH        `yaml:"ssh,omitempty"`
	Kubernetes *Kubernetes `yaml:"kubernetes,omitempty"`
}

// Container is a job's setting of that name.
type Container struct {
	Image  string   `yaml:"image,omitempty"`
	Exec   string   `yaml:"exec,omitempty"`
	Engine []string `yaml:"engine"`
	Args   []string `yaml:"args,omitempty"`
}

// SSH is a job's setting of that name.
type SSH struct {
	Host     string   `yaml:"host"`
	Args     []string `yaml:"args"`
	Solocron string   `yaml:"solocron"`
}

// Kubernetes is a job's setting of that name.
type Kubernetes struct {
	Image         string    `yaml:"image"`
	GuardianImage string    `yaml:"guardian_image"`
	Kubectl       []string  `yaml:"kubectl"`
	Pod           yaml.Node `yaml:"pod"`
}

func (j Job) lock() string { return cmp.Or(j.Lock, j.Name) }

// Redis is the config file's section of that name.
type Redis struct {
	URL          string            `yaml:"url"`
	Username     string            `yaml:"username,omitempty"`
	Password     string            `yaml:"password,omitempty"`
	WaitReplicas int               `yaml:"wait_replicas,omitempty"`
	Durable      bool              `yaml:"durable,omitempty"`
	TLS          map[string]string `yaml:"tls,omitempty"`
}

// RedisOf turns a server's Options into a config section.
func RedisOf(o redisconn.Options) Redis {
	return Redis{URL: o.URL, Username: o.Username, Password: o.Password, TLS: map[string]string{
		"ca_file": o.TLS.CAFile, "cert_file": o.TLS.CertFile, "key_file": o.TLS.KeyFile,
	}}
}

// Cluster is replicas that share a Redis and a witness. Use it from the test's
// goroutine only.
type Cluster struct {
	// Version, Redis and Jobs are what each replica added from now on gets.
	Version Version
	Redis   Redis
	Jobs    []Job
	// Proxied gives each such replica a Proxy of its own to a plain Redis.URL.
	Proxied bool
	// Webhook, if set, is the URL to which every job sends its alerts.
	Webhook string

	Replicas []*Replica

	t      testing.TB
	dir    string
	gate   *os.File
	locks  map[string]string // by job
	unsafe bool              // the test expects violations
}

// New returns a cluster with no replicas, and checks its safety when the test ends.
func New(t testing.TB, redisURL string, jobs ...Job) *Cluster {
	t.Helper()
	redistest.NeedTool(t, "flock")
	Binary(t)
	dir, err := os.MkdirTemp(t.ArtifactDir(), "")
	check(t, err)
	c := &Cluster{Version: Today, Redis: Redis{URL: redisURL}, Jobs: jobs, t: t, dir: dir, locks: map[string]string{}}
	check(t, os.WriteFile(c.path("witness"), nil, 0o600))
	c.gate, err = os.Create(c.path("gate"))
	check(t, err)
	c.Hold()
	t.Cleanup(c.finish) // after the replicas, which are killed by later clean-ups
	return c
}

func (c *Cluster) path(name string) string { return filepath.Join(c.dir, name) }

// Start adds replicas of these names, starts them, and waits until all are ready.
func (c *Cluster) Start(names ...string) *Cluster {
	c.t.Helper()
	for _, name := range names {
		c.Add(name).Start()
	}
	for _, name := range names {
		c.Replica(name).AwaitReady()
	}
	return c
}

// Replica returns the replica of that name.
func (c *Cluster) Replica(name string) *Replica {
	c.t.Helper()
	for _, r := range c.Replicas {
		if r.Name == name {
			return r
		}
	}
	c.t.Fatalf("no replica %q", name)
	return nil
}

// Others returns all replicas but one.
func (c *Cluster) Others(but *Replica) (others []*Replica) {
	for _, r := range c.Replicas {
		if r != but {
			others = append(others, r)
		}
	}
	return others
}

// Hold makes each hold block again, as it does in a new cluster.
func (c *Cluster) Hold() {
	c.t.Helper()
	check(c.t, syscall.Flock(int(c.gate.Fd()), syscall.LOCK_EX))
}

// Release ends every hold, now and until the next Hold.
func (c *Cluster) Release() {
	c.t.Helper()
	check(c.t, syscall.Flock(int(c.gate.Fd()), syscall.LOCK_UN))
}

func (c *Cluster) finish() {
	defer c.gate.Close()
	defer c.report()
	for _, violation := range violations(c.Events(), c.locks) {
		if !c.unsafe {
			c.t.Error(violation)
		}
	}
	for _, r := range c.Replicas {
		if log := r.Log(); strings.Contains(log, "\ngoroutine ") {
			c.t.Errorf("replica %s crashed", r.Name)
		}
	}
	for job := range c.locks {
		redistest.Eventually(c.t, "no process of "+job+" outlives its replica", func() bool { return c.Dead(job) })
	}
}

func (c *Cluster) report() {
	if !c.t.Failed() {
		return
	}
	witness, _ := os.ReadFile(c.path("witness"))
	c.t.Logf("the witness's last lines:\n%s", tail(string(witness)))
	for _, r := range c.Replicas {
		c.t.Logf("%s's last lines:\n%s", r.Name, tail(r.Log()))
	}
}

func tail(text string) string {
	lines := strings.SplitAfter(text[max(0, len(text)-8000):], "\n")
	return strings.Join(lines[max(0, len(lines)-25):], "")
}
