package guardian

import (
	"fmt"
	"os"
	"syscall"

	"github.com/solocron/solocron/internal/guardian/reexec"
)

// BecomeInit does nothing unless the program is PID 1. There it does not return:
// PID 1 becomes a small init, and the program starts over as its child, with the
// same arguments and environment. So call it before anything that must not
// happen twice.
//
// The init reaps every orphan, passes signals on, and exits as the program does.
// Reaping inside the program would race with each of its exec.Cmds for their
// exit status.
func BecomeInit() error {
	if os.Getpid() != 1 {
		return nil
	}
	self, err := reexec.Self()
	if err == nil {
		err = syscall.Exec(self, append([]string{reexec.InitName}, os.Args...), os.Environ())
	}
	return fmt.Errorf("start an init as PID 1: %w", err)
}
