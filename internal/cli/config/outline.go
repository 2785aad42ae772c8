package config

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/jobsetting"
	"github.com/solocron/solocron/internal/outline"
	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

// A Source is a config's files as they were read, whatever has become of them since.
type Source struct {
	main     sourceFile
	included []sourceFile

	funcs      map[string]jobs.Func
	secretSize int
}

type sourceFile struct {
	// name is relative to the main file, so that a config's paths are equal in two checkouts.
	name string
	data []byte
}

// keep adds an included file. n is the element of "include" that names it.
func (d *decoder) keep(n *yaml.Node, path string, data []byte) {
	if relative, err := filepath.Rel(filepath.Dir(d.file), path); err == nil && !filepath.IsAbs(n.Value) {
		path = relative
	}
	d.config.Source.included = append(d.config.Source.included, sourceFile{path, data})
}

// Outline reads the files again with no variable expanded, and so never sees what one holds.
func (s Source) Outline() (*outline.Outline, error) {
	l := newLoader(Options{Funcs: s.funcs, Expand: expandNothing, keepTasks: true})
	l.replayed, l.secretSize = &s, s.secretSize
	if err := l.load(s.main.name, s.main.data); err != nil {
		return nil, err
	}
	defaults := outlineJob(jobSpec{Job: scheduler.Job{}.WithDefaults()}, nil)
	o := &outline.Outline{Defaults: defaults, Jobs: map[string]outline.Job{}, Calendars: map[string]schedule.CalendarSpec{}}
	o.AtStart, o.Reloaded = l.outlineSettings()
	for name, c := range l.calendars {
		if c.parsed != nil {
			o.Calendars[name] = c.parsed.Spec()
		}
	}
	for i, job := range l.config.Jobs {
		job = job.WithDefaults()
		if job.Lock == job.Name && job.Each.String() == "" {
			job.Lock = ""
		}
		all, settings := outlineJob(jobSpec{job, l.config.tasks[i]}, l.config.unexpanded[job.Name]), outline.Settings{}
		for key, value := range all {
			if value != defaults[key] {
				settings[key] = value
			}
		}
		if _, kept := all["notify_on"]; !kept {
			settings["notify_on"] = outline.Value{JSON: "[]"} // Only here does an empty list differ from the default.
		}
		if !schedule.IsAlways(job.Schedule) {
			job.Revision = ""
		}
		o.Jobs[job.Name] = outline.Job{Settings: settings, Digest: settings.Digest(), Revision: job.Revision}
	}
	return o, nil
}

var (
	// publicJobKey matches what is shown of a job. Any other key is hidden, as a new one of a task is.
	publicJobKey = func() *regexp.Regexp {
		keys := []string{
			"notify", "func", "shell", "dir", "user", "env_file", `http\.(method|expect_status|tls)`, `ssh\.(host|solocron)`,
			`container\.(image|exec|solocron|start_timeout)`, `kubernetes\.(image|guardian_image|namespace|labels|start_timeout)`,
		}
		for _, setting := range jobsetting.ListOf[scheduler.Job]().All {
			if !setting.Secret {
				keys = append(keys, setting.Key)
			}
		}
		return regexp.MustCompile(`^(` + strings.Join(keys, "|") + `)(\.|$)`)
	}()

	// publicKey is the same for the rest of a config.
	publicKey = regexp.MustCompile(`^(replica|log|pools|calendars|redis\.tls|http\.tls)\.|^audit_limit$|^redis\.(namespace|wait_replicas|durable|mute_warnings)$|` +
		`^http\.(listen|external_url|metrics|oidc\.(issuer|client_id|groups_claim))$|^access\..*\.(name|group|email|allow|jobs)$|^notifiers\.[^.]*\.(on|email\.from|email\.to)$`)

	// onlyVariable matches the JSON of a value that says where a secret is, and no more.
	onlyVariable = regexp.MustCompile(`^"\$\{(\w+|file:[^}]+)\}"$`)
)

// A flattener turns nested values into settings.
type flattener struct {
	outline.Settings
	public *regexp.Regexp
}

func (f flattener) set(path string, value jsonValue) {
	encoded, _ := json.Marshal(value) // What a kind shows is plain data.
	v := outline.Value{JSON: string(encoded)}
	if !f.public.MatchString(path) && !onlyVariable.MatchString(v.JSON) {
		v = v.Hide()
	}
	f.Settings[path] = v
}

// add leaves out what is empty, unless it is an entry of a map such as env.
func (f flattener) add(path string, value jsonValue) {
	switch v := value.(type) {
	case masked:
		f.add(path, v.actual)
	case jsonObject:
		for name, inner := range v {
			f.add(strings.TrimPrefix(path+"."+name, "."), inner)
		}
	case map[string]string:
		for name, text := range v {
			f.set(path+"."+name, text)
		}
	default:
		if encoded, _ := json.Marshal(v); !slices.Contains([]string{"null", `""`, "[]"}, string(encoded)) {
			f.set(path, json.RawMessage(encoded))
		}
	}
}

func outlineJob(spec jobSpec, unexpanded map[string]string) outline.Settings {
	if spec.chosen == nil {
		spec.chosen = &taskKinds[0]
	}
	f := flattener{outline.Settings{}, publicJobKey}
	f.add("", showJob(spec, unexpanded))
	return f.Settings
}

// outlineSettings returns what is no job's, as it is written.
func (l *loader) outlineSettings() (atStart, reloaded outline.Settings) {
	f := flattener{outline.Settings{}, publicKey}
	defaults := DefaultSettings()
	f.add("", jsonObject{
		"redis": redisKind.show(defaults.Redis), "http": jsonObject{"listen": defaults.HTTP.Listen, "metrics": "public"},
		"replica": replicaKind.show(defaults.Replica), "log": logKind.show(defaults.Log),
	})
	for _, section := range mainKeys {
		if n := lookup(l.root, section.name); section.name != "include" {
			f.addNode(section.name, n)
		}
	}
	atStart, reloaded = outline.Settings{}, f.Settings
	readOnce := sameAtStart(defaults, defaults)
	delete(readOnce, "http.tls") // Its files are reloaded, though TLS is not turned on or off.
	atStart["http.tls"] = outline.Value{JSON: strconv.FormatBool(l.config.HTTP.UsesTLS())}
	maps.DeleteFunc(reloaded, func(path string, value outline.Value) bool {
		parts := strings.SplitN(path, ".", 3)
		if _, once := readOnce[strings.Join(parts[:min(len(parts), 2)], ".")]; !once {
			return false
		}
		atStart[path] = value
		return true
	})
	return atStart, reloaded
}

func (f flattener) addNode(path string, n *yaml.Node) {
	switch {
	case isNull(n):
	case n.Kind == yaml.MappingNode:
		for name, value := range entries(n) {
			f.addNode(path+"."+name.Value, value)
		}
	case path == "access":
		f.addRules(elements(n))
	default:
		f.set(path, asWritten(n))
	}
}

// addRules knows each rule by whom it is for, so that a new one does not seem to change those below it.
func (f flattener) addRules(rules []*yaml.Node) {
	seen := map[string]int{}
	for _, rule := range rules {
		who := cmp.Or(lookup(rule, "name"), lookup(rule, "group"), lookup(rule, "email"), &yaml.Node{Value: "token"}).Value
		if seen[who]++; seen[who] > 1 {
			who += "#" + strconv.Itoa(seen[who])
		}
		f.addNode("access."+who, rule)
	}
}

func asWritten(n *yaml.Node) jsonValue {
	switch {
	case n.Kind != yaml.ScalarNode:
		list := make([]jsonValue, len(n.Content))
		for i, child := range n.Content {
			list[i] = asWritten(child)
		}
		return list
	case n.Style == 0 && json.Valid([]byte(n.Value)):
		return json.RawMessage(n.Value)
	}
	return n.Value
}
