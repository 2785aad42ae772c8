package config

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/solocron/solocron/internal/cli/notify"
	"github.com/solocron/solocron/scheduler"
)

// followsItsRules reports whether a service would take a request, and show its text as it is.
func followsItsRules(r *http.Request, body []byte) bool {
	var m struct {
		Type        string
		Attachments []struct {
			ContentType string
			Content     struct {
				Type, Version string
				Body          []struct{ Type string }
			}
		}
		Content, Text, Topic, Message string
		Mentions                      *struct{ Parse []string } `json:"allowed_mentions"`
		Chat                          string                    `json:"chat_id"`
		ParseMode                     string                    `json:"parse_mode"`
	}
	within := func(text string, most int) bool { return text != "" && len(utf16.Encode([]rune(text))) <= most }
	if json.Unmarshal(body, &m) != nil || r.Method != "POST" || r.Header.Get("Content-Type") != "application/json" {
		return false
	}
	switch r.URL.RequestURI() {
	case "/teams":
		if len(body) > 28_000 || m.Type != "message" || len(m.Attachments) != 1 {
			return false
		}
		card := m.Attachments[0]
		return card.ContentType == "application/vnd.microsoft.card.adaptive" && card.Content.Type == "AdaptiveCard" && card.Content.Version >= "1.2" &&
			card.Content.Body[1].Type == "RichTextBlock" // A TextBlock would read Markdown.
	case "/discord?wait=true":
		return within(m.Content, 2000) && m.Mentions != nil && len(m.Mentions.Parse) == 0
	case "/bot1:a/sendMessage":
		return within(m.Text, 4096) && m.Chat == "-100" && m.ParseMode == ""
	case "/":
		return len(body) <= 8192 && m.Topic != "" && m.Message != "" && len(m.Message) <= 4096 && r.Header.Get("Authorization") == "Bearer tk"
	}
	return false
}

func TestTheManualsRecipes(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); !followsItsRules(r, body) || strings.Contains(string(body), "{{") {
			t.Errorf("%s refuses %s", r.URL, body)
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	defer server.Close()
	for name, value := range map[string]string{
		"TEAMS_URL": server.URL + "/teams", "DISCORD_URL": server.URL + "/discord", "TELEGRAM_TOKEN": "1:a", "TELEGRAM_CHAT": "-100", "NTFY_TOKEN": "tk",
	} {
		t.Setenv(name, value)
	}
	_, recipes, _ := strings.Cut(string(must(os.ReadFile("../../../docs/alerts.md"))), "### Your own body")
	_, recipes, _ = strings.Cut(recipes, "```yaml\n")
	recipes, _, _ = strings.Cut(recipes, "```")
	recipes = strings.NewReplacer("https://api.telegram.org", server.URL, "https://ntfy.sh", server.URL).Replace(recipes)
	notifiers := mustParse(t, recipes+"http: {external_url: 'https://cron.example.com'}\njobs: {}").Notifiers
	equal(t, len(notifiers), 4)

	name := strings.Repeat("n", 128)
	for _, text := range []string{"\x1b", `"`, "😀", "@everyone\n", "\xff"} {
		long := strings.Repeat(text, 2000)
		worst := scheduler.Alert{Kind: scheduler.AlertFailure, Job: name, Key: name, Reason: long, Output: long, Run: &scheduler.Run{ID: name + "@" + name + "-0123456789abc"}}
		for service, notifier := range notifiers {
			for _, alert := range []scheduler.Alert{worst, notify.Trial("default")} {
				if err := notifier.Notify(t.Context(), alert); err != nil {
					t.Errorf("%s: %v", service, err)
				}
			}
		}
	}
}

func TestMistakesInNotifiers(t *testing.T) {
	t.Setenv("SECRET", "https://hunter2")
	for notifier, want := range map[string]string{
		`{webhook: {url: "https://a", json: {text: "{{summry}}"}}}`: `2:48: notifiers.n.webhook.json: {{summry}} stands for nothing`,
		`{webhook: {url: "https://a", json: '{"a": 1}'}}`:           "with no quotes around it",
		`{webhook: {url: "https://a", headers: {"a b": c}}}`:        "headers: a name",
		`{webhook: {json: {a: b}}}`:                                 "not an HTTP URL",
		`{webhook: "https://a", on: [failed]}`:                      `notifiers.n.on: unknown value "failed"`,
		`{pagerduty: "${SECRET}"}`:                                  "does not give a routing key",
		`{pagerduty: {url: "https://a"}}`:                           "not a routing key",
		`{pagerduty: {key: k, url: a}}`:                             "not an HTTP URL",
		`{on: failure}`:                                             "needs exactly one of",
	} {
		_, err := Parse("config.yaml", []byte("notifiers:\n  n: "+notifier+"\njobs: {}"), Options{})
		if wantProblems(t, err, want); err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v has a secret", err)
		}
	}
}
