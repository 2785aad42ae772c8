//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/solocron/solocron/internal/test/release"
)

// coldBuild is a build of a product's command, with its modules fetched and nothing compiled.
type coldBuild string

func (product coldBuild) run(ctx context.Context, b *bench) (sample, error) {
	dir, err := os.MkdirTemp(b.scratch, "build")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	source := ".."
	if product == released {
		source = filepath.Join(dir, "source")
		if err := release.Extract(source); err != nil {
			return nil, err
		}
	}
	build := exec.CommandContext(ctx, "go", "build", "-C", source, "-buildvcs=false", "-o", filepath.Join(dir, "solocron"), "./cmd/solocron")
	build.Env = append(os.Environ(), "GOWORK=off", "GOCACHE="+filepath.Join(dir, "cache"))
	if out, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, out)
	}
	return sample{buildCPU: (build.ProcessState.UserTime() + build.ProcessState.SystemTime()).Seconds()}, nil
}
