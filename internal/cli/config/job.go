package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

// template is what the jobs of a file start from.
type template struct {
	spec       jobSpec
	unexpanded map[string]string
	// sections are the defaults that made the template, the nearest first.
	sections []section
	// text is that of the sections, and goes into each job's revision.
	text []byte
	// weight is that of the sections, which each job is charged.
	weight int
}

// section is a job or some defaults, as written.
type section struct {
	decoder *decoder
	keys    []string
	node    *yaml.Node
}

// origin is where a job's settings are written.
type origin struct {
	section
	name     *yaml.Node
	defaults []section
}

// readJobs reads a file's defaults over base and then its jobs, and returns the defaults.
func (d *decoder) readJobs(doc document, base template) template {
	if doc.defaults != nil {
		d.unexpanded = map[string]string{}
		maps.Copy(d.unexpanded, base.unexpanded)
		d.under("defaults", func() { d.readSpec(defaultsKind, doc.defaults, &base.spec) })
		base.unexpanded = d.unexpanded
		base.sections = append([]section{{d, []string{"defaults"}, doc.defaults}}, base.sections...)
		base.text = appendText(slices.Clip(base.text), doc.defaults)
		base.weight += weigh(doc.defaults)
	}
	d.under("jobs", func() {
		d.needMapping(doc.jobs)
		if doc.jobs != nil && len(d.config.Jobs)+len(doc.jobs.Content)/2 > MaxJobs {
			d.errorf(doc.jobs, "a config may have at most %d jobs", MaxJobs)
			d.incomplete = true
			return
		}
		for name, n := range entries(doc.jobs) {
			switch first, taken := d.origins[name.Value]; {
			case !d.charge(name, base.weight):
				d.incomplete = true
				return
			case taken:
				d.errorf(name, "%q is given twice: first at %s:%d", name.Value, first.decoder.file, first.name.Line)
			default:
				d.under(name.Value, func() { d.readJob(name, n, base) })
			}
		}
	})
	d.unexpanded = nil
	return base
}

// readSpec reads a job or defaults over what it inherits.
func (d *decoder) readSpec(k kind[jobSpec], n *yaml.Node, spec *jobSpec) {
	d.jobDepth = len(d.keys)
	maps.DeleteFunc(d.unexpanded, func(path, _ string) bool {
		setting, _, _ := strings.Cut(path, ".")
		return lookup(n, setting) != nil
	})
	k.read(d, n, spec)
	choosePlace(n, &spec.command)
	if spec.CatchUp == scheduler.CatchUpAll && lookup(n, "catch_up") != nil && lookup(n, "overlap") == nil {
		// The overlap that catch_up implies here outranks an inherited one.
		spec.Overlap = ""
	}
}

func (d *decoder) readJob(name, n *yaml.Node, base template) {
	spec, before := base.spec, len(d.problems)
	d.unexpanded = map[string]string{}
	maps.Copy(d.unexpanded, base.unexpanded)
	d.readSpec(jobKind, n, &spec)
	if len(d.unexpanded) > 0 {
		d.config.unexpanded[name.Value] = d.unexpanded
	}
	spec.Name = name.Value
	if schedule.IsAlways(spec.Schedule) {
		disinheritService(n, &spec.Job)
	}
	if len(spec.Except) == 0 && lookup(n, "shift") == nil {
		spec.Shift = "" // An inherited shift is for the jobs that have calendars.
	}
	o := origin{section{d, slices.Clone(d.keys), n}, name, base.sections}
	if !slices.ContainsFunc(d.problems[before:], d.mayExplainTask) {
		d.buildTask(name, n, &spec)
		if _, isCommand := spec.Task.(jobs.Command); isCommand || spec.Cleanup != nil {
			o.checkPlace(spec.command)
		}
	}
	sum := sha256.Sum256(appendText(slices.Clip(base.text), n))
	spec.Revision = hex.EncodeToString(sum[:8])
	d.config.Jobs = append(d.config.Jobs, spec.Job)
	if d.keepTasks {
		d.config.tasks = append(d.config.tasks, spec.taskSpec)
	}
	d.origins[spec.Name] = o
}

// disinheritService keeps from a service the defaults that are meant for runs that end.
func disinheritService(n *yaml.Node, job *scheduler.Job) {
	for setting, unset := range map[string]func(){
		"timeout":          func() { job.Timeout = 0 },
		"except":           func() { job.Except = nil },
		"pool":             func() { job.Pool = scheduler.Pool{} },
		"ping":             func() { job.Ping = "" },
		"skip_exit_codes":  func() { job.SkipExitCodes = nil },
		"final_exit_codes": func() { job.FinalExitCodes = nil },
	} {
		if lookup(n, setting) == nil {
			unset()
		}
	}
}

// mayExplainTask reports whether p could be the cause of a fault in the present
// job's task, as when "command" is misspelt. The task is then not checked.
func (d *decoder) mayExplainTask(p Problem) bool {
	setting, _, _ := strings.Cut(strings.TrimPrefix(p.Key+".", strings.Join(d.keys, ".")+"."), ".")
	return slices.Contains(append(taskNames(), "", "shell", "cleanup", "container", "ssh", "kubernetes"), setting)
}

// appendText writes n out with no variable expanded, and with no trace of
// comments, quotes, layout or the order of keys.
func appendText(text []byte, n *yaml.Node) []byte {
	text = append(text, byte(n.Kind))
	text = binary.AppendUvarint(text, uint64(len(n.Value)+len(n.Content)))
	text = append(text, n.Value...)
	if n.Kind != yaml.MappingNode {
		for _, child := range n.Content {
			text = appendText(text, child)
		}
		return text
	}
	pairs := slices.SortedFunc(slices.Chunk(n.Content, 2), func(a, b []*yaml.Node) int { return cmp.Compare(a[0].Value, b[0].Value) })
	for _, pair := range pairs {
		text = appendText(appendText(text, pair[0]), pair[1])
	}
	return text
}

// validateJobs applies the scheduler's own rules, and finds the place of each fault.
func (l *loader) validateJobs() {
	told := map[Problem]bool{}
	for _, p := range l.problems {
		told[Problem{File: p.File, Line: p.Line, Column: p.Column}] = true
	}
	for _, fault := range scheduler.Validate(l.config.Jobs) {
		if l.gaveUp {
			return
		}
		o := l.origins[fault.Job]
		d, n := o.find(fault.Setting)
		if n == nil {
			if fault.Setting == "name" {
				d.errorf(o.name, "a job's name %v", fault.Err)
			}
			o.reportPlaceholder(fault.Err)
			// Any other such fault is in a task or a notifier, which was checked where it was read.
			continue
		}
		list := n
		if fault.Setting == "params" {
			n = paramNode(n, fault.Index)
		} else if all := elements(n); fault.Index < len(all) {
			n = all[fault.Index]
		}
		switch {
		case told[Problem{File: d.file, Line: n.Line, Column: n.Column}]:
		case l.incomplete && slices.Contains([]string{"then", "on_failure", "needs"}, fault.Setting):
		case fault.Setting == "notify", fault.Setting == "cleanup":
		case fault.Setting == "schedule" && list.Style == yaml.FlowStyle && len(list.Content) > 1 && n.Style == 0 && !hasVariable(n):
			d.errorf(n, "%v; inside [ ] a comma ends the value, so put each schedule in quotes", fault.Err)
		default:
			d.reject(n, "a valid "+fault.Setting, fault.Err)
		}
	}
}

// find returns the value that a job has for a setting, or nil, and a decoder
// that stands at it.
func (o origin) find(setting string) (*decoder, *yaml.Node) {
	for _, s := range append([]section{o.section}, o.defaults...) {
		if n := lookup(s.node, setting); n != nil {
			return s.decoder.at(append(slices.Clip(s.keys), setting)...), n
		}
	}
	return o.decoder.at(o.keys...), nil
}
