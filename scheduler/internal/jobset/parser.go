package jobset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/policy"
)

// A Parser parses jobs' schedules. The jobs of a large set share what it has
// parsed before. The zero value is ready to use.
type Parser struct {
	cache schedule.Cache
}

// An expression is all that decides a schedule's ticks, but for the job's name.
type expression struct{ text, timezone, exceptions string }

// A Fault is a setting that does not parse.
type Fault struct {
	Setting string
	Index   int // of the element, if the setting is a list
	Err     error
}

// Parse gives a job its Zone, Schedule and Adoptions.
func (p *Parser) Parse(j *Job) (faults []Fault) {
	var err error
	if j.Zone, err = schedule.LoadZone(j.Timezone); err != nil {
		faults = append(faults, Fault{"timezone", 0, err})
	}
	j.Service = j.Spec == nil && schedule.IsAlways(j.Expressions)
	for i, text := range j.Expressions {
		if j.Service {
			break
		}
		parsed, err := p.cache.Parse(text, j.Zone, j.Name)
		if err == nil && j.Spec == nil { // WithSpec applies a stored instance's calendars.
			parsed, err = p.cache.Except(parsed, j.Except)
		}
		if err != nil {
			faults = append(faults, Fault{"schedule", i, fmt.Errorf("%q: %w", text, err)})
			continue
		}
		j.Schedule = append(j.Schedule, parsed)
		j.Adoptions = append(j.Adoptions, policy.Adoption{ID: expression{text, j.Timezone, j.Except.ID()}.id(), Added: time.Now()})
	}
	if len(j.Schedule) > 0 {
		j.Zone = j.Schedule[0].Zone() // a CRON_TZ= prefix sets it too
	}
	j.Except.Zone = j.Zone
	return faults
}

// WithSpec returns a stored instance with the schedule of a spec, or with none if that is nil.
func (p *Parser) WithSpec(instance *Job, spec *model.Spec) (*Job, error) {
	if instance.Spec == spec {
		return instance, nil
	}
	j := *instance
	j.Spec, j.Expressions, j.Schedule, j.Adoptions = spec, nil, nil, nil
	if spec == nil {
		return &j, nil
	}
	j.Expressions, j.Timezone = spec.Schedule, spec.Timezone
	if faults := p.Parse(&j); len(faults) > 0 {
		return nil, fmt.Errorf("%s: %w", faults[0].Setting, faults[0].Err)
	}
	for i, s := range j.Schedule {
		// Under a new id, a schedule's ticks count from the put that brought it.
		if tick := s.OneOff(); !tick.IsZero() {
			j.Adoptions[i].ID = "@" + strconv.FormatInt(tick.Unix(), 36)
		} else {
			if spec.Start != 0 || spec.End != 0 {
				j.Adoptions[i].ID = expression{fmt.Sprint(spec.Start, spec.End, spec.Schedule[i]), spec.Timezone, j.Except.ID()}.id()
			}
			// It is no error if calendars that came after the put leave it no tick.
			s = s.Except(j.Except)
		}
		j.Schedule[i] = s.Between(spec.Start.TimeOrZero(), spec.End.TimeOrZero())
	}
	return &j, nil
}

// Admit is WithSpec for a spec that is being put. It refuses a schedule that the job's
// calendars leave no tick, and rewrites each @at that they move. A one-off meets the
// calendars only here: if a later change could move it, it could run twice or never.
func (p *Parser) Admit(instance *Job, spec model.Spec) (*Job, error) {
	if zone, err := schedule.LoadZone(spec.Timezone); err == nil && len(instance.Except.Calendars) > 0 {
		spec.Schedule = slices.Clone(spec.Schedule)
		for i, text := range spec.Schedule {
			written, err := p.cache.Parse(text, zone, instance.Name)
			if err != nil {
				break // WithSpec reports it.
			}
			excepted, err := p.cache.Except(written, instance.Except)
			if err != nil {
				return nil, fmt.Errorf("schedule: %q: %w", text, err)
			}
			if moved := excepted.OneOff(); !moved.Equal(written.OneOff()) {
				// A zone prefix stays, since it sets the zone of the run's date.
				prefix, _, _ := strings.Cut(text, "@")
				spec.Schedule[i] = prefix + "@at " + moved.Format(time.RFC3339)
			}
		}
	}
	return p.WithSpec(instance, &spec)
}

// id names the schedule in a job's stored state, so it never changes.
func (e expression) id() string {
	id := strconv.FormatUint(xxhash.Sum64String(e.timezone+" "+e.text)>>24, 36)
	if e.exceptions != "" {
		id += "/" + e.exceptions
	}
	return id
}
