// Where the jobs of a graph go: in columns, each to the right of all that lead to it.

// groups parts the edges, which are {from, to}, into sets that have no job in common.
export function groups(edges) {
  const leaders = new Map();
  const leader = (name) => {
    while (leaders.has(name)) name = leaders.get(name);
    return name;
  };
  for (const { from, to } of edges) if (leader(from) !== leader(to)) leaders.set(leader(to), leader(from));
  return [...Map.groupBy(edges, ({ from }) => leader(from)).values()];
}

// arrange gives each job a place, {name, column, row}, and each edge its stops. An edge that passes
// a column has a nameless place in it, so that it never runs behind a job. Rows may be fractions.
export function arrange(edges) {
  const jobs = inColumns(edges);
  const places = [...jobs.values()];
  const routes = edges.map((edge) => {
    const [from, to] = [jobs.get(edge.from), jobs.get(edge.to)];
    const between = Array.from({ length: to.column - from.column - 1 }, (_, i) => ({ column: from.column + i + 1, before: [] }));
    const stops = [from, ...between, to];
    stops.slice(1).forEach((stop, i) => stop.before.push(stops[i]));
    places.push(...between);
    return { ...edge, stops };
  });

  const columns = [...Map.groupBy(places, ({ column }) => column)].sort(([a], [b]) => a - b).map(([, column]) => column);
  const rows = Math.max(...columns.map(height));
  for (const column of columns) {
    // Keeping near to what leads to it spares most crossings.
    const pull = ({ before }) => before.reduce((sum, { row = 0 }) => sum + row / before.length, 0);
    let top = (rows - height(column)) / 2;
    for (const place of column.sort((a, b) => pull(a) - pull(b))) {
      place.row = top + room(place) / 2;
      top += room(place);
    }
  }
  return { jobs: [...jobs.values()].sort((a, b) => a.column - b.column || a.row - b.row), routes, columns: columns.at(-1)[0].column + 1, rows };
}

const room = ({ name }) => (name ? 1 : 0.25);

const height = (column) => column.reduce((sum, place) => sum + room(place), 0);

function inColumns(edges) {
  const parents = Map.groupBy(edges, ({ to }) => to);
  const jobs = new Map();
  const place = (name) => {
    if (!jobs.has(name)) {
      // It is listed before its parents are looked at, since instances can make a cycle of their jobs.
      jobs.set(name, { name, column: 0, before: [] });
      jobs.get(name).column = Math.max(0, ...(parents.get(name) ?? []).map(({ from }) => place(from).column + 1));
    }
    return jobs.get(name);
  };
  edges.forEach(({ to }) => place(to));
  return jobs;
}
