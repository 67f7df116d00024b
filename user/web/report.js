// The page of `ebprof report`.

const CODE_COLOURS = ["#f3c35f", "#9ed2f2", "#74c9b0", "#cfcfcf"];
const CODE_NAMES = ["own code", "system libraries", "kernel", "processes and states"];
/** With fewer, a share of one half is uncertain by more than ten points. */
const ENOUGH_SAMPLES = 100;
const MAX_BARS = 250;
const SAMPLES_IN_A_BAR = 10;
/** In these views a thread is in one stack at a time. */
const THREAD_VIEWS = ["cpu", "wall", "wait", "wakers"];

const { summary, sliceSeconds } = data;
const [recording] = summary.recordings;
const views = new Map((await Promise.all(data.views.map(View.unpack))).map((view) => [view.name, view]));
const titles = new Map(summary.processes.map(({ pid, name, title }) => [`${pid} ${name}`, title]));
const titleOf = ({ pid, process }) => titles.get(`${pid} ${process}`) ?? process;

const address = new Address(draw);
const chosenView = () => views.get(address.get("view")) ?? views.get(summary.view);
const viewButtons = Array.from(views.values(), ({ name, subject }) =>
	html(
		"button",
		{ title: subject, onclick: () => address.change({ view: name, zoom: "", function: "" }) },
		name,
	),
);
const idleChoice = address.checkbox("idle", "Show idle time");
const threadChoice = new ThreadChoice(
	address,
	(views.get("wall") ?? views.get("cpu") ?? chosenView()).threads,
	titleOf,
);
const timeline = data.timeline?.duration_s > 0 && new Timeline(address, data.timeline, sliceSeconds);
const wallTime = new WallTime(summary, titleOf);
const doubt = html("p", { class: "alert", role: "status", id: "doubt" });
const flame = new FlameGraph(address, {
	colour: (_frame, fn) => CODE_COLOURS[fn.code],
	describe: (frame, root) =>
		`${chosenView().amount(frame.values[0])}, ${percent(frame.values[0], root.values[0])}`,
	keys: CODE_NAMES.map((name, code) => swatch(CODE_COLOURS[code], name)),
});
const isCounted = (fn) => "calls" in fn || "callsAtLeast" in fn;
const tables = new FunctionTables(
	address,
	[...views.values()].some(({ tree }) => tree.functions.some(isCounted)),
);

function doubtOf(view, { weights, basis }) {
	const [whole] = weights.total;
	const isSampled = ["cpu", "event"].includes(view.name) || basis.estimated > whole / 10;
	if (!whole)
		return `There is no ${view.subject} in this choice${view.hasIdle && !address.get("idle") ? ", apart from any idle time" : ""}.`;
	return isSampled && basis.events < ENOUGH_SAMPLES
		? `Too few samples (${basis.events}) to be precise: a share may be off by ${Math.round(100 / Math.sqrt(basis.events || 1))} points.`
		: "";
}

const selectionOf = remembering((...values) => new Selection(...values));

const partOf = remembering((view, selection, showsIdle) => {
	const part = view.weigh(selection, showsIdle);
	const isInNotes =
		view.name === "cpu" && summary.view === "cpu" && selection.hasAllThreads && selection.hasAllTime;
	doubt.textContent = isInNotes ? "" : doubtOf(view, part);
	return { ...part, sides: [part.weights] };
});

const drawWallTime = remembering((selection, isWhole) => {
	const isTraced = summary.time_s.lock !== null;
	wallTime.show(isTraced ? (views.get("wall")?.threadTimes(selection) ?? []) : null, isWhole);
});

const drawStrip = remembering((view, process, thread, showsIdle) => {
	const least = Math.max(timeline.seconds / MAX_BARS, SAMPLES_IN_A_BAR / (recording.rate_hz || Infinity));
	const length = Math.ceil(least / sliceSeconds);
	const seconds = length * sliceSeconds;
	const isOfThreads = THREAD_VIEWS.includes(view.name);
	const bars = view.bars(
		new Selection(process, thread, 0, Infinity),
		showsIdle,
		Math.ceil(timeline.seconds / seconds),
		length,
		isOfThreads ? seconds * 1e9 : Infinity,
	);
	const rates = bars.map((weight) => weight / seconds / (view.unit === "ns" ? 1e9 : 1));
	timeline.showMain(
		view.subject,
		rates,
		seconds,
		isOfThreads ? " threads" : view.unit === "ns" ? " s/s" : `${view.unit}/s`,
	);
});

function draw() {
	const view = chosenView();
	const [process, thread, showsIdle] = [
		address.get("process"),
		address.get("thread"),
		address.get("idle") !== "",
	];
	const selection = selectionOf(process, thread, ...(timeline ? timeline.update() : [0, Infinity]));
	const isWhole = selection.hasAllThreads && selection.hasAllTime;
	const part = partOf(view, selection, showsIdle);
	for (const button of viewButtons) button.setAttribute("aria-pressed", button.textContent === view.name);
	document.body.classList.toggle("has-choice", !isWhole);
	idleChoice.element.hidden = !view.hasIdle;
	idleChoice.update();
	threadChoice.show(process, thread);
	drawWallTime(selection, isWhole);
	if (timeline) drawStrip(view, process, thread, showsIdle);
	tables.show(view, part, isWhole, flame.show(view.tree, part.sides));
}

function subtitle() {
	const { kept, lost, truncated } = summary.samples;
	const counts =
		summary.view === "cpu" ? ` Samples: ${kept} kept, ${lost} lost, ${truncated} truncated.` : "";
	return `${quantity(summary.duration_s, "s")} at ${recording.rate_hz} Hz.${counts}`;
}

showPage(
	summary.recordings.length > 1
		? `${summary.recordings.length} recordings`
		: `${recording.target} on ${recording.node}`,
	subtitle(),
	summary.notes,
	summary.filters.length > 0 &&
		html(
			"p",
			{ id: "filters" },
			"This page was made with ",
			html("code", {}, summary.filters.join(" ")),
			", and holds only what that left.",
		),
	html(
		"div",
		{ class: "row toolbar" },
		html("span", { class: "row", role: "group", "aria-label": "View" }, viewButtons),
		threadChoice.controls,
		idleChoice.element,
	),
	wallTime.element,
	waitingTable(summary),
	timeline?.element,
	html("section", {}, html("h2", {}, "Flame graph"), doubt, flame.element),
	tables.element,
	tables.modules,
	wallTime.threads,
	summaryTables(summary),
);
draw();
