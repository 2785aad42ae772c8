package notify

import (
	"github.com/solocron/solocron/internal/delivery"
	"github.com/solocron/solocron/scheduler"
)

// Only returns a notifier that the scheduler gives only some kinds of the jobs' alerts.
func Only(notifier scheduler.Notifier, kinds []scheduler.AlertKind) scheduler.Notifier {
	terms := delivery.TermsOf(notifier)
	terms.Kinds = make([]string, len(kinds))
	for i, kind := range kinds {
		terms.Kinds[i] = string(kind)
	}
	return &only{notifier, terms}
}

type only struct {
	scheduler.Notifier
	terms delivery.Terms
}

func (o *only) Terms() delivery.Terms { return o.terms }
