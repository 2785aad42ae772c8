package config

import "gopkg.in/yaml.v3"

const (
	// MaxSize bounds the bytes of a config with all that it includes.
	MaxSize = 32 << 20
	// MaxJobs bounds its jobs.
	MaxJobs = 100_000

	// maxProblems is where a load gives up. A problem in an anchor or a default
	// counts at each use, since each costs time.
	maxProblems = 1000
)

// A node's weight is about the bytes that it would take with each alias, default
// and variable written out. Time and memory follow the weight, so it is bounded
// in proportion to the bytes that were read: a small file is never costly.
const (
	nodeWeight    = 16
	freeWeight    = 8 << 20
	weightPerByte = 128
	maxWeight     = 16 * MaxSize
)

// weigh returns the weight of a node that has no alias left in it.
func weigh(n *yaml.Node) int {
	weight := nodeWeight + len(n.Value)
	for _, child := range n.Content {
		weight += weigh(child)
	}
	return weight
}

func (l *loader) weightLimit() int {
	return min(freeWeight+weightPerByte*min(l.size+l.secretSize, maxWeight/weightPerByte), maxWeight)
}

// charge counts a use of something that is written elsewhere, and reports
// whether the load may go on.
func (d *decoder) charge(n *yaml.Node, weight int) bool {
	if d.weight += weight; d.weight > d.weightLimit() {
		d.giveUp(n, "with its aliases and defaults written out, the config would be over %d MiB, the most for one of its size: "+
			"give long lists and maps to fewer jobs, or move variables to an env_file", d.weightLimit()>>20)
	}
	return !d.gaveUp
}

// giveUp reports the load's last error.
func (d *decoder) giveUp(n *yaml.Node, format string, args ...any) {
	if !d.gaveUp {
		d.problems, d.gaveUp = append(d.problems, d.problem(n, format, args...)), true
	}
}
