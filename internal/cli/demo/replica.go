package demo

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A replica is a "solocron run" process.
type replica struct {
	process *os.Process
	log     string        // This is the path of its log file.
	exited  chan struct{} // This is closed once the process has exited.
}

// start starts a replica that stops when ctx is done. The replica that listens
// serves the dashboard and never runs the backup job, so the demo never kills
// it.
func (d *demo) start(ctx context.Context, name, listen string) error {
	role := "worker"
	if listen != "off" {
		role = "dashboard"
	}
	log, err := os.Create(filepath.Join(d.dir, name+".log"))
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := exec.CommandContext(ctx, d.Program, "run", "-c", filepath.Join(d.dir, configName), "--name", name, "--listen", listen)
	// The user's own variables would lead these replicas to a real cluster.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SOLOCRON_") })
	cmd.Env = append(cmd.Env, "DEMO_REDIS="+d.Redis, "DEMO_ROLE="+role, "DEMO_HOLD="+filepath.Join(d.dir, holdName))
	cmd.Stderr = log
	cmd.SysProcAttr = childAttributes()
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	if err := cmd.Start(); err != nil {
		return err
	}
	r := &replica{cmd.Process, log.Name(), make(chan struct{})}
	d.replicas[name] = r
	d.processes.Go(func() {
		_ = cmd.Wait() // The replica's log says more than its exit code.
		close(r.exited)
	})
	return nil
}

// kill ends a replica with no chance to release anything.
func (d *demo) kill(name string) error {
	r := d.replicas[name]
	delete(d.replicas, name)
	if err := r.process.Kill(); err != nil {
		return err
	}
	<-r.exited
	return nil
}

// checkAlive returns an error if a replica has exited that the demo did not
// kill.
func (d *demo) checkAlive() error {
	for name, r := range d.replicas {
		select {
		case <-r.exited:
			log, _ := os.ReadFile(r.log)
			return fmt.Errorf("replica %s stopped:\n%s", name, strings.TrimSpace(string(log)))
		default:
		}
	}
	return nil
}
