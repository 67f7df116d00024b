// Where the wall time of the chosen threads went: in all, and for each of them.

const STATE_COLOURS = {
	cpu: "#e69f00",
	runqueue: "#e8d92e",
	throttled: "#882255",
	disk: "#009e73",
	memory: "#cc79a7",
	lock: "#0072b2",
	network: "#56b4e9",
	poll: "#8877cc",
	sleep: "#bbbbbb",
	other: "#777777",
	idle: "#8883",
};
const THREAD_ROWS = 8;

/** Largest first, with idle time last. */
function statesOf(times) {
	return [...STATES.toSorted((a, b) => times[b] - times[a]), "idle"].filter(
		(name) => times[name] > times.whole / 1000,
	);
}

function stateBar(times) {
	const part = (name) =>
		html("div", {
			title: `${name} ${percent(times[name], times.whole)}`,
			style: `flex:${times[name] / times.whole};background:${STATE_COLOURS[name]}`,
		});
	return html("div", { class: "bar" }, statesOf(times).map(part));
}

export class WallTime {
	constructor(summary, titleOf) {
		this.holder = summary.runqueue_held_by?.[0];
		this.element = html("section", { id: "wall" });
		this.table = new SortableTable(
			[
				textColumn("Thread", (row) => row.name, true),
				{ title: "TID", value: (row) => row.tid },
				textColumn("Process", titleOf),
				amountColumn("Lifetime", (row) => row.whole, "s"),
				amountColumn("CPU", (row) => row.cpu, "s"),
				amountColumn("Not idle", (row) => row.whole - row.idle, "s"),
				{ title: "States", isText: true, value: (row) => row.idle / row.whole, cell: stateBar },
			],
			5,
			THREAD_ROWS,
		);
		this.threads = html("section", { id: "threads" }, html("h2", {}, "Threads"), this.table.element);
	}

	/** `threads` are from View.threadTimes, or null if waits were not traced. */
	show(threads, isWhole) {
		this.threads.hidden = !threads?.length;
		if (!threads) {
			this.element.replaceChildren(
				html("p", { class: "faint" }, "Wall time was not measured: it needs BPF, and no --cpu-only."),
			);
			return;
		}
		const sumOf = (name) => [name, threads.reduce((sum, thread) => sum + thread[name], 0)];
		const times = Object.fromEntries([...STATES, "idle", "whole"].map(sumOf));
		const { holder } = this;
		const isQueued = holder && isWhole && times.runqueue > times.whole / 20;
		this.table.show(threads);
		this.element.replaceChildren(
			html(
				"h2",
				{},
				`Wall time of ${threads.length} thread${threads.length === 1 ? "" : "s"}: ${quantity(times.whole, "s")}`,
			),
			stateBar(times),
			html(
				"div",
				{ class: "row keys" },
				statesOf(times).map((name) =>
					swatch(STATE_COLOURS[name], `${name} ${percent(times[name], times.whole)}`),
				),
				isQueued &&
					html(
						"span",
						{ class: "faint" },
						`The run queue was held mostly by ${holder.own ? "its own threads" : holder.process}.`,
					),
			),
		);
	}
}
