package systemd

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/solocron/solocron/internal/envfile"
)

// defaultPath is the PATH that systemd gives a service.
const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

func (c *conversion) readService() {
	u := c.service
	user := u.last("Service", "User")
	switch c.User = c.expand(u, user, user.value); {
	case c.User != "":
	case c.root != "":
		c.User = "root"
	default:
		c.Notef(c.Place, "the service has no User, so it gets the replica's user, directory and environment")
	}
	if group := u.last("Service", "Group"); group.value != "" && c.expand(u, group, group.value) == c.User {
		c.Notef(group.Place, "Group is not carried: the command gets its user's own groups")
	} else if group.value != "" {
		c.Disablef(group.Place, "Group is not carried: the command would get its user's own groups")
	}
	c.readEnvironment()

	dir := u.last("Service", "WorkingDirectory")
	var optional bool
	if c.Dir, optional = strings.CutPrefix(c.expand(u, dir, dir.value), "-"); optional {
		c.Notef(dir.Place, "a run fails if its WorkingDirectory is missing")
	} else if c.Dir == "" && c.User != "" {
		c.Dir = "/"
	}
	kind := u.last("Service", "Type")
	if !slices.Contains([]string{"", "oneshot", "simple", "exec", "idle"}, kind.value) {
		c.Disablef(kind.Place, "its Type is %.20s, but a run ends when its command does", kind.value)
	}
	oneshot := kind.value == "oneshot"
	c.readCommands(oneshot)
	c.readLimits(oneshot)
}

func (c *conversion) readLimits(oneshot bool) {
	u := c.service
	// TimeoutSec sets both of the others, at its place among them.
	var start, stop setting
	for _, s := range u.all("Service", "TimeoutSec", "TimeoutStartSec", "TimeoutStopSec") {
		if s.key != "TimeoutStopSec" {
			start = s
		}
		if s.key != "TimeoutStartSec" {
			stop = s
		}
	}
	// A oneshot service is starting for as long as it runs, and any other has started at once.
	if c.Timeout = c.span(u.last("Service", "RuntimeMaxSec")); oneshot {
		c.Timeout = c.span(start)
	} else if c.span(start) > 0 {
		c.Notef(start.Place, "the limit that %s sets on the start, with any ExecStartPre, is not carried: timeout is for a whole run", start.key)
	}
	if grace := c.span(stop); grace > 0 {
		c.StopGrace = &grace
	} else if stop.value != "" {
		c.Notef(stop.Place, "%s sets no limit, but a command that is told to stop is killed after stop_grace", stop.key)
	}
}

func (c *conversion) readEnvironment() {
	c.Env = map[string]string{}
	for _, s := range c.service.all("Service", "Environment") {
		for _, w := range c.words(s) {
			if name, value, ok := strings.Cut(c.expand(c.service, s, w.text), "="); ok && variableName.MatchString(name) {
				c.Env[name] = value
			} else {
				c.Notef(s.Place, "as in systemd, a word of Environment that is not NAME=value is ignored")
			}
		}
	}
	var inFile map[string]string
	for _, s := range c.service.all("Service", "EnvironmentFile") {
		path, optional := strings.CutPrefix(c.expand(c.service, s, s.value), "-")
		data, err := envfile.ReadBytes(filepath.Join(c.root, path))
		switch {
		case optional && c.root != "" && errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(path, "*?["):
			c.Notef(s.Place, "the optional EnvironmentFile %s does not exist, and is left out", path)
		case c.EnvFile != "" || strings.ContainsAny(path, "*?["):
			c.Disablef(s.Place, "a job has one env_file, so %s is not carried", path)
		default:
			c.EnvFile, inFile = path, parseEnvironmentFile(string(data))
			if optional {
				c.Notef(s.Place, "a run fails if its env_file is missing")
			}
			// A file that is missing or private may be readable where the job runs. One that is refused is not.
			if _, unreadable := errors.AsType[syscall.Errno](err); unreadable {
				c.Notef(s.Place, "%s cannot be read here (%v): see that it means the same by dotenv's rules as by systemd's, "+
					"and take out of env what it sets, since env overrides env_file, the reverse of systemd", path, err)
			} else if err := cmp.Or(err, compareWithDotenv(data, inFile)); err != nil {
				c.Disablef(s.Place, "env_file reads %s by dotenv's rules, and not as systemd does: %v", path, err)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(inFile)) {
		if _, both := c.Env[name]; both {
			delete(c.Env, name)
			c.Notef(c.Place, "%s is left out of env, since the EnvironmentFile overrides it", name)
		}
	}
	// A command with a user would get cron's short PATH.
	if _, set := inFile["PATH"]; c.User != "" && !set {
		c.Env["PATH"] = cmp.Or(c.Env["PATH"], defaultPath)
	}
}
