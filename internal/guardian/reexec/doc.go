// Package reexec is what this binary does when package guardian executes it
// again: guard one command, or be the init of a container.
//
// It takes over during initialization, and its imports decide how early. Go
// initializes packages in order of import path as their dependencies allow, so
// os/signal precedes unicode, on which fmt, strings, bytes, reflect and thereby
// nearly all other code depend. By importing none of those, on Linux, this package
// runs before the rest of the program has cost any time or had any effect.
package reexec
