package importer_test

import (
	"testing"

	"github.com/solocron/solocron/jobs"
)

const ofeliaINI = `
[global]
smtp-password = hunter2

[job-exec "flush logs"]
Schedule = 0 30 2 * * *
container = web
command = sh -c 'echo a' ; a comment
no-overlap

[job-run "dump"]
schedule = @hourly
image = alpine:3
command = touch \"a b\"
user = nobody
network = shop
volume = /a:/a
volume = /b:/b:ro
environment = A=${b}=c

[job-run "own"]
schedule = @hourly
image = restic/restic

[job-run "entrypoint"]
schedule = @hourly
image = restic/restic
command = backup

[job-run "start"]
schedule = @hourly
container = stopped

[job-service-run "swarm"]
schedule = @hourly
image = alpine

[job-local "newer"]
schedule = @hourly
command = date
privileged = true
`

func TestOfeliaINI(t *testing.T) {
	r := importFolder(t, map[string]string{"config.ini": ofeliaINI})
	equal(t, r.jobs["flush-logs"].Schedule, []string{"0 30 2 * * *"})
	equal(t, r.command("flush-logs"), jobs.Command{Args: []string{"sh", "-c", "echo a"}, User: "root", Container: &jobs.Container{Exec: "web"}})
	equal(t, r.command("dump"), jobs.Command{
		Args: []string{"touch", "a b"}, User: "nobody", Env: map[string]string{"A": "${b}=c"},
		Container: &jobs.Container{Image: "alpine:3", Args: []string{"--network=shop", "--volume=/a:/a", "--volume=/b:/b:ro"}},
	})
	r.wantNote("Ofelia's own settings are not carried: smtp-password;")
	r.wantDisabled("entrypoint", "the image's entrypoint")
	r.wantDisabled("start", `the existing container "stopped"`)
	r.wantDisabled("swarm", "a service of the swarm")
	r.wantDisabled("newer", "privileged is not carried")
	r.wantSummary("7 imported, 4 of them disabled")
}

const composeFile = `
x-on: &on {ofelia.enabled: true}
services:
  cron:
    image: mcuadros/ofelia
    labels:
      - ofelia.job-run.dump.schedule=@daily
      - ofelia.job-run.dump.image=dump
      - ofelia.job-run.dump.volume=["/a:/a", "/b:/b"]
  web:
    labels:
      <<: *on
      ofelia.job-exec.tidy.schedule: "@every 5m"
      ofelia.job-exec.tidy.command: sh -c "echo $$HOME"
  db:
    container_name: postgres
    labels:
      <<: *on
      ofelia.job-exec.tidy.schedule: ${WHEN:-@weekly}
      ofelia.job-exec.tidy.command: vacuumdb
  off:
    labels: {ofelia.job-exec.off.schedule: "@daily", ofelia.job-exec.off.command: date}
`

func TestOfeliaLabels(t *testing.T) {
	r := importFolder(t, map[string]string{"My Shop/compose.yaml": composeFile})
	equal(t, r.command("dump").Container, &jobs.Container{Image: "dump", Args: []string{"--volume=/a:/a", "--volume=/b:/b"}})
	equal(t, r.command("tidy.web"), jobs.Command{Args: []string{"sh", "-c", "echo $HOME"}, User: "root", Container: &jobs.Container{Exec: "myshop-web-1"}})
	equal(t, []string{r.command("tidy.db").Container.Exec, r.jobs["tidy.db"].Schedule[0]}, []string{"postgres", "@weekly"})
	r.wantDisabled("tidy.db", "Compose fills in $WHEN")
	r.wantDisabled("off", "lacks the label ofelia.enabled=true")
	r.wantSummary("4 imported, 2 of them disabled")
}

func TestWhichServiceIsOfelia(t *testing.T) {
	for service, isOfelia := range map[string]bool{
		"ofelia: {build: .":                           true,
		"cron: {image: 'ghcr.io/a/ofelia:1@sha256:0'": true,
		"ofelia-test: {image: nginx":                  false,
		"web: {image: ofelia/web":                     false,
		"web: {image: 'ofelia:5000/ofelia-web'":       false,
	} {
		text := "services:\n  " + service + ", labels: {ofelia.job-local.a.schedule: '@daily', ofelia.job-local.a.command: date}}"
		if r := importFolder(t, map[string]string{"compose.yaml": text}); r.jobs["a"].Disabled == isOfelia {
			t.Errorf("%s gave\n%s", service, r.yaml)
		}
	}
}
