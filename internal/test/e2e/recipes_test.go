//go:build linux

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/fartest"
	"github.com/solocron/solocron/internal/test/pgtest"
	"github.com/solocron/solocron/internal/test/redistest"
)

// A recipe is a section of the manual's page of them, and a cluster to try it on.
type recipe struct {
	*Cluster
	yaml    string
	scripts []string
	// bin comes first on the PATH, and has stand-ins for the programs that the recipe calls.
	bin string
}

func readRecipe(t *testing.T, title string) *recipe {
	t.Helper()
	_, c := setUp(t)
	page, err := os.ReadFile("../../../docs/recipes.md")
	check(t, err)
	_, section, _ := strings.Cut(string(page), "\n## "+title+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	r := &recipe{Cluster: c, bin: t.TempDir()}
	for _, block := range regexp.MustCompile("(?ms)^```(yaml|sh)\n(.*?)^```").FindAllStringSubmatch(section, -1) {
		if block[1] == "yaml" {
			r.yaml += block[2]
		} else {
			r.scripts = append(r.scripts, block[2])
		}
	}
	if r.yaml == "" {
		t.Fatalf("the manual has no recipe %q", title)
	}
	check(t, os.Symlink(Binary(t), filepath.Join(r.bin, "solocron")))
	return r
}

// adapt puts a path or an address of the test's own in place of the page's.
func (r *recipe) adapt(theirs, ours string) {
	r.t.Helper()
	if !strings.Contains(r.yaml, theirs) {
		r.t.Fatalf("the recipe has no %q", theirs)
	}
	r.yaml = strings.ReplaceAll(r.yaml, theirs, ours)
}

// install adds a program, which runs in the cluster's folder.
func (r *recipe) install(name, script string) {
	r.t.Helper()
	check(r.t, os.WriteFile(filepath.Join(r.bin, name), fmt.Appendf(nil, "#!/bin/sh\ncd '%s'\n%s\n", r.dir, script), 0o700))
}

func (r *recipe) searchPath() string { return "PATH=" + r.bin + ":" + os.Getenv("PATH") }

// add adds a replica with the recipe's config and some variables, and does not start it.
func (r *recipe) add(name string, env ...string) *Replica {
	replica := r.Add(name)
	replica.YAML, replica.Prefix = r.yaml, append([]string{"env", r.searchPath()}, env...)
	return replica
}

// start starts the replicas, and waits until all are ready.
func (r *recipe) start(replicas ...*Replica) {
	r.t.Helper()
	for _, replica := range replicas {
		replica.Start()
	}
	for _, replica := range replicas {
		replica.AwaitReady()
	}
}

// typeIn runs the recipe's nth block of commands against a replica, and returns what they print.
func (r *recipe) typeIn(n int, replica *Replica) string {
	r.t.Helper()
	cmd := exec.Command("sh", "-ec", r.scripts[n-1])
	cmd.Env = []string{r.searchPath(), "SOLOCRON_URL=http://" + replica.Addr}
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("%s%v: %s", r.scripts[n-1], err, out)
	}
	return string(out)
}

// awaitCalls waits until the stand-ins have written at least n lines to the file "calls", and returns them all.
func (r *recipe) awaitCalls(n int) (calls []string) {
	r.t.Helper()
	redistest.Eventually(r.t, fmt.Sprintf("call number %d", n), func() bool {
		text, _ := os.ReadFile(r.path("calls"))
		calls = strings.Split(string(text), "\n")
		return len(calls) > n
	})
	return calls[:len(calls)-1]
}

func TestRecipeOfABackup(t *testing.T) {
	r := readRecipe(t, "A database backup in a container")
	engine, db, backups := fartest.StartEngine(t), pgtest.Start(t), t.TempDir()
	output := func(cmd *exec.Cmd) string {
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v: %s", cmd, err, out)
		}
		return string(out)
	}
	output(db.Command("psql", "-c", "CREATE USER backup SUPERUSER", "-c", "CREATE DATABASE shop", "-c", `\c shop`, "-c", "CREATE TABLE stock AS SELECT 'teapot' AS item"))

	// No image can be pulled, so the container borrows this machine's pg_dump.
	borrow := []string{"--env=PATH=" + db.Bin + ":/usr/bin:/bin"}
	for _, dir := range append(witnessFolders(r.Cluster), db.Dir) {
		borrow = append(borrow, "--volume="+dir+":"+dir)
	}
	r.install("docker", fmt.Sprintf(`[ "$1" != run ] || { shift; set -- run %s "$@"; }; exec %s "$@"`,
		strings.Join(slices.Concat(fartest.RunArgs, borrow), " "), strings.Join(engine.Client, " ")))
	r.adapt("postgres:17", fartest.Busybox)
	r.adapt("/srv/backups", backups)
	r.adapt("db.example.com", db.Dir)
	r.adapt("30 2 * * *", "@at 2199-01-01 02:30") // A run of its own would refuse the trigger.
	r.start(r.add("a", "BACKUP_PASSWORD=open-sesame"))

	r.typeIn(1, r.Replica("a"))
	dumps, err := filepath.Glob(backups + "/*")
	if check(t, err); len(dumps) != 1 || !regexp.MustCompile(`/shop-\d{4}-\d\d-\d\d\.dump$`).MatchString(dumps[0]) {
		t.Fatalf("the backups are %q", dumps)
	}
	if sql := output(exec.Command(db.Bin+"/pg_restore", "--file=-", dumps[0])); !strings.Contains(sql, "teapot") {
		t.Errorf("the dump restores as:\n%s", sql)
	}
}

func TestRecipeOfEveryHost(t *testing.T) {
	r := readRecipe(t, "A job on every host")
	r.adapt("/var/log/shop", `"$LOGS"`)
	r.adapt("H 3 * * *", "@at 2199-01-01 03:00")
	logs, longAgo := t.TempDir(), time.Now().AddDate(0, 0, -20)
	for _, name := range []string{"web-1", "web-2", "db-1"} {
		dir := filepath.Join(logs, name)
		check(t, os.Mkdir(dir, 0o700))
		check(t, os.WriteFile(dir+"/new.log", nil, 0o600))
		check(t, os.WriteFile(dir+"/old.log", nil, 0o600))
		check(t, os.Chtimes(dir+"/old.log", longAgo, longAgo))
		r.add(name, "LOGS="+dir).Labels["role"], _, _ = strings.Cut(name, "-")
	}
	r.start(r.Replicas...)

	db := r.Replica("db-1")
	second := db.AwaitEnd(db.Trigger("clean-logs@web-2"))
	if history := r.typeIn(1, db); !strings.Contains(history, second.ID) || !strings.Contains(history, "clean-logs@web-1") {
		t.Errorf("the history is:\n%s", history)
	}
	left, err := filepath.Glob(logs + "/*/*")
	if want := []string{logs + "/db-1/new.log", logs + "/db-1/old.log", logs + "/web-1/new.log", logs + "/web-2/new.log"}; err != nil || !slices.Equal(left, want) {
		t.Errorf("%q are left (%v), want %q", left, err, want)
	}
}

func TestRecipeOfAJoin(t *testing.T) {
	r := readRecipe(t, "An ETL join")
	r.install("shop", `echo "$*" >>calls; [ "$*" != "report 2026-01-03" ]`)
	r.start(r.add("a"), r.add("b"))

	r.typeIn(1, r.Replica("a"))
	const ticket = "ticket report 2026-01-03 failed"
	var calls []string
	for !slices.Contains(calls, ticket) {
		calls = r.awaitCalls(len(calls) + 1)
	}
	// The job's own tick may have come meanwhile.
	if calls = slices.DeleteFunc(calls, func(call string) bool { return !strings.Contains(call, " 2026-01-0") }); len(calls) != 3*(3+1)+1 {
		t.Errorf("the calls are %q", calls)
	}
	for _, date := range []string{"2026-01-01", "2026-01-02", "2026-01-03"} {
		before := calls[:max(slices.Index(calls, "report "+date), 0)]
		for _, key := range []string{"orders", "users", "stock"} {
			if !slices.Contains(before, "export "+key+" "+date) {
				t.Errorf("no report of %s follows its export of %s: %q", date, key, calls)
			}
		}
	}
}

func TestRecipeOfCustomersSchedules(t *testing.T) {
	r := readRecipe(t, "Customers' schedules")
	requests := make(chan string, 10)
	app := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		requests <- fmt.Sprintln(req.Method, req.URL, req.Header.Get("Authorization"), string(body))
	}))
	t.Cleanup(app.Close)
	r.adapt("https://app.example.com", app.URL)
	r.start(r.add("a", "APP_TOKEN=open-sesame"))

	r.typeIn(1, r.Replica("a"))
	request := <-requests
	for _, want := range []string{"POST /customers/42/digest Bearer open-sesame", `"to":"a@example.com"`, `"day":"2`} {
		if !strings.Contains(request, want) {
			t.Errorf("the request is %q, want %q in it", request, want)
		}
	}
	// Monday at 09:00 in Tokyo is midnight in UTC.
	if next := r.Replica("a").Job("digest@42").NextRun; next == nil || next.UTC().Format("Mon 15:04") != "Mon 00:00" {
		t.Errorf("the next run is at %v", next)
	}
}

func TestRecipeOfAConsumer(t *testing.T) {
	r := readRecipe(t, "A singleton consumer")
	r.install("shop", `trap 'echo "stop $SOLOCRON_REPLICA" >>calls; exit 0' TERM
echo "start $SOLOCRON_REPLICA" >>calls
while sleep 1 & wait; do :; done`)
	r.start(r.add("a"), r.add("b"), r.add("c"))
	holder := func(call int) *Replica {
		return r.Replica(strings.TrimPrefix(r.awaitCalls(call)[call-1], "start "))
	}

	first := holder(1)
	first.Stop()
	second := holder(3)
	second.Kill()
	last := holder(4)
	r.typeIn(1, last)
	r.awaitCalls(5)
	r.typeIn(2, last)
	want := []string{"start " + first.Name, "stop " + first.Name, "start " + second.Name, "start " + last.Name, "stop " + last.Name, "start " + last.Name}
	if calls := r.awaitCalls(len(want)); !slices.Equal(calls, want) {
		t.Errorf("the calls are %q, want %q", calls, want)
	}
}
