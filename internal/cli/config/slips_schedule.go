package config

import (
	"cmp"
	"time"

	"github.com/solocron/solocron/internal/duration"
	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/scheduler"
)

// schedules returns a job's schedules with its calendars applied, or none if a variable is left in any.
func (l *loader) schedules(job *scheduler.Job) schedule.Set {
	zone, err := schedule.LoadZone(job.Timezone)
	except, known := l.exceptions(job)
	if err != nil || !known {
		return nil
	}
	set := make(schedule.Set, len(job.Schedule))
	for i, expr := range job.Schedule {
		if set[i], err = l.scheduleCache.Parse(expr, zone, job.Name); err != nil {
			return nil
		}
		if set[i], err = l.scheduleCache.Except(set[i], except); err != nil {
			return nil
		}
	}
	return set
}

// warnOfTimes finds what is probably not meant in when the jobs run.
func (l *loader) warnOfTimes() {
	zones := map[string]*time.Location{}
	chained := map[string]bool{}
	watched := 0
	for _, job := range l.config.Jobs {
		for _, name := range job.Then {
			chained[name] = true
		}
		if job.ExpectSuccessEvery > 0 {
			watched += len(job.Schedule)
		}
	}
	// The search for gaps has one budget, so that it is short in a config of any size.
	probes := min(200_000/max(watched, 1)+2, 2000)

	for i := range l.config.Jobs {
		job := &l.config.Jobs[i]
		o, set := l.origins[job.Name], l.schedules(job)
		if d, n := o.find("timezone"); n != nil && !hasVariable(n) && schedule.ZoneWarning(n.Value) != "" {
			d.warnf(n, "%s", schedule.ZoneWarning(n.Value))
		}
		if len(job.Schedule) == 0 {
			zones[job.Name], _ = schedule.LoadZone(job.Timezone)
		}
		if len(set) == 0 {
			continue
		}
		zones[job.Name] = set[0].Zone()
		o.warnOfSchedules(set, l.now)
		except, _ := l.exceptions(job)
		except.Zone = set[0].Zone()
		if job.ExpectSuccessEvery > 0 && !job.Disabled && !chained[job.Name] && hasGap(set, except, job.ExpectSuccessEvery, l.now, probes) {
			d, n := o.find("expect_success_every")
			limit := duration.Format(job.ExpectSuccessEvery)
			if hasVariable(n) {
				limit = n.Value
			}
			d.warnf(n, "the ticks of %q can be %s or more apart, so it may alert though every run succeeds: allow for the longest gap and a run", job.Name, limit)
		}
	}
	l.warnOfChainedZones(zones)
}

func (o origin) warnOfSchedules(set schedule.Set, now time.Time) {
	d, list := o.find("schedule")
	for i, n := range elements(list) {
		// An aliased list is the same for each of its jobs.
		if d.warned[n] {
			continue
		}
		d.warned[n] = true
		if set[i].Next(now).IsZero() {
			d.warnf(n, "all of its ticks are past")
		}
		if !hasVariable(n) {
			for _, warning := range set[i].Warnings() {
				d.warnf(n, "%s", warning)
			}
		}
	}
}

// hasGap looks, at so many moments from t on, for a time of length in which
// there is no tick. What the calendars excuse does not count.
func hasGap(set schedule.Set, except schedule.Exceptions, length time.Duration, t time.Time, probes int) bool {
	for range probes {
		tick := set.Next(t)
		switch wait := tick.Sub(t); {
		case tick.IsZero():
			return false
		case wait >= length && !tick.Before(except.Deadline(set, t, length)):
			return true
		default:
			t = t.Add(max(wait, length/4))
		}
	}
	return false
}

// warnOfChainedZones is given the zone of each job's SOLOCRON_DATE, where known.
func (l *loader) warnOfChainedZones(zones map[string]*time.Location) {
	name := func(zone *time.Location) string { return cmp.Or(utcNames[zone.String()], zone.String()) }
	for _, job := range l.config.Jobs {
		check := func(setting string, entries []string) {
			for i, entry := range entries {
				bare, _ := jobname.Split(entry)
				if own, other := zones[job.Name], zones[bare]; own == nil || other == nil || name(own) == name(other) {
					continue
				}
				d, list := l.origins[job.Name].find(setting)
				n := elements(list)[i]
				d.warnf(n, "%q has another time zone, so for one tick its SOLOCRON_DATE can be another day than this job's: give both one timezone", n.Value)
			}
		}
		check("then", job.Then)
		check("on_failure", job.OnFailure)
		if len(job.Schedule) == 0 { // Otherwise its ticks are its own.
			check("needs", job.Needs)
		}
	}
}

var utcNames = map[string]string{"Etc/UTC": "UTC", "GMT": "UTC"}
