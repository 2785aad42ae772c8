package web

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/scope"
	"github.com/solocron/solocron/scheduler"
)

// A graphView is the jobs that follow or need each other, as this replica has them. A job stands for all its instances.
type graphView struct {
	Nodes []scheduler.JobStatus `json:"nodes"`
	Edges []edge                `json:"edges"`
	// NodesTotal counts those that are left out too.
	NodesTotal int `json:"nodes_total"`
}

// An edge leads from the job that runs first. Its Kind is the setting that makes it.
type edge struct {
	From string `json:"from"`
	To   string `json:"to"`
	Kind string `json:"kind"`
}

// graphView has all the linked jobs, or those that are linked to the one in the query, the nearest first.
func (h *handler) graphView(ctx context.Context, r *http.Request) (graphView, error) {
	names, err := h.census.list(ctx, h.scheduler)
	if err != nil {
		return graphView{}, err
	}
	edges := h.edges(names, scope.Of(ctx))
	neighbours := map[string][]string{}
	for _, e := range edges {
		neighbours[e.From], neighbours[e.To] = append(neighbours[e.From], e.To), append(neighbours[e.To], e.From)
	}
	roots := slices.SortedFunc(maps.Keys(neighbours), compareNames)
	if job, _ := jobname.Split(r.URL.Query().Get("job")); job != "" {
		roots = slices.DeleteFunc(roots, func(name string) bool { return name != job })
	}
	linked := reachable(roots, neighbours)
	nodes, err := h.scheduler.JobsNamed(ctx, linked[:min(len(linked), nodesShown)])
	shown := map[string]bool{}
	for _, node := range nodes {
		shown[node.Name] = true
	}
	edges = slices.DeleteFunc(edges, func(e edge) bool { return !shown[e.From] || !shown[e.To] })
	return graphView{nodes, orEmpty(edges), len(linked)}, err
}

// edges returns those that the jobs of some names declare, between jobs that are in view.
func (h *handler) edges(names []string, visible scope.Scope) (edges []edge) {
	seen := map[edge]bool{}
	link := func(from, to, kind string) {
		from, _ = jobname.Split(from)
		to, _ = jobname.Split(to)
		if e := (edge{from, to, kind}); !seen[e] && visible.Has(from) && visible.Has(to) {
			edges, seen[e] = append(edges, e), true
		}
	}
	for _, name := range names {
		job, _ := h.scheduler.Definition(name)
		for _, next := range job.Then {
			link(name, next, "then")
		}
		for _, next := range job.OnFailure {
			link(name, next, "on_failure")
		}
		for _, needed := range job.Needs {
			link(needed, name, "needs")
		}
	}
	return edges
}

// reachable returns each root in turn, followed by all that is linked to it, breadth first.
func reachable(roots []string, neighbours map[string][]string) (found []string) {
	seen := map[string]bool{}
	visit := func(names ...string) {
		for _, name := range names {
			if !seen[name] {
				found, seen[name] = append(found, name), true
			}
		}
	}
	next := 0
	for _, root := range roots {
		for visit(root); next < len(found); next++ {
			visit(neighbours[found[next]]...)
		}
	}
	return found
}
