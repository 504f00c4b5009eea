// The panel beside the chart: the chosen action or node, or else what sets the plan's length.

const listed = 100; // entries of a list, until the reader asks for the rest

function drawPanel() {
  const { node, action } = state;
  byId("panel").replaceChildren(...(action ? describeAction(action) : node ? describeNode(node) : describePlan()));
  byId("panel").scrollTop = 0;
}

function describePlan() {
  if (!actions.length) return [element("h2", "", "Nothing to do"), element("p", "", "The plan has no action.")];
  const latest = (list) => list.reduce((last, action) => (action.end > last.end ? action : last));
  const chain = new Set([latest(actions)]);
  for (const action of chain) if (action.waits.length) chain.add(latest(action.waits));
  return [
    element("h2", "", "What sets the length"),
    element("p", "", "The last action to end, after the chain of those that it waits for. Choose any action or node to see more."),
    ...actionList("In order", [...chain].reverse()),
  ];
}

function describeAction(action) {
  return [
    element("h2", "action", action.text),
    element("p", "", span(action)),
    ...actionList("Waits for", action.waits, "Nothing."),
    ...actionList("Holds up", action.unblocks, "Nothing."),
    ...(ordered ? [] : [element("p", "note", "The plan lists no dependencies. These follow from states and capacities, not from constraints.")]),
    ...action.nodes.flatMap((node) => describeLoads(node, `Load on ${node.name}`)),
  ];
}

function describeNode(node) {
  const parts = [element("h2", "", node.name), element("p", "", powerNote(node)), ...describeLoads(node, "Load before and after")];
  parts.push(...actionList("Actions", node.actions, "None."));
  if (node.staying.length) parts.push(element("h3", "", "VMs that stay"), element("div", "names", node.staying.join(", ")));
  return parts;
}

function describeLoads(node, title) {
  if (!node.loads.length) return [];
  const gauges = node.loads.map((load, i) => {
    const amounts = element("small", "", loadChange(load, (moment) => format(load.used[moment])), ` of ${format(load.capacity)}`);
    return gauge(load, element("span", "names", resources[i]), amounts);
  });
  return [element("h3", "names", title), ...gauges];
}

function actionList(title, list, ifEmpty) {
  const items = element("ul");
  const add = (action) => {
    const button = element("button", `entry ${action.family}`, element("span", "", action.text), element("small", "", span(action)));
    button.onclick = () => choose(action.nodes.includes(state.node) ? state.node : action.nodes[0], action);
    items.append(element("li", "", button));
  };
  list.slice(0, listed).forEach(add);
  if (list.length > listed) {
    const more = items.appendChild(element("li", "", element("button", "entry", `${format(list.length - listed)} more`)));
    more.onclick = () => {
      more.remove();
      list.slice(listed).forEach(add);
      items.children[listed].firstChild.focus();
    };
  }
  return [element("h3", "", title), list.length ? items : element("p", "", ifEmpty)];
}

