package engine

import (
	"context"
	"time"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// This file is about stored instances, of which there may be millions. A replica has
// no timer for one. It reserves those that are due from their job's index, a batch at
// a time, and each has a slot only until its step or its run is over.

// feedPatience is how long other work may keep the loop from the stored instances.
const feedPatience = 100 * time.Millisecond

// A feed is where the stored instances of one job come from.
type feed struct {
	job *jobset.Job
	// next is when to read the job's index again.
	next model.Millis
	// warned is when the log last told of an instance that cannot be read.
	warned time.Time
}

// updateFeeds has a feed for each job that has stored instances and may start them here.
func (l *loop) updateFeeds() {
	clear(l.feeds)
	for _, j := range l.Jobs.Families() {
		if j.Each == model.EachStored && !j.Disabled && j.RunsOn(l.Name, l.Labels) {
			l.feeds[j.Name] = &feed{job: j}
		}
	}
}

// feedOf returns the feed of a stored instance, or nil.
func (l *loop) feedOf(name string) *feed {
	job, _ := jobname.Split(name)
	return l.feeds[job]
}

func (l *loop) rewindFeeds() {
	for _, f := range l.feeds {
		f.next = 0
	}
}

// roomFor returns how many of a feed's instances the replica may take now.
func (l *loop) roomFor(f *feed, now model.Millis) int {
	if l.heartbeat.unconfirmed || f.job.Format > l.session.members.Format() {
		return 0
	}
	if now < l.session.view.SilentUntil {
		if held, _ := l.Jobs.HeldUntil(f.job, l.session.view, l.session.members); now < held {
			return 0
		}
	}
	return l.Runner.Share(l.slots.visitors[f.job.Name])
}

// dueFeeds returns what to ask of each feed whose time has come.
func (l *loop) dueFeeds() (wants []store.Want) {
	if len(l.feeds) == 0 || !l.slots.agenda.empty() && time.Since(l.reserved) < feedPatience {
		return nil
	}
	now := l.Clock.Now()
	for name, f := range l.feeds {
		if f.next > now {
			continue
		}
		if room := l.roomFor(f, now); room > 0 {
			_, paused := l.session.pauses.Of(name).Holding(now)
			wants = append(wants, store.Want{Job: name, Most: room, Takers: l.session.placement.takers(f.job), Paused: paused})
		}
	}
	return wants
}

// reserve gives a slot to each stored instance that Redis hands this replica.
func (l *loop) reserve(ctx context.Context, wants []store.Want) error {
	room := l.Runner.Room()
	found, err := call(ctx, &l.session, func(ctx context.Context, w model.Watermark) (model.View, []store.Reserved, error) {
		return l.Store.Reserve(ctx, w, room, wants)
	})
	if l.reserved = time.Now(); err != nil {
		return err
	}
	for i, reserved := range found {
		f := l.feeds[wants[i].Job]
		pace := l.pace()
		if wants[i].Paused { // Nothing tells of a pause that runs out.
			pace = model.Heartbeat
		}
		// Looking on the second, not a second from now, lets all feeds share one call.
		f.next = reserved.Next.Sooner((l.session.view.Now / 1000 * 1000).Add(pace))
		for _, instance := range reserved.Instances {
			l.admit(f, instance)
		}
	}
	return nil
}

// admit puts a reserved instance on the agenda. If it does not, the reservation runs out.
func (l *loop) admit(f *feed, instance store.Instance) {
	s := l.slots.byName[jobname.Instance(f.job.Name, instance.Key)]
	if s == nil {
		job := f.job.Instance(instance.Key)
		if job == nil {
			return
		}
		s = l.slots.visit(job)
	}
	if s.job.Each == model.EachStored { // or else it sees out a run from when the config listed the key
		s.reserved = true
		l.receive(s, instance.Loaded)
		l.slots.agenda.add(s, laneClaim)
	}
}

// respecify brings a stored instance in line with the schedule in its state, and
// with its job. Once the job is gone, it keeps its last form to see out its run.
func (l *loop) respecify(s *slot) error {
	job := s.job
	if f := l.feedOf(job.Name); f != nil && f.job != job.Family {
		job = f.job.Instance(job.Key)
	}
	job, err := l.parser.WithSpec(job, s.state.Spec)
	if err == nil {
		s.job = job
	}
	return err
}
