//go:build unix

package cmd

import (
	"crypto/tls"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/solocron/solocron/internal/test/issuertest"
	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/internal/tlsfiles"
)

// solocron runs a command, and returns all that it printed.
func (w workdir) solocron(args ...string) (output string, ok bool) {
	command := exec.Command("solocron", args...)
	command.Dir, command.Env = w.dir, append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	data, err := command.CombinedOutput()
	return string(data), err == nil
}

func (w workdir) expect(ok bool, text string, args ...string) {
	w.Helper()
	if output, succeeded := w.solocron(args...); succeeded != ok || !strings.Contains(output, text) {
		w.Errorf("solocron %s printed:\n%s\nwant %q", strings.Join(args, " "), output, text)
	}
}

func (r replicaProcess) getWith(t *testing.T, token, path string) (code int, body string) {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), "GET", "http://"+r.address+path, nil)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

func TestAccessFollowsReloads(t *testing.T) {
	w, issuer := newWorkdir(t), issuertest.Start(t)
	config := func(allow string) string {
		return `redis: {url: embedded}
http:
  token: the-token-of-all-rights
  metrics: private
  oidc: {issuer: "` + issuer.URL + `", client_id: solocron, client_secret: the-client-secret}
access:
  - {name: ci, token: "${CI_TOKEN}", allow: ` + allow + `, jobs: ["billing.*"]}
  - {group: ops, allow: read}
jobs:
  billing.eu: {command: 'echo "the token is [$CI_TOKEN]"'}
  payroll: {command: "true"}
`
	}
	const token = "the-token-of-the-ci"
	w.write("config.yaml", config("[read, run]"))
	r := w.start("a", under("export CI_TOKEN="+token))
	w.await("a.log", "starting")
	as := func(token string, args ...string) []string { return append(args, "--url", r.address, "--token", token) }

	w.expect(true, "the token is []", as(token, "trigger", "billing.eu", "--wait")...)
	w.expect(false, `ci lacks the right "run" over the job "payroll"`, as(token, "trigger", "payroll")...)
	w.expect(false, `ci lacks the right "control" over the whole cluster`, as(token, "pause", "--all")...)
	w.expect(false, "it is over", as("the-token-of-all-rights", "cancel", "payroll", "--run", "payroll-0123456789abc")...)
	w.expect(true, "Redis: 1 job\n", as(token, "status")...)
	w.expect(true, "payroll", as(issuer.Token(issuertest.Claims{"groups": "ops"}), "status")...)

	if code, _ := r.get("/metrics"); code != http.StatusUnauthorized {
		t.Errorf("private metrics answer %d to a stranger", code)
	}
	if _, body := r.getWith(t, token, "/metrics"); !strings.Contains(body, `job_name="billing.eu"`) || strings.Contains(body, "payroll") || strings.Contains(body, "solocron_replicas") {
		t.Errorf("the metrics of one team are:\n%s", body)
	}
	if _, body := r.getWith(t, "the-token-of-all-rights", "/metrics"); !strings.Contains(body, "payroll") || !strings.Contains(body, "solocron_replicas") {
		t.Errorf("all the metrics are:\n%s", body)
	}

	w.write("config.yaml", config("[read, rn]"))
	w.await("a.log", "config.yaml:7:")
	w.expect(true, "", as(token, "trigger", "billing.eu")...)
	w.write("config.yaml", config("[read]"))
	w.await("a.log", "config reloaded")
	w.expect(false, "lacks the right", as(token, "trigger", "billing.eu")...)
	w.expect(true, "manual by ci", as(token, "history", "billing.eu")...)
	w.expect(true, "ci  trigger  billing.eu", as(token, "audit", "--by", "ci")...)
	w.expect(false, `did you mean "billing.eu"`, as(token, "audit", "billing.ue")...)
	redistest.Eventually(t, "the new rule in the audit trail", func() bool {
		_, body := r.getWith(t, "the-token-of-all-rights", "/api/v1/audit?action=config")
		return strings.Contains(body, "access for token ci: read over billing.*")
	})

	for range 10 {
		r.getWith(t, "guess", "/status")
	}
	w.expect(false, "too many wrong ones", as("guess", "status")...)
	w.expect(true, "billing.eu", as(token, "status")...)
	if log := w.read("a.log"); strings.Contains(log, token) || strings.Contains(log, "the-client-secret") {
		t.Error("the log has a secret")
	}
}

func TestAReloadEndsTheOldToken(t *testing.T) {
	const before, after = "the-token-before-the-reload", "the-token-after-the-reload"
	w := newWorkdir(t)
	config := func(token string) string {
		return "redis: {url: embedded}\nhttp: {token: " + token + "}\njobs:\n  backup: {command: 'true'}\n"
	}
	w.write("config.yaml", config(before))
	r := w.start("a", nil)
	w.await("a.log", "starting")
	w.expect(true, "backup", "status", "--url", r.address, "--token", before)
	w.write("config.yaml", config(after))
	w.await("a.log", "config reloaded")
	w.expect(true, "backup", "status", "--url", r.address, "--token", after)
	if code, _ := r.getWith(t, before, "/status"); code != http.StatusUnauthorized {
		t.Errorf("the old token gets %d", code)
	}
}

func TestASecretStaysWithheldAfterItsJobIsRemoved(t *testing.T) {
	w := newWorkdir(t)
	const config = "redis: {url: embedded}\njobs:\n  print: {command: 'echo \"the password is [$PASSWORD]\"'}\n"
	w.write("config.yaml", config+"  payroll: {command: 'true', secrets: {P: '${PASSWORD}'}}\n")
	r := w.start("a", under("export PASSWORD=the-password-of-payroll"))
	w.await("a.log", "starting")
	w.write("config.yaml", config)
	w.await("a.log", "config reloaded")
	w.expect(true, "the password is []", "trigger", "print", "--wait", "--url", r.address)
}

func TestTLSFollowsRenewals(t *testing.T) {
	w := newWorkdir(t)
	first, second := redistest.NewCertificates(t), redistest.NewCertificates(t)
	install := func(from, to string) {
		data, err := os.ReadFile(from)
		w.must(err)
		w.write(to, string(data))
	}
	install(first.Server.CertFile, "tls.crt")
	install(first.Server.KeyFile, "tls.key")
	address := redistest.FreeAddr(t)
	w.write("config.yaml", "redis: {url: embedded}\nhttp: {listen: '"+address+"', tls: {cert_file: tls.crt, key_file: tls.key}}\njobs: {backup: {command: 'true'}}")
	w.start("a", nil, "--listen", address)
	w.await("a.log", "https://"+address)

	w.expect(true, "backup", "status", "--url", "https://"+address, "--ca-file", first.CAFile)
	w.expect(true, "backup", "status", "-c", "config.yaml")
	w.expect(false, "--ca-file", "status", "--url", "https://"+address)
	w.expect(false, "start its URL with https://", "status", "--url", address)
	w.write("other.yaml", "http: {listen: '"+address+"', tls: {cert_file: '"+second.Server.CertFile+"', key_file: none}}")
	w.expect(false, "certificate is not that of", "status", "-c", "other.yaml")

	trusts := func(caFile string) bool {
		roots, err := tlsfiles.Roots(caFile)
		w.must(err)
		conn, err := tls.Dial("tcp", address, &tls.Config{RootCAs: roots})
		return err == nil && conn.Close() == nil
	}
	w.write("config.yaml", "a slip")
	install(second.Server.CertFile, "tls.crt")
	redistest.Eventually(t, "the renewal to be seen half done", func() bool {
		if !trusts(first.CAFile) {
			t.Fatal("the old certificate has gone")
		}
		return strings.Contains(w.read("a.log"), "the old certificate stays")
	})
	install(second.Server.KeyFile, "tls.key")
	redistest.Eventually(t, "the new certificate", func() bool { return trusts(second.CAFile) })
}
