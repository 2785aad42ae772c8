package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/cli/notify"
	"github.com/solocron/solocron/internal/placeholder"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

type notifierSpec struct {
	slack     string
	webhook   notify.WebhookOptions
	pagerDuty notify.PagerDutyOptions
	email     notify.EmailOptions
	on        []scheduler.AlertKind
}

// notifierKinds are the keys of which a notifier has one.
var notifierKinds = []string{"slack", "webhook", "pagerduty", "email"}

var notifierKind = object(
	key("on", "The kinds of the jobs' alerts that it gets. Default: all.", listOf(oneOf(scheduler.Job{}.WithDefaults().NotifyOn...)), func(s *notifierSpec) *[]scheduler.AlertKind { return &s.on }),
	key("slack", "The URL of a Slack incoming webhook.", text, func(s *notifierSpec) *string { return &s.slack }),
	key("webhook", "A URL to which each alert is posted as JSON, or that URL with headers and a body.", orFirstKey(
		key("url", "An http:// or https:// URL.", text, func(w *notify.WebhookOptions) *string { return &w.URL }),
		key("headers", "The request's headers.", headersKind, func(w *notify.WebhookOptions) *map[string]string { return &w.Headers }),
		key("json", "The body. {{NAME}} in a string stands for a part of the alert, such as summary. Default: the whole alert.", templateKind, func(w *notify.WebhookOptions) *json.RawMessage { return &w.JSON }),
	), func(s *notifierSpec) *notify.WebhookOptions { return &s.webhook }),
	key("pagerduty", "The routing key of an Events API v2 integration, or that key with a URL.", orFirstKey(
		key("key", "The routing key.", text, func(p *notify.PagerDutyOptions) *string { return &p.Key }),
		key("url", "Default: https://events.pagerduty.com/v2/enqueue.", text, func(p *notify.PagerDutyOptions) *string { return &p.URL }),
	), func(s *notifierSpec) *notify.PagerDutyOptions { return &s.pagerDuty }),
	key("email", "Mail, through an SMTP server.", object(
		key("url", "smtp://user:password@host:port, or smtps://.", text, func(e *notify.EmailOptions) *string { return &e.URL }),
		key("from", "The sender's address.", text, func(e *notify.EmailOptions) *string { return &e.From }),
		key("to", "The recipients' addresses.", listOf(text), func(e *notify.EmailOptions) *[]string { return &e.To }),
	), func(s *notifierSpec) *notify.EmailOptions { return &s.email }),
)

var headersKind = kind[map[string]string]{textMap.schema, func(d *decoder, n *yaml.Node, into *map[string]string) {
	textMap.read(d, n, into)
	if err := (jobs.HTTP{URL: anyURL, Headers: *into}).Validate(); err != nil {
		d.errorf(n, "%v", err)
	}
	for _, value := range entries(n) {
		if len(placeholder.Names(value.Value)) > 0 {
			d.warnf(value, "{{NAME}} is filled in only under json")
		}
	}
}, textMap.show}

var templateKind = kind[json.RawMessage]{jsonKind.schema, func(d *decoder, n *yaml.Node, into *json.RawMessage) {
	if n.Kind == yaml.ScalarNode {
		d.errorf(n, "expected a mapping or a list, with no quotes around it")
		return
	}
	jsonKind.read(d, n, into)
	d.checkTemplate(n)
}, jsonKind.show}

func (d *decoder) checkTemplate(n *yaml.Node) {
	if err := notify.CheckTemplate(n.Value); err != nil {
		d.errorf(n, "%v", err)
	}
	for _, child := range n.Content {
		d.checkTemplate(child)
	}
}

func (d *decoder) readNotifiers(section *yaml.Node) {
	d.notifiers = map[string]scheduler.Notifier{}
	d.config.Notifiers = d.notifiers
	d.under("notifiers", func() {
		d.needMapping(section)
		for name, n := range entries(section) {
			d.under(name.Value, func() { d.notifiers[name.Value] = d.readNotifier(name, n) })
		}
	})
}

// readNotifier returns nil for one that is bad, or whose variables are not expanded.
func (d *decoder) readNotifier(name, n *yaml.Node) scheduler.Notifier {
	var spec notifierSpec
	before := len(d.problems)
	if notifierKind.read(d, n, &spec); len(d.problems) > before {
		return nil
	}
	kinds := present(n, slices.Clone(notifierKinds)...)
	if len(kinds) != 1 {
		d.errorf(name, "needs exactly one of slack, webhook, pagerduty and email")
		return nil
	}
	var notifier scheduler.Notifier
	var err error
	wanted, links := "an http:// or https:// URL", d.config.HTTP.ExternalURL
	switch kinds[0] {
	case "slack":
		notifier, err = notify.Slack(spec.slack, links)
	case "webhook":
		notifier, err = notify.Webhook(spec.webhook, links)
	case "pagerduty":
		wanted = "a routing key, and an https:// URL if it has one"
		notifier, err = notify.PagerDuty(spec.pagerDuty, links)
		if spec.on != nil && !slices.Contains(spec.on, scheduler.AlertRecovery) {
			d.warnf(lookup(n, "on"), "without recovery, no incident is resolved")
		}
	default:
		wanted = "an smtp:// URL in url, or mail addresses in from and to"
		notifier, err = notify.Email(spec.email, links)
	}
	d.reject(lookup(n, kinds[0]), wanted, err)
	if err == nil && spec.on != nil {
		return notify.Only(notifier, spec.on)
	}
	return notifier
}

// notifierSet reads a list of notifiers' names.
var notifierSet = kind[map[string]scheduler.Notifier]{
	listOf(text).schema,
	func(d *decoder, n *yaml.Node, into *map[string]scheduler.Notifier) {
		var names []string
		listOf(parsed(textSchema, "the name of a notifier", d.notifierName)).read(d, n, &names)
		id := strings.Join(names, "\x00")
		if d.notifierSets[id] == nil {
			d.notifierSets[id] = map[string]scheduler.Notifier{}
			for _, name := range names {
				if notifier, known := d.notifiers[name]; known {
					d.notifierSets[id][name] = notifier
				}
			}
		}
		*into = d.notifierSets[id]
	},
	func(set map[string]scheduler.Notifier) jsonValue {
		return listOf(text).show(slices.Sorted(maps.Keys(set)))
	},
}

func (d *decoder) notifierName(name string) (string, error) {
	if _, known := d.notifiers[name]; !known {
		return "", fmt.Errorf(`there is no %q under "notifiers"%s`, name, didYouMean(name, slices.Sorted(maps.Keys(d.notifiers))))
	}
	return name, nil
}
