// Package notify delivers an alert to a webhook, Slack or PagerDuty, or by email. Each
// call is one attempt: the scheduler decides what to tell, and retries.
//
// A notifier's URL is a secret, so no error here quotes more of it than its host.
package notify

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

// timeout bounds one request or dial, however patient its caller is.
const timeout = 15 * time.Second

const trialKind scheduler.AlertKind = "test"

// Trial returns an alert that says that it is only a test.
func Trial(namespace string) scheduler.Alert {
	return scheduler.Alert{ID: rand.Text(), Kind: trialKind, Namespace: namespace, Time: time.Now().UTC(), Reason: "somebody ran solocron notify test, and nothing is wrong"}
}

// link returns the dashboard's page for the alert, or "" if the dashboard's
// address is not known.
func link(externalURL string, alert scheduler.Alert) string {
	if externalURL == "" {
		return ""
	}
	page := strings.TrimRight(externalURL, "/") + "/"
	if alert.Job != "" {
		page += "#/jobs/" + url.PathEscape(instanceName(alert))
		if alert.Run != nil && alert.Run.ID != "" {
			page += "/runs/" + url.PathEscape(alert.Run.ID)
		}
	}
	return page
}

// summary says in one line what happened.
func summary(alert scheduler.Alert) string {
	if alert.Namespace == "" || alert.Namespace == "default" {
		return occasion(alert)
	}
	return occasion(alert) + " (" + alert.Namespace + ")"
}

// occasion is the summary without its namespace.
func occasion(alert scheduler.Alert) string {
	alert.Job = instanceName(alert)
	if alert.Count > 0 {
		alert.Job = fmt.Sprintf("%d more alerts like this one: %s", alert.Count, alert.Job)
	}
	switch alert.Kind {
	case scheduler.AlertFailure:
		return alert.Job + " " + howItFailed(alert.Run)
	case scheduler.AlertMissed:
		return alert.Job + " " + whatItMissed(alert.Run)
	case scheduler.AlertSkipped:
		return alert.Job + " skipped " + ticks(alert.Run)
	case scheduler.AlertSilence:
		return alert.Job + " has not succeeded in time"
	case scheduler.AlertRecovery:
		return alert.Job + " recovered"
	case scheduler.AlertDataLoss:
		return "Redis may have lost writes"
	case scheduler.AlertOutage:
		return "Redis cannot be used"
	case scheduler.AlertOutageOver:
		return "Redis is back"
	case trialKind:
		return "A trial alert from solocron"
	}
	return alert.Job + ": " + string(alert.Kind)
}

func instanceName(alert scheduler.Alert) string { return jobname.Instance(alert.Job, alert.Key) }

// howItFailed returns the words that follow the job's name, such as "timed out".
func howItFailed(run *scheduler.Run) string {
	if run == nil {
		return runstatus.Failed.Phrase()
	}
	return runstatus.Status(run.Status).Phrase()
}

// whatItMissed returns the words that follow the job's name. Work that is unknown
// may have run, and whoever reads "missed" would run it again without a check.
func whatItMissed(run *scheduler.Run) string {
	switch {
	case run != nil && run.Status == scheduler.RunSucceeded:
		return "ran, but a chained job did not follow"
	case run == nil || run.Status != scheduler.RunUnknown:
		return "missed " + ticks(run)
	case run.Ticks > 1:
		return "may not have run " + ticks(run)
	}
	return "may not have run"
}

// ticks writes "a tick" or "3 ticks".
func ticks(run *scheduler.Run) string {
	if run == nil || run.Ticks <= 1 {
		return "a tick"
	}
	return fmt.Sprintf("%d ticks", run.Ticks)
}

// details lists the alert's facts for people. Each is a line that ends in a line break.
func details(alert scheduler.Alert) string {
	var b strings.Builder
	fact := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&b, "%s: %s\n", name, value)
		}
	}
	fact("Reason", alert.Reason)
	fact("Time", alert.Time.UTC().Format(time.RFC3339))
	if run := alert.Run; run != nil {
		fact("Tick", run.Scheduled.UTC().Format(time.RFC3339))
		if run.Params != nil {
			fact("Params", paramsText(*run.Params))
		}
		if run.StartedAt != nil {
			fact("Run", fmt.Sprintf("%s, attempt %d, on %s", run.ID, run.Attempt, run.Replica))
			if run.FinishedAt != nil {
				fact("Took", run.FinishedAt.Sub(*run.StartedAt).Round(time.Millisecond).String())
			}
		}
	}
	return b.String()
}

// paramsText quotes each value, so that none can pass for another line, and keeps all short enough for Slack.
func paramsText(params jobs.Params) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(params)) {
		pairs = append(pairs, name+"="+strconv.Quote(shorten(params[name], 80)))
	}
	return shorten(strings.Join(pairs, " "), 240)
}

func shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}
