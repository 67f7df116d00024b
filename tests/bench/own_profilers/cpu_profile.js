// Prints the folded stacks of a profile that `node --cpu-prof` has written, with only the frames of scripts.
const { nodes, samples, timeDeltas } = JSON.parse(require("node:fs").readFileSync(process.argv[2], "utf8"));
const byId = new Map(nodes.map((node) => [node.id, node]));
const counts = new Map();

function print(node, outer) {
  const { functionName, url } = node.callFrame;
  const stack = url.endsWith(".js") ? [...outer, functionName || "(anonymous)"] : outer;
  if (stack.length && counts.has(node.id)) console.log(stack.join(";"), counts.get(node.id));
  for (const child of node.children ?? []) print(byId.get(child), stack);
}

// Its samples are not evenly spaced, so each has the time since the one before.
for (const [index, id] of samples.entries()) counts.set(id, (counts.get(id) ?? 0) + Math.max(timeDeltas[index], 0));
print(nodes[0], []);
