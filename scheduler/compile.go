package scheduler

import (
	"cmp"
	"maps"
	"slices"

	"github.com/solocron/solocron/internal/param"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/policy"
)

// Validate returns every fault in a whole set of jobs, as Replace would find
// them. It needs no Redis.
func Validate(jobs []Job) []*JobError {
	_, _, faults := compileAll(jobs, "")
	return faults
}

// compileAll compiles a whole set of jobs, and returns their definitions by name too.
func compileAll(jobs []Job, namespace string) (byName map[string]*Job, compiled []*jobset.Job, faults []*JobError) {
	byName, compiled = make(map[string]*Job, len(jobs)), make([]*jobset.Job, len(jobs))
	var parser jobset.Parser
	byNotifier := map[string]*Job{}
	for i, j := range jobs {
		if byName[j.Name] != nil {
			faults = append(faults, &JobError{Job: j.Name, Setting: "name", Err: errNameTaken})
		}
		byName[j.Name] = new(j.normalized())
		var own []*JobError
		compiled[i], own = compile(byName[j.Name], namespace, &parser)
		faults = append(faults, own...)
		faults = append(faults, checkNotifiers(&j, ErrInvalid, func(name string) *Job { return byNotifier[name] })...)
		for name := range j.Notify {
			byNotifier[name] = byName[j.Name]
		}
	}
	return byName, compiled, checkChains(compiled, faults)
}

// normalized returns the job with its defaults, and with lists and maps of its
// own, which the caller can no longer change.
func (j Job) normalized() Job {
	j = j.WithDefaults()
	j.Schedule, j.Then, j.NotifyOn = slices.Clone(j.Schedule), slices.Clone(j.Then), slices.Clone(j.NotifyOn)
	j.RunOn, j.Notify, j.Except = maps.Clone(j.RunOn), maps.Clone(j.Notify), slices.Clone(j.Except)
	j.Each.Keys, j.Params = slices.Clone(j.Each.Keys), maps.Clone(j.Params)
	j.OnFailure, j.Needs = slices.Clone(j.OnFailure), slices.Clone(j.Needs)
	j.SkipExitCodes, j.FinalExitCodes = slices.Clone(j.SkipExitCodes), slices.Clone(j.FinalExitCodes)
	for name, p := range j.Params {
		p.Choices = slices.Clone(p.Choices)
		j.Params[name] = p
	}
	return j
}

// compile checks a normalized job, and hands its settings to the parts that use them.
func compile(j *Job, namespace string, parser *jobset.Parser) (*jobset.Job, []*JobError) {
	traits := j.traits()
	compiled := &jobset.Job{
		Job: policy.Job{
			Name: j.Name, Each: j.Each.kind(), Disabled: j.Disabled, Jitter: j.Jitter, Lock: cmp.Or(j.Lock, jobset.OwnLocks(j.Name)), TTL: j.LockTTL,
			Overlap: string(j.Overlap), CatchUp: string(j.CatchUp), Window: j.CatchUpWindow,
			Retries: j.Retries, Backoff: max(j.Backoff, 0), Then: j.Then, OnFailure: j.OnFailure, HasCleanup: j.Cleanup != nil, Pool: model.Pool(j.Pool),
			Silence: j.ExpectSuccessEvery, Pings: j.Ping != "", History: j.History, Except: j.exceptions(),
			AlertAfter: j.AlertAfter, RecoverAfter: j.RecoverAfter,
		},
		Description: j.Description, Expressions: j.Schedule, Timezone: j.Timezone, RunOn: j.RunOn,
		Keys: slices.Sorted(slices.Values(j.Each.Keys)), Needs: j.Needs, SkipExitCodes: j.SkipExitCodes, FinalExitCodes: j.FinalExitCodes,
		Task: j.Task, Cleanup: j.Cleanup, Timeout: j.Timeout, StopGrace: j.StopGrace, OutputLimit: j.OutputLimit,
		OutputHistory: min(j.OutputHistory, j.History), HistoryFor: j.HistoryFor,
		OtherUser: traits.otherUser, IsCommand: traits.command, Descriptors: traits.descriptors, Transports: traits.transports,
		URL: traits.url, Ping: j.Ping, Fingerprint: fingerprint(*j),
	}
	if j.Cleanup != nil { // A replica of the first release would start the job without it.
		compiled.Format = model.CleanupFormat
	}
	if compiled.Each != "" || len(j.Params) > 0 {
		compiled.Format = model.InstanceFormat
	}
	if len(j.Except) > 0 {
		compiled.Format = model.CalendarFormat
	}
	if j.HistoryFor > 0 {
		compiled.Format = max(compiled.Format, model.ArchiveFormat)
	}
	if len(j.Notify) > 0 {
		compiled.Notifiers = make(map[string]jobset.Notifier, len(j.Notify))
		for name, notifier := range j.Notify {
			compiled.Notifiers[name] = adaptNotifier(notifier, namespace)
		}
		for _, kind := range j.NotifyOn {
			compiled.NotifyOn = append(compiled.NotifyOn, model.AlertKind(kind))
		}
	}
	var faults []*JobError
	fault := j.faultsInto(&faults)
	check(j, fault)
	compiled.Params = compileParams(j, fault)
	for _, f := range parser.Parse(compiled) {
		fault(f.Setting, f.Index, f.Err)
	}
	if compiled.Service || j.Pool != (Pool{}) || len(j.Needs)+len(j.OnFailure)+len(j.SkipExitCodes)+len(j.FinalExitCodes) > 0 {
		compiled.Format = model.RelationFormat
	}
	if compiled.Service && traits.command {
		compiled.TaskDigest = digest(j.Task)
	}
	return compiled, faults
}

// compileParams gives each fault the place of its param in the order of their names.
func compileParams(j *Job, fault faultFunc) param.Set {
	if len(j.Params) == 0 {
		return nil
	}
	rules, names := make(map[string]param.Rule, len(j.Params)), slices.Sorted(maps.Keys(j.Params))
	for name, p := range j.Params {
		rules[name] = param.Rule(p)
	}
	params, found := param.Compile(rules)
	for _, f := range found {
		index, _ := slices.BinarySearch(names, f.Name)
		fault("params", index, f)
	}
	return params
}
