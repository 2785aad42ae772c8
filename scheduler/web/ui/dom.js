// Views describe the page with h(), and render() changes only what differs, so
// that focus, selection and scrolling outlive each update. Text is only ever
// set as text: nothing here parses HTML.

const svgTags = new Set(["svg", "g", "rect", "line", "path", "text", "title"]);
const drawn = new WeakMap(); // element -> its latest description

// h describes an element, as in h("a.button", {href}, "text"). Children may be
// nested in arrays, and null, false and "" are dropped. Beside attributes it
// takes on… handlers, a style object, and a key that tells siblings apart.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const first = children[0];
  const attributes = first?.constructor === Object && !first.tag ? children.shift() : {};
  if (classes.length) attributes.class = [...classes, attributes.class || ""].join(" ").trim();
  return { tag, attributes, children, key: `${selector} ${attributes.key ?? ""}` };
}

export function render(parent, ...children) {
  const wanted = children.flat(Infinity).filter((child) => child || child === 0);
  const spare = new Map();
  for (const node of parent.childNodes) {
    const key = drawn.get(node)?.key;
    spare.has(key) ? spare.get(key).push(node) : spare.set(key, [node]);
  }
  const nodes = wanted.map((child) => spare.get(child.key)?.shift() ?? create(child, parent));
  // Removing first means that the nodes which stay need not move, and lose focus.
  for (const unused of spare.values()) unused.forEach((node) => node.remove());
  let next = parent.firstChild;
  nodes.forEach((node, i) => {
    update(node, wanted[i]);
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  });
}

// redraw is render for a whole page or dialog. If the control that has the focus goes,
// or is disabled, the nearest element around it takes over, so that Tab goes on from there.
export function redraw(parent, ...children) {
  const around = [];
  for (let node = document.activeElement; parent.contains(node); node = node.parentElement) around.push(node);
  render(parent, children);
  const heir = around.find((node) => node.isConnected && !node.disabled);
  if (heir === around[0]) return;
  heir.tabIndex = -1;
  heir.focus({ preventScroll: true });
}

function create({ tag }, parent) {
  if (!tag) return document.createTextNode("");
  const svg = svgTags.has(tag) || parent instanceof SVGElement;
  return svg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
}

function update(node, wanted) {
  if (!wanted.tag) {
    if (node.data !== String(wanted)) node.data = wanted;
    return;
  }
  if (drawn.get(node) === wanted) return;
  const before = drawn.get(node)?.attributes ?? {};
  for (const name in { ...before, ...wanted.attributes }) {
    const value = wanted.attributes[name];
    if (value === before[name] || name === "key") continue;
    if (name === "style") Object.assign(node.style, value);
    else if (name.startsWith("on") || name === "value") node[name] = value;
    else if (value == null || value === false) node.removeAttribute(name);
    else node.setAttribute(name, value === true ? "" : value);
  }
  drawn.set(node, wanted);
  render(node, wanted.children);
}
