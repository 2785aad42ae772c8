package model

import "github.com/solocron/solocron/internal/jobname"

// AllJobs is the scope of the pause of every job. No job can have that name.
const AllJobs = "*"

// A Pause stays in Redis once it is over, so that its ticks are never caught up.
type Pause struct {
	Since Millis `json:"since"`
	// Until is zero for a pause that lasts until it is resumed.
	Until  Millis `json:"until,omitempty"`
	Reason string `json:"reason,omitempty"`
	By     string `json:"by,omitempty"`
	// Changed decides between two versions of a pause: the later wins.
	Changed Millis `json:"changed"`

	// Stored is its entry in Redis, which is put back unchanged after a loss.
	Stored string `json:"-"`
}

// Holds reports whether the pause is in force.
func (p Pause) Holds(now Millis) bool { return p.Since != 0 && (p.Until == 0 || now < p.Until) }

// Pauses is every pause, by job or AllJobs. It is never modified.
type Pauses map[string]Pause

// Of returns the pauses that bear on a job or an instance.
func (ps Pauses) Of(name string) Applying {
	if job, key := jobname.Split(name); key != "" {
		return Applying{ps[name], ps[job], ps[AllJobs]}
	}
	return Applying{ps[name], {}, ps[AllJobs]}
}

// Applying is the pauses of an instance or a job, of its family, and of all jobs. Any may be zero.
type Applying [3]Pause

// With adds the pause that a stored instance keeps in its state.
func (a Applying) With(st *State) Applying {
	if st.Pause != nil {
		a[0] = *st.Pause
	}
	return a
}

// Holding returns the first of them that is in force, if there is one.
func (a Applying) Holding(now Millis) (Pause, bool) {
	for _, p := range a {
		if p.Holds(now) {
			return p, true
		}
	}
	return Pause{}, false
}
