//go:build !race

package sim

const defaultSeeds, scenarioSeeds = 100, 3
