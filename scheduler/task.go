package scheduler

import (
	"cmp"
	"time"

	"github.com/solocron/solocron/internal/capacity"
	"github.com/solocron/solocron/internal/transport"
	"github.com/solocron/solocron/jobs"
)

// taskTraits is what the scheduler needs to know of a task beyond how to run
// it. The zero value suits a kind of task that has nothing to declare.
type taskTraits struct {
	// defaultTimeout applies to a job that sets no Timeout. Zero means no limit.
	defaultTimeout time.Duration
	// otherUser says that the task names the user it runs as. The API then needs
	// a token, since a trigger acts with that user's rights.
	otherUser bool
	// command says that the task is one program and nothing else. So no work is done
	// if that cannot start, and the work can outlive the replica.
	command bool
	// descriptors is how many of the replica's a run holds.
	descriptors int
	// transports has those by which the task leaves the replica's machine.
	transports []transport.Transport
	// url and json are the parts of a request that may have placeholders.
	url, json string
}

// traits returns those of a job's task and its cleanup together.
func (j *Job) traits() taskTraits {
	t := traitsOf(j.Task)
	if j.Cleanup != nil {
		c := traitsOf(j.Cleanup)
		t.otherUser, t.command = t.otherUser || c.otherUser, t.command && c.command
		t.descriptors, t.transports = max(t.descriptors, c.descriptors), append(t.transports, c.transports...)
	}
	return t
}

// traitsOf is the only place where the scheduler tells kinds of task apart.
// A pointer to a task is a task too.
func traitsOf(task jobs.Task) taskTraits {
	switch task := task.(type) {
	case jobs.Command:
		traits := taskTraits{otherUser: task.User != "", command: true, descriptors: capacity.CommandDescriptors}
		if t := transport.Choose((*transport.Container)(task.Container), (*transport.SSH)(task.SSH), (*transport.Kubernetes)(task.Kubernetes)); t != nil {
			traits.transports = []transport.Transport{t}
		}
		return traits
	case *jobs.Command:
		if task != nil {
			return traitsOf(*task)
		}
	case jobs.HTTP:
		return taskTraits{defaultTimeout: time.Minute, descriptors: 1, url: task.URL, json: string(task.JSON)}
	case *jobs.HTTP:
		return traitsOf(*cmp.Or(task, &jobs.HTTP{}))
	}
	return taskTraits{}
}
