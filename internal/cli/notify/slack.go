package notify

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/solocron/solocron/scheduler"
)

// slackLimit keeps each text, in characters, below the 3,000 that Slack takes.
const slackLimit = 2500

// Slack returns a notifier that posts to an incoming webhook of Slack. Its
// links start with externalURL, and are left out if that is empty.
func Slack(url, externalURL string) (scheduler.Notifier, error) {
	if err := checkHTTP(url); err != nil {
		return nil, err
	}
	return &slack{url, externalURL}, nil
}

type slack struct{ url, externalURL string }

// richText is a node of a rich text block. Slack reads no markup in these, so
// a job's output can neither mention a channel nor break out of its box.
type richText struct {
	Type     string          `json:"type"`
	Text     string          `json:"text,omitempty"`
	URL      string          `json:"url,omitempty"`
	Style    map[string]bool `json:"style,omitempty"`
	Elements []richText      `json:"elements,omitempty"`
}

func (s *slack) Notify(ctx context.Context, alert scheduler.Alert) error {
	alert.Reason = shorten(alert.Reason, slackLimit)
	if output := []rune(alert.Output); len(output) > slackLimit {
		alert.Output = "…" + string(output[len(output)-slackLimit:])
	}
	section := []richText{
		{Type: "text", Text: summary(alert) + "\n", Style: map[string]bool{"bold": true}},
		{Type: "text", Text: details(alert)},
	}
	if page := link(s.externalURL, alert); page != "" {
		section = append(section, richText{Type: "link", Text: "Open in solocron", URL: page})
	}
	parts := []richText{{Type: "rich_text_section", Elements: section}}
	if alert.Output != "" {
		parts = append(parts, richText{Type: "rich_text_preformatted", Elements: []richText{{Type: "text", Text: alert.Output}}})
	}
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	body, err := json.Marshal(struct {
		Text     string     `json:"text"` // Slack's notifications show this, and no blocks.
		Markdown bool       `json:"mrkdwn"`
		Blocks   []richText `json:"blocks"`
	}{Text: escape.Replace(summary(alert)), Blocks: []richText{{Type: "rich_text", Elements: parts}}})
	if err != nil {
		return err
	}
	return post(ctx, s.url, nil, alert.ID, body)
}
