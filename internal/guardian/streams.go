//go:build unix

package guardian

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// streams owns the pipes to a guardian, and the goroutines that copy through
// them.
//
// exec.Cmd's own pipes would not do. It either waits for their end, which never
// comes if the command gave one to a daemon, or after WaitDelay drops what a slow
// writer had yet to take.
type streams struct {
	ours, theirs []*os.File
	copies       []func()
	copying      sync.WaitGroup
	err          error // the first failure to make a pipe
}

// connect gives cmd the streams of c and the guardian's two pipes.
func (s *streams) connect(cmd *exec.Cmd, c Command) (orders, reports *os.File) {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = s.input(c.Stdin), s.output(c.Stdout), s.output(c.Stderr)
	if c.User != nil {
		for _, pipe := range s.theirs {
			// Only its owner can reopen a pipe, as "echo > /dev/stderr" does.
			_ = pipe.Chown(int(c.User.UID), int(c.User.GID))
		}
	}
	theirOrders, orders := s.pipeToThem()
	reports, theirReports := s.pipeFromThem()
	cmd.ExtraFiles = []*os.File{theirOrders, theirReports}
	return orders, reports
}

func (s *streams) pipeToThem() (r, w *os.File) {
	r, w, err := os.Pipe()
	s.theirs, s.ours, s.err = append(s.theirs, r), append(s.ours, w), cmp.Or(s.err, err)
	return r, w
}

func (s *streams) pipeFromThem() (r, w *os.File) {
	r, w, err := os.Pipe()
	s.ours, s.theirs, s.err = append(s.ours, r), append(s.theirs, w), cmp.Or(s.err, err)
	return r, w
}

func (s *streams) input(from io.Reader) io.Reader {
	if _, isFile := from.(*os.File); isFile || from == nil {
		return from
	}
	r, w := s.pipeToThem()
	s.copies = append(s.copies, func() {
		_, _ = io.Copy(w, from) // a command need not read its input
		w.Close()
	})
	return r
}

func (s *streams) output(to io.Writer) io.Writer {
	if _, isFile := to.(*os.File); isFile || to == nil {
		return to
	}
	r, w := s.pipeFromThem()
	s.copies = append(s.copies, func() {
		if _, err := io.Copy(to, r); errors.Is(err, os.ErrDeadlineExceeded) {
			drain(to, r)
		}
		r.Close()
	})
	return w
}

// start starts cmd and the copying.
func (s *streams) start(cmd *exec.Cmd) error {
	defer closeAll(s.theirs)
	if s.err != nil {
		return s.err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	for _, run := range s.copies {
		s.copying.Go(run)
	}
	return nil
}

// close delivers the output that is already in the pipes, and waits for no more.
func (s *streams) close() {
	for _, pipe := range s.ours {
		_ = pipe.SetDeadline(time.Now()) // fails if its copy has ended
	}
	s.copying.Wait()
	closeAll(s.ours)
}

func closeAll(files []*os.File) {
	for _, f := range files {
		f.Close()
	}
}

// drain copies what the non-blocking pipe r holds.
func drain(to io.Writer, r *os.File) {
	const largestPipe = 1 << 20 // so that a writer outside the tree cannot keep it going
	if raw, err := r.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _, _ = io.CopyN(to, descriptor(fd), largestPipe) })
	}
}

// A descriptor is read without waiting for data.
type descriptor uintptr

func (d descriptor) Read(p []byte) (int, error) {
	if n, _ := syscall.Read(int(d), p); n > 0 {
		return n, nil
	}
	return 0, io.EOF
}
