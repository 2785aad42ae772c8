// Solocron is a distributed cron: replicas share jobs through Redis, and each
// tick runs once.
package main

import "github.com/solocron/solocron/cmd"

func main() { cmd.Main() }
