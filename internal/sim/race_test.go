//go:build race

package sim

const defaultSeeds, scenarioSeeds = 12, 1
