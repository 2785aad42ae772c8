//go:build !unix

package cmd

import "os"

var forwardedSignals = []os.Signal{os.Interrupt}

func dieOfInterrupt() {}
