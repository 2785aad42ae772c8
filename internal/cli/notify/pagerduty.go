package notify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/delivery"
	"github.com/solocron/solocron/internal/retryafter"
	"github.com/solocron/solocron/scheduler"
)

const (
	pagerDutyURL = "https://events.pagerduty.com/v2/enqueue"
	// These are the limits of PagerDuty's Events API.
	maxDedupKey, maxEventSummary = 255, 1024
	// badEventRest follows a 400, after which PagerDuty wants no retry. The alert is
	// kept all the same, since the cause is a wrong key, and a reload may mend that.
	badEventRest = 2 * time.Minute
)

// PagerDutyOptions says where events go.
type PagerDutyOptions struct {
	// Key is the routing key of an integration.
	Key string
	// URL defaults to that of the US region.
	URL string
}

// PagerDuty returns a notifier that opens an incident for an alert, and resolves it at the
// recovery. Its links start with externalURL, and are left out if that is empty.
func PagerDuty(options PagerDutyOptions, externalURL string) (scheduler.Notifier, error) {
	p := &pagerDuty{strings.TrimSpace(options.Key), cmp.Or(options.URL, pagerDutyURL), externalURL}
	if p.key == "" || strings.ContainsAny(p.key, ":/ ") {
		return nil, errors.New("not a routing key: it is the 32 letters and digits of an Events API v2 integration")
	}
	if err := checkHTTP(p.url); err != nil {
		return nil, err
	}
	return p, nil
}

type pagerDuty struct{ key, url, externalURL string }

// Terms keeps a resolve behind its trigger, which would otherwise open an incident that nothing closes.
func (*pagerDuty) Terms() delivery.Terms { return delivery.Terms{Ordered: true} }

type event struct {
	RoutingKey string        `json:"routing_key"`
	Action     string        `json:"event_action"`
	DedupKey   string        `json:"dedup_key"`
	Payload    *eventPayload `json:"payload,omitempty"`
	Client     string        `json:"client,omitempty"`
	ClientURL  string        `json:"client_url,omitempty"`
}

type eventPayload struct {
	Summary   string          `json:"summary"`
	Source    string          `json:"source"`
	Severity  string          `json:"severity"`
	Timestamp time.Time       `json:"timestamp"`
	Component string          `json:"component,omitempty"`
	Class     string          `json:"class"`
	Details   scheduler.Alert `json:"custom_details"`
}

func (p *pagerDuty) Notify(ctx context.Context, alert scheduler.Alert) error {
	e := event{RoutingKey: p.key, Action: "resolve", DedupKey: dedupKey(alert)}
	if alert.Kind != scheduler.AlertRecovery && alert.Kind != scheduler.AlertOutageOver {
		e.Action, e.Client, e.ClientURL = "trigger", "solocron", link(p.externalURL, alert)
		text := summary(alert) + ": " + alert.Reason
		if len(text) > maxEventSummary {
			text = strings.ToValidUTF8(text[:maxEventSummary], "")
		}
		e.Payload = &eventPayload{
			Summary: text, Source: "solocron/" + alert.Namespace, Severity: severity(alert.Kind),
			Timestamp: alert.Time, Component: instanceName(alert), Class: string(alert.Kind), Details: alert,
		}
	}
	body, err := json.Marshal(e)
	if err != nil {
		return err
	}
	err = post(ctx, p.url, nil, alert.ID, body)
	if errors.Is(err, statusError(http.StatusBadRequest)) {
		return retryafter.Wrap(badEventRest, fmt.Errorf("%w; check the routing key", err))
	}
	return err
}

// dedupKey names an alert's incident. An alert and the one that ends it share theirs.
func dedupKey(alert scheduler.Alert) string {
	var incident string
	switch alert.Kind {
	case scheduler.AlertFailure, scheduler.AlertSilence, scheduler.AlertRecovery:
		incident = "job/" + instanceName(alert)
	case scheduler.AlertMissed, scheduler.AlertSkipped:
		incident = string(alert.Kind) + "/" + instanceName(alert)
	case scheduler.AlertOutage, scheduler.AlertOutageOver:
		incident = "outage"
	default:
		incident = string(alert.Kind) + "/" + alert.ID
	}
	key := "solocron/" + alert.Namespace + "/" + incident
	if len(key) > maxDedupKey {
		return fmt.Sprintf("solocron/%x", sha256.Sum256([]byte(key)))
	}
	return key
}

func severity(kind scheduler.AlertKind) string {
	switch kind {
	case scheduler.AlertOutage, scheduler.AlertDataLoss:
		return "critical"
	case scheduler.AlertMissed, scheduler.AlertSkipped:
		return "warning"
	}
	return "error"
}
