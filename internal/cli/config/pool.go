package config

import (
	"fmt"
	"maps"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/scheduler"
)

// maxPools keeps a heartbeat small, since it has each pool's limit.
const maxPools = 256

var poolLimit = integerWithin(1, 1000)

func (d *decoder) readPools(section *yaml.Node) {
	d.pools = map[string]int{}
	d.under("pools", func() {
		d.needMapping(section)
		for name, n := range entries(section) {
			if len(d.pools) == maxPools {
				d.errorf(name, "a config may have at most %d pools", maxPools)
				return
			}
			limit := 0
			d.under(name.Value, func() { poolLimit.read(d, n, &limit) })
			d.pools[name.Value] = max(limit, 1) // One that is bad stands in, so that its jobs can still be checked.
		}
	})
}

// poolName reads the name of a pool. An empty one undoes that of the defaults.
var poolName = kind[scheduler.Pool]{textSchema, func(d *decoder, n *yaml.Node, into *scheduler.Pool) {
	name, ok := d.scalar(n)
	if limit, known := d.pools[name]; known {
		*into = scheduler.Pool{Name: name, Limit: limit}
	} else if *into = (scheduler.Pool{}); ok && name != "" {
		names := slices.Sorted(maps.Keys(d.pools))
		d.reject(n, "the name of a pool", fmt.Errorf(`there is no %q under "pools"%s`, name, didYouMean(name, names)))
	}
}, func(pool scheduler.Pool) jsonValue { return pool.Name }}
