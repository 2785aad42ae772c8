package config

import (
	"slices"
	"strings"
	"testing"

	"github.com/solocron/solocron/jobs"
)

func TestParamsAndEach(t *testing.T) {
	t.Setenv("TOKEN", `a"b`)
	c := mustParse(t, `jobs:
  bill:
    params:
      customer: {required: true, pattern: '\d+'}
      mode: {default: full, choices: [full, quick]}
      note:
    each: [eu, 010]
    http:
      url: https://example.com/{{key}}
      json: {to: "{{customer}}", zip: 01234, n: 1.50, ok: true, word: no, text: "7", none: ~, list: [1, "${TOKEN}"]}
  clean: {each: replica, command: x}
  digest: {each: stored, command: x}`)
	bill := c.Jobs[0]
	if !slices.Equal(bill.Each.Keys, []string{"eu", "010"}) || !c.Jobs[1].Each.Replica || !c.Jobs[2].Each.Stored ||
		len(bill.Params) != 3 || !bill.Params["customer"].Required || bill.Params["mode"].Default != "full" {
		t.Errorf("the jobs are %+v", c.Jobs)
	}
	const want = `{"to":"{{customer}}","zip":"01234","n":1.50,"ok":true,"word":"no","text":"7","none":null,"list":[1,"a\"b"]}`
	if got := string(bill.Task.(jobs.HTTP).JSON); got != want {
		t.Errorf("the JSON is %s", got)
	}
}

func TestFaultsOfParamsAndEach(t *testing.T) {
	t.Setenv("SECRET", "{{hidden}}")
	for text, want := range map[string]string{
		withLine("each: eu"):                                      `4:11: jobs.a.each: unknown value "eu"`,
		withLine("each: [eu, a b]"):                               "4:16: jobs.a.each: a key may hold",
		withLine("params: {z: {}, b: {pattern: '('}}"):            `4:21: jobs.a.params: param "b": pattern:`,
		withLine("params: {b: {default: '${SECRET}'}}"):           "cannot come from a variable",
		withLine("params: [b]"):                                   `expected "key: value" lines`,
		withTask(`http: {url: "http://a", json: {b: "{{who}}"}}`): "3:39: jobs.a.http: {{who}} is none of",
		withTask(`http: {url: "http://a", json: ["${SECRET}"]}`):  "so it is not shown",
		withTask(`http: {url: "http://a", json: '{}'}`):           "expected a mapping or a list",
		withTask(`http: {url: "http://a", json: {}, body: text}`): "either body or json",
		"defaults: {each: stored}\n" + withTask("command: x"):     "each job has its own",
	} {
		_, err := Parse("config.yaml", []byte(text), Options{})
		if wantProblems(t, err, want); err != nil && strings.Contains(err.Error(), "hidden") {
			t.Errorf("%v shows a secret", err)
		}
	}
}

func TestWarningsOfParams(t *testing.T) {
	c := mustParse(t, `redis: {url: embedded}
jobs:
  a: {params: {who: }, command: 'echo {{who}} $SOLOCRON_PARAM_who $SOLOCRON_PARAM_WHO'}
  b: {each: stored, http: {url: "http://a", body: "{{key}}"}}
  c: {command: "docker ps --format {{json}}"}`)
	wantProblems(t, Problems(c.Warnings), "SOLOCRON_PARAM_who is never set", "nothing is pasted", "forgets every stored schedule", "filled only in json and url")
}
