// The page of `ebprof diagnose`.

const PLOT = { width: 900, height: 340, left: 56, right: 40, top: 24, bottom: 44 };
const TICKS = [0.01, 0.03, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10, 30, 100];
const MAX_LABELS = 20;

const { nodes, per } = data;
const flagged = nodes.filter((node) => node.verdict !== "healthy");
const hasLoad = nodes.some((node) => node.load_ratio !== null);

/** A logarithmic axis that reaches at least from 0.7 to 1.5. What lies beyond the ticks goes to the edge. */
function axis(values, start, end) {
	const within = (value) => Math.min(Math.max(value, TICKS[0]), TICKS.at(-1));
	const known = values.filter((value) => value !== null).map(within);
	const low = Math.log(known.reduce((a, b) => Math.min(a, b), 0.7) / 1.1);
	const high = Math.log(known.reduce((a, b) => Math.max(a, b), 1.5) * 1.1);
	const place = (value) => start + ((end - start) * (Math.log(within(value ?? 1)) - low)) / (high - low);
	const isRoomy = (tick) => high - low < 4 || ![0.75, 1.5, 3].includes(tick);
	return {
		place,
		ticks: TICKS.filter((tick) => Math.log(tick) > low && Math.log(tick) < high && isRoomy(tick)),
	};
}

function marker(node, x, y, labels) {
	const { ratio, low, high } = node.slowdown;
	const title = svg("title", {}, `${node.node}: ${node.verdict}, ${times(ratio)} the time`);
	const top = y.place(ratio);
	if (node.verdict === "healthy") return svg("circle", { class: "healthy", cx: x, cy: top, r: 4 }, title);
	const side = x > PLOT.width * 0.75 ? -1 : 1;
	let line = top;
	while (labels.some((other) => Math.abs(other.x - x) < 260 && Math.abs(other.line - line) < 13)) line += 4;
	const isLabelled = labels.length < MAX_LABELS && labels.push({ x, line });
	return svg(
		"a",
		{ href: `#node-${nodes.indexOf(node)}`, class: "flagged" },
		title,
		svg("rect", { x: x - 0.75, width: 1.5, y: y.place(high), height: y.place(low) - y.place(high) }),
		svg("path", { d: `M${x} ${top - 7}l7 7l-7 7l-7 -7z` }),
		isLabelled && svg("line", { x1: x, y1: top, x2: x + side * 20, y2: line }),
		isLabelled &&
			svg(
				"text",
				{ x: x + side * 23, y: line + 4, "text-anchor": side < 0 ? "end" : "start" },
				`${node.node}: ${node.verdict}`,
			),
	);
}

/** Without a count of work, the nodes stand side by side in their order. */
function plot() {
	const [left, right, bottom] = [PLOT.left, PLOT.width - PLOT.right, PLOT.height - PLOT.bottom];
	const y = axis(
		nodes.flatMap(({ verdict, slowdown }) =>
			verdict === "healthy" ? [slowdown.ratio] : [slowdown.ratio, slowdown.high],
		),
		bottom,
		PLOT.top,
	);
	const x = axis(
		nodes.map((node) => node.load_ratio),
		left,
		right,
	);
	const across = (node) =>
		hasLoad ? x.place(node.load_ratio) : left + ((right - left) * (nodes.indexOf(node) + 0.5)) / nodes.length;
	const labels = [];
	return svg(
		"svg",
		{
			class: "plot",
			viewBox: `0 0 ${PLOT.width} ${PLOT.height}`,
			role: "group",
			"aria-label": "Every node against its peers",
		},
		y.ticks.map((tick) => [
			svg("line", {
				x1: left,
				x2: right,
				y1: y.place(tick),
				y2: y.place(tick),
				"stroke-width": tick === 1 ? 3 : 1,
			}),
			svg("text", { x: left - 8, y: y.place(tick) + 4, "text-anchor": "end" }, `${tick}×`),
		]),
		hasLoad &&
			x.ticks.map((tick) => [
				svg("line", {
					x1: x.place(tick),
					x2: x.place(tick),
					y1: PLOT.top,
					y2: bottom,
					"stroke-width": tick === 1 ? 3 : 1,
				}),
				svg("text", { x: x.place(tick), y: bottom + 16, "text-anchor": "middle" }, `${tick}×`),
			]),
		svg("text", { x: 0, y: 12 }, `Time per ${per}, against its peers (bars are 95% intervals)`),
		svg(
			"text",
			{ x: right, y: PLOT.height - 6, "text-anchor": "end" },
			hasLoad ? "Work done, against its peers" : "Nodes",
		),
		[...nodes.filter((node) => node.verdict === "healthy"), ...flagged].map((node) =>
			marker(node, across(node), y, labels),
		),
	);
}

/** What is between backquotes is a command. */
function prose(text) {
	return text.split("`").map((part, i) => (i % 2 ? html("code", {}, part) : part));
}

function items(term, texts) {
	return texts.length > 0 && [html("dt", {}, term), ...texts.map((text) => html("dd", {}, prose(text)))];
}

function costsTable({ costs }) {
	const whole = Math.max(costs.working_time.value, costs.cpu_time.value);
	const cells = (tag, [label, ...numbers]) =>
		html(
			"tr",
			{},
			html(tag, {}, label),
			numbers.map((number) => html(tag, { class: "number" }, number)),
		);
	const rows = Object.values(costs).filter(
		({ value, peers }) => value !== null && Math.max(value, peers) > whole / 200,
	);
	return (
		rows.length > 0 &&
		html(
			"table",
			{},
			cells("th", [`Per ${per}`, "Peers", "This node"]),
			[...rows.slice(1), rows[0]].map(({ label, value, peers }) =>
				cells("td", [label, quantity(peers, "s"), quantity(value, "s")]),
			),
		)
	);
}

function evidencePage(node) {
	const { ratio, low, high, metric } = node.slowdown;
	const measure =
		{ cpu_time: `CPU time per ${per}`, working_time: `working time per ${per}` }[metric] ??
		"time for fixed work";
	const probes = node.probes.map(
		(probe) => `${probe.label} ${times(probe.ratio)}${probe.noisy ? " (noisy)" : ""}`,
	);
	return html(
		"article",
		{ id: `node-${nodes.indexOf(node)}` },
		html(
			"h2",
			{},
			`${node.node} against ${node.peers} peer${node.peers === 1 ? "" : "s"}, ${quantity(node.duration_s, "s")}`,
		),
		html("p", { class: "faint" }, `${node.machine_type}; ${node.file}`),
		node.findings.map(({ verdict, summary }) =>
			html("p", {}, html("span", { class: "alert" }, verdict), `: ${summary}`),
		),
		ratio !== null &&
			html("p", {}, `${times(ratio)} the peers' ${measure} (95% CI ${times(low)} to ${times(high)}).`),
		costsTable(node),
		html(
			"dl",
			{},
			items(
				"Evidence",
				node.evidence.map(({ text }) => text),
			),
			items("Fixed probes", probes.length ? [probes.join(", ")] : []),
			items(
				"Ruled out",
				node.ruled_out.map(({ verdict, text }) => `${verdict}: ${text}`),
			),
			items(
				"Not measured",
				node.not_measured.map(({ text }) => text),
			),
			items(
				"Next",
				node.findings.map(({ next_step }) => next_step),
			),
		),
	);
}

const fleetTable = new SortableTable(
	[
		{
			title: "Node",
			isText: true,
			value: (node) => node.node,
			cell: (node) =>
				node.verdict === "healthy"
					? node.node
					: html("a", { href: `#node-${nodes.indexOf(node)}` }, node.node),
		},
		{
			title: "Verdict",
			isText: true,
			value: (node) => node.verdict,
			cell: (node) =>
				html("span", { class: node.verdict === "healthy" ? "" : "alert" }, node.causes.join(", ")),
		},
		{
			title: "Time",
			value: (node) => (node.slowdown.ratio ?? 0) + (node.verdict === "healthy" ? 0 : 1e6),
			cell: (node) => times(node.slowdown.ratio),
		},
		{ title: "Work", value: (node) => node.load_ratio, cell: (node) => times(node.load_ratio) },
		{
			title: `CPU per ${per}`,
			value: (node) => node.costs.cpu_time.value,
			cell: (node) => quantity(node.costs.cpu_time.value, "s"),
		},
	],
	2,
	flagged.length + 5,
);

showPage(
	flagged.length
		? `${flagged.length} of ${nodes.length} nodes stand${flagged.length === 1 ? "s" : ""} out`
		: `None of the ${nodes.length} nodes stands out`,
	"Each node against the median of its healthy peers.",
	[...data.notes, ...data.skipped.map((reason) => `Skipped: ${reason}`)],
	html("section", { style: "max-width:900px" }, plot(), fleetTable.show([...nodes]).element),
	flagged.map(evidencePage),
);
