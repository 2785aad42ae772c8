// Package cronjob reads Kubernetes CronJobs as jobs that run in pods.
package cronjob

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/cli/importer/draft"
	"github.com/solocron/solocron/internal/cli/importer/tree"
	"github.com/solocron/solocron/internal/schedule"
)

// Read returns the CronJobs in YAML documents or JSON, and in the lists among them.
func Read(file, text string) (draft.Config, error) {
	var config draft.Config
	others := map[string]bool{}
	var visit func(object *yaml.Node, kind string) error
	visit = func(object *yaml.Node, kind string) error {
		switch kind = cmp.Or(tree.Text(tree.Get(object, "kind")), kind); {
		case kind == "CronJob":
			r := reader{Job: &draft.Job{Place: draft.Place{File: file, Line: object.Line}}}
			r.read(object)
			config.Jobs = append(config.Jobs, r.Job)
			return errors.Join(r.errs...)
		case strings.HasSuffix(kind, "List"):
			for _, item := range tree.Elements(tree.Get(object, "items")) {
				// The API server leaves out the kind of each item of a CronJobList.
				if err := visit(item, strings.TrimSuffix(kind, "List")); err != nil {
					return err
				}
			}
		case seemsMeant(object, kind):
			return draft.Place{File: file, Line: object.Line}.Errorf("this looks like a CronJob, but its kind is %.60q: write kind: CronJob", kind)
		case kind == "Template":
			return draft.Place{File: file, Line: object.Line}.Errorf("an OpenShift template has parameters to fill in: import what oc process prints")
		case object.Tag != "!!null":
			others[cmp.Or(kind, "no kind")] = true
		}
		return nil
	}
	err := tree.Each(file, text, func(root *yaml.Node) error { return visit(root, "") })

	notef := func(format string, args ...any) {
		config.Notes = append(config.Notes, draft.Place{File: file}.Notef(format, args...))
	}
	if len(others) > 0 {
		notef("other objects stay with Kubernetes: %.200s", strings.Join(slices.Sorted(maps.Keys(others)), ", "))
	}
	if len(config.Jobs) == 0 {
		notef("there are no CronJobs in it")
		return config, err
	}
	notef("a CronJob's pod gets its guardian from the image in $%s, which must have a static solocron on its PATH", draft.GuardianVariable)
	notef("a CronJob's tick that finds it running is skipped; to start it when the run ends, as Kubernetes may, set overlap: queue")
	notef("a CronJob with no startingDeadlineSeconds catches up a tick for an hour, not for ever, and the wait between retries grows to 1h, not 6m")
	notef("a CronJob's time that daylight saving skips still ticks, and one that it repeats ticks once")
	return config, err
}

// seemsMeant reports whether an object of another kind is a CronJob with a slip in its kind.
// Only in Kubernetes's own batch API does a jobTemplate prove that.
func seemsMeant(object *yaml.Node, kind string) bool {
	api := tree.Text(tree.Get(object, "apiVersion"))
	hasTemplate := tree.Get(tree.Get(object, "spec"), "jobTemplate") != nil
	return strings.EqualFold(kind, "CronJob") || hasTemplate && (api == "" || strings.HasPrefix(api, "batch/"))
}

// A reader takes the fields out of one CronJob as it deals with them.
type reader struct {
	*draft.Job
	errs []error
}

func (r *reader) at(n *yaml.Node) draft.Place {
	if n == nil {
		return r.Place
	}
	return draft.Place{File: r.File, Line: n.Line}
}

func (r *reader) read(object *yaml.Node) {
	metadata, spec := r.take(object, "metadata", yaml.MappingNode), r.take(object, "spec", yaml.MappingNode)
	name, namespace := r.text(metadata, "name"), r.text(metadata, "namespace")
	if name != "" { // Each use of a generateName makes another CronJob.
		r.Identity = "the CronJob " + strings.TrimPrefix(namespace+"/"+name, "/")
	}
	if name = cmp.Or(name, r.text(metadata, "generateName")); name == "" {
		r.errs = append(r.errs, r.Errorf("the CronJob has no metadata.name"))
	}
	r.Name, r.Pod = draft.Name(namespace+"."+name), &draft.Pod{Namespace: namespace}
	r.readTimes(spec)
	template := r.take(spec, "jobTemplate", yaml.MappingNode)
	r.readJob(r.take(template, "spec", yaml.MappingNode))

	var dropped []string
	for _, key := range []string{"successfulJobsHistoryLimit", "failedJobsHistoryLimit"} {
		if tree.Take(spec, key) != nil {
			dropped = append(dropped, key)
		}
	}
	if len(dropped) > 0 {
		r.Notef(r.Place, "%s: not carried, since each pod is removed as its run ends, and history keeps 100 records", strings.Join(dropped, ", "))
	}
	if hasLabels(metadata) || hasLabels(tree.Take(template, "metadata")) {
		r.Notef(r.Place, "the labels and annotations of the CronJob and of its Jobs are not carried; those of its pods are")
	}
	r.refuseRest(spec, template)
}

func hasLabels(metadata *yaml.Node) bool {
	annotations := tree.Get(metadata, "annotations")
	tree.Take(annotations, "kubectl.kubernetes.io/last-applied-configuration")
	return tree.Get(metadata, "labels") != nil || annotations != nil && len(annotations.Content) > 0
}

var zonePrefix = regexp.MustCompile(`^\s*(CRON_)?TZ=\S*`)

func (r *reader) readTimes(spec *yaml.Node) {
	if zone := r.take(spec, "timeZone", yaml.ScalarNode); zone != nil {
		if _, err := schedule.LoadZone(zone.Value); err != nil {
			r.Disablef(r.at(zone), "timeZone is left out: %v", err)
		} else {
			r.Timezone = zone.Value
		}
	}
	expr := r.take(spec, "schedule", yaml.ScalarNode)
	r.AddRobfigSchedule(r.at(expr), tree.Text(expr))
	if fields := strings.Fields(zonePrefix.ReplaceAllString(tree.Text(expr), "")); len(fields) > 5 {
		r.Disablef(r.at(expr), "Kubernetes refuses a schedule of %d fields, whose first would here be the second", len(fields))
	}
	r.readSuspension(spec)

	switch policy := r.take(spec, "concurrencyPolicy", yaml.ScalarNode); tree.Text(policy) {
	case "Forbid":
	case "Replace":
		r.Overlap = "replace"
	case "Allow", "":
		r.Notef(r.at(policy), "concurrencyPolicy is Allow, but a job never overlaps itself: a tick that finds it running is skipped")
	default:
		r.errs = append(r.errs, r.at(policy).Errorf("concurrencyPolicy must be Allow, Forbid or Replace"))
	}
	if r.CatchUpWindow = r.seconds(spec, "startingDeadlineSeconds", -1); r.CatchUpWindow == 0 {
		r.CatchUp = "none"
	}
}

func (r *reader) readSuspension(spec *yaml.Node) {
	var suspended bool
	if n := r.take(spec, "suspend", yaml.ScalarNode); n != nil && n.Decode(&suspended) != nil {
		r.errs = append(r.errs, r.at(n).Errorf("suspend must be true or false"))
	} else if suspended {
		r.Disablef(r.at(n), "it is suspended")
	}
}

// readJob reads a JobSpec.
func (r *reader) readJob(spec *yaml.Node) {
	r.readSuspension(spec)
	r.Retries = r.number(spec, "backoffLimit", 6)
	if r.Timeout = r.seconds(spec, "activeDeadlineSeconds", 0); r.Timeout > 0 && r.Retries > 0 {
		r.Notef(r.at(spec), "timeout is for each attempt, where activeDeadlineSeconds was for all of them together")
	}
	for _, key := range []string{"parallelism", "completions"} {
		if n := r.number(spec, key, 1); n != 1 {
			r.Disablef(r.at(spec), "%s is %d, but a run is one pod; for several, see each", key, n)
		}
	}
	if tree.Take(spec, "ttlSecondsAfterFinished") != nil {
		r.Notef(r.at(spec), "ttlSecondsAfterFinished is not carried: each pod is removed as its run ends")
	}
	// With these values, the fields ask for what a run does anyway.
	for key, values := range map[string][]string{
		"completionMode": {"NonIndexed"}, "manualSelector": {"false"}, "podReplacementPolicy": {"Failed", "TerminatingOrFailed"},
	} {
		if slices.Contains(values, tree.Text(tree.Get(spec, key))) {
			tree.Take(spec, key)
		}
	}
	template := r.take(spec, "template", yaml.MappingNode)
	metadata := r.take(template, "metadata", yaml.MappingNode)
	r.Pod.Labels, r.Pod.Annotations = r.take(metadata, "labels", yaml.MappingNode), r.take(metadata, "annotations", yaml.MappingNode)
	for key, value := range tree.Entries(metadata) {
		if value.Tag != "!!null" {
			r.Notef(r.at(key), "the pod's metadata.%.60s is not carried", key.Value)
		}
	}
	r.readPod(r.take(template, "spec", yaml.MappingNode))
	r.refuseRest(spec, template)
}

// refuseRest disables the job if a field is left, since nobody knows what it would do without it.
func (r *reader) refuseRest(mappings ...*yaml.Node) {
	for _, n := range mappings {
		for key, value := range tree.Entries(n) {
			if value.Tag != "!!null" {
				r.Disablef(r.at(key), "%.60s is not carried", key.Value)
			}
		}
	}
}

// take removes a field, and returns it if it has the right shape.
func (r *reader) take(n *yaml.Node, key string, kind yaml.Kind) *yaml.Node {
	value := tree.Take(n, key)
	if value != nil && value.Kind != kind {
		shapes := map[yaml.Kind]string{yaml.ScalarNode: "a single value", yaml.SequenceNode: "a list", yaml.MappingNode: "a mapping"}
		r.errs = append(r.errs, r.at(value).Errorf("%s must be %s", key, shapes[kind]))
		return nil
	}
	return value
}

func (r *reader) text(n *yaml.Node, key string) string {
	return tree.Text(r.take(n, key, yaml.ScalarNode))
}

func (r *reader) number(n *yaml.Node, key string, absent int) int {
	value := r.take(n, key, yaml.ScalarNode)
	if value == nil {
		return absent
	}
	number, err := strconv.ParseUint(value.Value, 0, 31)
	if err != nil {
		r.errs = append(r.errs, r.at(value).Errorf("%s must be a whole number from 0 to %d", key, 1<<31-1))
	}
	return int(number)
}

func (r *reader) seconds(n *yaml.Node, key string, absent int) time.Duration {
	return time.Duration(r.number(n, key, absent)) * time.Second
}
