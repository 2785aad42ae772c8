package config

import (
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/access"
	"github.com/solocron/solocron/internal/cli/oidc"
)

const withIssuer = "http: {oidc: {issuer: 'https://id.example.com', client_id: a, client_secret: b}}\n"

func TestAccessRules(t *testing.T) {
	t.Setenv("CI_TOKEN", "a-token-that-is-long")
	c := mustParse(t, withIssuer+`access:
  - {name: ci, token: "${CI_TOKEN}", allow: [read, run], jobs: "a*"}
  - {group: ops, allow: control}
jobs: {a: {command: x}}`)
	equal(t, c.Access, []access.Rule{
		{Name: "ci", Token: "a-token-that-is-long", Allow: []access.Action{access.Read, access.Run}, Jobs: []string{"a*"}},
		{Group: "ops", Allow: []access.Action{access.Control}},
	})
	equal(t, c.HTTP.OIDC, oidc.Options{Issuer: "https://id.example.com", ClientID: "a", ClientSecret: "b", GroupsClaim: "groups"})
	wantProblems(t, Problems(c.Warnings))
}

func TestMistakesInAccess(t *testing.T) {
	t.Setenv("SECRET", "hunter2")
	rule := func(text string) string { return withIssuer + "access:\n  - " + text + "\njobs: {}" }
	for text, want := range map[string]string{
		rule("{name: a, token: t, allow: [raed]}"):                                               `3:33: access.allow: unknown value "raed"; did you mean "read"?`,
		rule("{name: a, token: t}"):                                                              "3:5: access: a rule needs allow",
		rule("{token: t, allow: read}"):                                                          "3:5: access: a token needs a name",
		rule("{name: a, allow: read}"):                                                           "exactly one of token, group and email",
		rule("{group: a, email: a@example.com, allow: read}"):                                    "exactly one of",
		rule("{name: a, token: '${UNSET:-}', allow: read}"):                                      "3:22: access.token: ${UNSET:-} does not give a token",
		rule("{group: a, allow: read, jobs: []}"):                                                "jobs is empty",
		rule("{group: a, allow: read, jobs: }"):                                                  "has no value",
		rule("{group: a, allow: read, job: a}"):                                                  `did you mean "jobs"?`,
		rule("{group: a, allow: read, jobs: 'a['}"):                                              "is not a job's name, or a pattern",
		rule("{group: a, allow: read, jobs: a@eu}"):                                              `write "a"`,
		rule("{email: '*@example.com', allow: read}"):                                            "use a group",
		rule("{email: '${SECRET}', allow: read}"):                                                "does not give a mail address",
		"access: [{group: ops, allow: read}]\njobs: {}":                                          "1:10: access: a rule for people needs http.oidc",
		"http: {oidc: {issuer: 'https://a.example'}}\njobs: {}":                                  "1:14: http.oidc: needs issuer, client_id and client_secret",
		"http: {oidc: {issuer: 'http://a.example'}}\njobs: {}":                                   "must be https://",
		"http: {metrics: secret}\njobs: {}":                                                      "expected one of public, private",
		"http: {tls: {cert_file: a}}\njobs: {}":                                                  "1:13: http.tls: needs both",
		"http: {tls: {cert_file: a, key_file: b}}\njobs: {}":                                     "1:13: http.tls: cert_file and key_file: open a",
		withTask("http: {url: 'http://a', tls: {ca_file: a}}"):                                   "tls is set, but url does not start with https://",
		withTask("http: {url: 'https://a', tls: {cert_file: a}}"):                                "tls needs both",
		"http: {token: '${SECRET}'}\naccess: [{name: a, token: hunter2, allow: read}]\njobs: {}": "2:10: access: this token is that of",
	} {
		_, err := Parse("config.yaml", []byte(text), Options{})
		if wantProblems(t, err, want); err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v has a secret", err)
		}
	}
}

func TestSlipsInAccess(t *testing.T) {
	writeFiles(t, map[string]string{"config.yaml": withIssuer + `access: [{name: a, token: short, allow: read, jobs: [a, "b*"]}]
jobs: {a: {http: {url: "https://a", tls: {ca_file: none}}}}`})
	report, err := Check("config.yaml", Options{}, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	wantProblems(t, Problems(report.Warnings), "nobody can log in", "can be guessed", `"b*" matches no job`, "a run here would fail")
}
