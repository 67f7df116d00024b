// The page of `ebprof compare`.

const NEUTRAL = [232, 232, 232];
const MORE_EXPENSIVE = [240, 130, 50];
const CHEAPER = [80, 160, 225];
/** Two probes of one machine are mostly within this ratio of each other. */
const SAME_SPEED = 1.15;
const CODE_KERNEL = 2;

const { comparison } = data;
const { per } = comparison;
const tree = await CallTree.unpack(data.tree);
const costs = await unpackJson(data.costs);

/** A stack's width, its cost before, and its cost after. */
const sides = [Math.max, (before) => before, (_before, after) => after].map((costOf) =>
	tree.weigh(new Map(costs.map(([node, before, after]) => [node, costOf(before, after)]))),
);

/** The colour is at its fullest once a cost has trebled, or fallen to a third. */
function changeColour(before, after) {
	const strength = Math.min((1.5 * Math.abs(after - before)) / (Math.max(before, after) || 1), 1);
	return `rgb(${(after > before ? MORE_EXPENSIVE : CHEAPER).map((end, i) => NEUTRAL[i] + strength * (end - NEUTRAL[i])).join(" ")})`;
}

function costText(cost) {
	return cost === null ? html("span", { class: "faint" }, "not measured") : quantity(cost, "s");
}

function ratioText(before, after) {
	if (before === null || after === null) return "–";
	if (!before || !after) return before ? "gone" : after ? "new" : "–";
	return times(after / before);
}

function changeText({ change, margin }) {
	if (change === null) return "–";
	const text = `${change > 0 ? "+" : ""}${quantity(change, "s")}`;
	if (margin === undefined) return text;
	const isClear = Math.abs(change) > margin;
	return html(
		isClear ? "strong" : "span",
		{ class: isClear ? "" : "faint" },
		`${text} ± ${quantity(margin, "s")}`,
	);
}

/** What grew most comes first, unless the whole has shrunk. */
function changesTable(...names) {
	const cost = (title, side) => ({
		title,
		value: (row) => row[side] ?? -1,
		cell: (row) => costText(row[side]),
	});
	const ratio = ({ before, after }) => (before === null || after === null ? -1 : after / before);
	const table = new SortableTable(
		[
			...names,
			cost("Before", "before"),
			cost("After", "after"),
			{ title: "Change", value: (row) => row.change ?? 0, cell: changeText },
			{ title: "Ratio", value: ratio, cell: (row) => ratioText(row.before, row.after) },
		],
		names.length + 2,
	);
	table.isFalling = !(comparison.cpu.high !== null && comparison.cpu.high < 1);
	return table;
}

function withMargin(row) {
	return { ...row, margin: (row.high - row.low) / 2 };
}

function plainChanges(id, title, heading, rows) {
	const table = changesTable(textColumn(title, (row) => row.name));
	table.limit = 10;
	table.show(rows.filter((row) => row.before || row.after).map(withMargin));
	return html("section", { id }, html("h2", {}, heading), table.element);
}

/** Both kinds of row come from the graph's own tree, so that the two cannot disagree. */
function functionRows() {
	const keyOf = (name, isKernel) => `${isKernel} ${name}`;
	const judged = Map.groupBy(comparison.functions.map(withMargin), (row) =>
		keyOf(row.name, row.module === "[kernel]"),
	);
	const rowsOf = ([before, after], marginOf) =>
		tree.functions
			.map((each, fn) => ({
				...each,
				fn,
				before: before[fn],
				after: after[fn],
				change: after[fn] - before[fn],
				margin: marginOf(each),
			}))
			.filter((row) => row.before || row.after);
	const own = [0, 1].map(() => new Float64Array(tree.functions.length));
	for (const [node, ...both] of costs) for (const side of [0, 1]) own[side][tree.fn[node]] += both[side];
	return {
		own: rowsOf(own, ({ name, code }) =>
			judged.get(keyOf(name, code === CODE_KERNEL))?.reduce((sum, row) => Math.hypot(sum, row.margin), 0),
		),
		whole: rowsOf(
			sides.slice(1).map((side) => tree.totalsByFunction(side)),
			() => undefined,
		),
	};
}

/** Marks the words between those that both texts begin and end with. */
function marked(text, other) {
	const [words, others] = [text, other].map((each) => each.split(/(?<=[\s,=/])/));
	const most = Math.min(words.length, others.length);
	let [head, tail] = [0, 0];
	while (head < most && words[head] === others[head]) head++;
	while (head + tail < most && words.at(-1 - tail) === others.at(-1 - tail)) tail++;
	const part = (from, to) => words.slice(from, to).join("");
	return [part(0, head), html("mark", {}, part(head, words.length - tail)), part(words.length - tail)];
}

function factsSection() {
	const side = (title, own, other) => ({
		title,
		isText: true,
		value: (row) => row[own],
		cell: (row) => html("span", { class: "name" }, marked(row[own], row[other])),
	});
	const table = new SortableTable(
		[
			textColumn("Fact", (row) => row.name, true),
			side("Before", "before", "after"),
			side("After", "after", "before"),
		],
		0,
		8,
	);
	table.isFalling = false;
	return html(
		"section",
		{ id: "facts" },
		html("h2", {}, "Facts that differ"),
		comparison.facts.length
			? table.show(comparison.facts).element
			: html("p", {}, "No fact of the machines, limits, builds or arguments differs."),
	);
}

function machineSection() {
	const measured = comparison.machine.filter(({ before, after }) => before !== null && after !== null);
	const distance = ({ before, after }) => (before === after ? 1 : Math.max(after / before, before / after));
	const figure = (title, side) => ({
		title,
		value: (row) => row[side],
		cell: (row) => quantity(row[side], row.unit),
	});
	const verdict = (row) =>
		distance(row) > SAME_SPEED
			? html("mark", {}, ratioText(row.before, row.after))
			: html("span", { class: "faint" }, "about the same");
	const columns = [
		textColumn("Measure", (row) => row.label),
		figure("Before", "before"),
		figure("After", "after"),
		{ title: "Ratio", value: distance, cell: verdict },
	];
	return (
		measured.length > 0 &&
		html(
			"section",
			{ id: "machine" },
			html("h2", {}, "The speed of the machines"),
			new SortableTable(columns, 3).show(measured).element,
		)
	);
}

function meaningOf({ depth }, isInverted) {
	if (!depth) return "in all";
	if (!isInverted) return "with callees, on this path";
	return depth === 1 ? "of its own" : "of the top function's own, under this caller";
}

const address = new Address(draw);
const flame = new FlameGraph(address, {
	colour: ({ values: [, before, after] }) => changeColour(before, after),
	describe: (frame, _root, isInverted) => {
		const [, before, after] = frame.values;
		return `${quantity(before, "s")} → ${quantity(after, "s")} per ${per} ${meaningOf(frame, isInverted)} (${ratioText(before, after)})`;
	},
	keys: [
		swatch(changeColour(1, 3), "costs more"),
		swatch(changeColour(1, 1), "the same"),
		swatch(changeColour(3, 1), "costs less"),
	],
});
const rows = functionRows();
const functions = changesTable(
	textColumn("Function", (row) => row.name),
	textColumn("Module", (row) => row.module, true),
);
const calleesChoice = address.checkbox("callees", "With callees");
const functionsHeading = html("h2");
const filter = remembering((all, matches) => functions.show(all.filter((row) => matches?.[row.fn] ?? true)));

function draw() {
	const hasCallees = address.get("callees") !== "";
	calleesChoice.update();
	functionsHeading.textContent = `CPU time per ${per} of each function, ${hasCallees ? "with its callees" : "in its own code"}`;
	filter(hasCallees ? rows.whole : rows.own, flame.show(tree, sides));
}

const side = ({ file, node, duration_s }) => `${file} (${node}, ${quantity(duration_s, "s")})`;
const { ratio, low, high } = comparison.cpu;

showPage(
	`CPU time per ${per}: ${times(ratio)} what it was (95% CI ${times(low)} to ${times(high)})`,
	`From ${side(comparison.before)} to ${side(comparison.after)}.`,
	comparison.notes,
	factsSection(),
	html(
		"section",
		{},
		html("h2", {}, "Differential flame graph"),
		html(
			"p",
			{ class: "faint" },
			"A stack is as wide as the greater of its two costs, so that what has gone shows too.",
		),
		flame.element,
	),
	html(
		"section",
		{ id: "functions" },
		functionsHeading,
		html(
			"p",
			{ class: "faint" },
			"A change in bold is beyond the noise within these two recordings. Two runs of one program can differ by more.",
		),
		html("div", { class: "row controls" }, calleesChoice.element),
		functions.element,
	),
	plainChanges("states", "State", `All threads' time per ${per}, by state`, comparison.states),
	plainChanges("libraries", "Library", `CPU time per ${per}, by library`, comparison.libraries),
	machineSection(),
);
draw();
