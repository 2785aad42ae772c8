//go:build unix

package main

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"time"
)

// replicaVariable makes this program a replica, and holds its spec as JSON.
const replicaVariable = "SOLOCRON_BENCH_REPLICA"

// A spec tells a replica process what to be.
type spec struct {
	Product string
	Addr    string
	Jobs    int
	Role    role
	At      time.Time // is the tick of a burst
	Window  time.Duration
	Profile string
}

// A role is what a replica does. By default its jobs tick each second.
type role string

const (
	roleDaily  role = "daily"
	roleStored role = "stored"
	roleBurst  role = "burst"
	rolePool   role = "pool"
)

// A pipe carries values between the bench and a replica.
type pipe struct {
	*gob.Encoder
	*gob.Decoder
}

type replica struct {
	pipe
	cmd *exec.Cmd
}

func (b *bench) startReplica(ctx context.Context, s spec) (*replica, error) {
	program, programErr := b.program(ctx, s.Product)
	text, textErr := json.Marshal(s)
	// A real Redis has a core to itself. Here the replicas at least give way to it.
	cmd := exec.CommandContext(ctx, "nice", "-n", "19", program)
	cmd.Env, cmd.Stderr = append(os.Environ(), replicaVariable+"="+string(text)), os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(programErr, textErr, inErr, outErr); err != nil {
		return nil, err
	}
	return &replica{pipe{gob.NewEncoder(in), gob.NewDecoder(out)}, cmd}, cmd.Start()
}

// startReplicas returns, beside an error too, those that it has started. It waits until each says that it is ready.
func (b *bench) startReplicas(ctx context.Context, n int, s spec) (replicas []*replica, err error) {
	for range n {
		r, err := b.startReplica(ctx, s)
		if err != nil {
			return replicas, err
		}
		replicas, s.Profile = append(replicas, r), ""
	}
	for _, r := range replicas {
		err = errors.Join(err, r.Decode(new(bool)))
	}
	return replicas, err
}

func killAll(replicas []*replica) {
	for _, r := range replicas {
		r.kill()
	}
}

func (r *replica) kill() {
	_ = r.cmd.Process.Kill()
	_ = r.cmd.Wait()
}

// runReplica is the main function of a replica process.
func runReplica(ctx context.Context, text string) error {
	var s spec
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		return err
	}
	parent := pipe{gob.NewEncoder(os.Stdout), gob.NewDecoder(os.Stdin)}
	switch s.Role {
	case roleDaily:
		return runDaily(ctx, s, parent)
	case roleStored:
		return runStored(ctx, s, parent)
	case roleBurst:
		return runBurst(ctx, s, parent)
	case rolePool:
		return runCrowd(ctx, s, parent)
	}
	return runTicking(ctx, s, parent)
}
