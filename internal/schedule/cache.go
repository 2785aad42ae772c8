package schedule

import "time"

// A Cache parses each expression once, so that the jobs of a large set share
// the work and the memory. The zero value is ready to use.
type Cache struct {
	entries map[cacheKey]cacheEntry
	// excepted holds schedules with their calendars, since to find that one has no tick takes a search.
	excepted map[exceptedKey]cacheEntry
}

// maxCached bounds a cache, since stored schedules can all differ.
const maxCached = 4096

type cacheKey struct {
	expr string
	zone *time.Location
}

type exceptedKey struct {
	schedule   *Schedule
	exceptions string
}

type cacheEntry struct {
	schedule *Schedule // Its choices are not made.
	err      error
}

// Parse gives what the function Parse does.
func (c *Cache) Parse(expr string, zone *time.Location, job string) (*Schedule, error) {
	key := cacheKey{expr, zone}
	entry, known := c.entries[key]
	if !known {
		entry.schedule, entry.err = parse(expr, zone)
		if entry.err == nil && !entry.schedule.DependsOnJob() {
			entry.err = entry.schedule.checkFires()
		}
		if c.entries == nil || len(c.entries) == maxCached {
			c.entries = map[cacheKey]cacheEntry{}
		}
		c.entries[key] = entry
	}
	s, err := entry.schedule, entry.err
	if err == nil && s.DependsOnJob() {
		s = s.choose(job)
		err = s.checkFires()
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Except gives what [Schedule.Except] does, or an error if that has no tick.
func (c *Cache) Except(s *Schedule, e Exceptions) (*Schedule, error) {
	if len(e.Calendars) == 0 {
		return s, nil
	}
	key := exceptedKey{s, e.ID()}
	entry, known := c.excepted[key]
	if !known {
		entry.schedule = s.Except(e)
		if entry.err = entry.schedule.checkExceptions(); entry.err != nil {
			entry.schedule = nil
		}
		if c.excepted == nil || len(c.excepted) == maxCached {
			c.excepted = map[exceptedKey]cacheEntry{}
		}
		c.excepted[key] = entry
	}
	return entry.schedule, entry.err
}
