// The table of functions, the callers and callees of the chosen one, and the table of modules.

const MAX_RELATIVES = 10;
const MODULE_ROWS = 5;

function callsText({ calls, callsAtLeast }) {
	return callsAtLeast === undefined
		? (calls?.toLocaleString("en") ?? "")
		: `≥ ${callsAtLeast.toLocaleString("en")}`;
}

export class FunctionTables {
	constructor(address, hasCalls) {
		this.address = address;
		const name = (row) => [
			this.button(row.fn),
			row.namedCaller && nameCell(`under ${row.namedCaller}`, "faint"),
		];
		const calls = { title: "Calls", value: (row) => row.calls ?? row.callsAtLeast ?? -1, cell: callsText };
		this.table = new SortableTable(
			[
				{ title: "Function", isText: true, value: (row) => row.name, cell: name },
				textColumn("Module", (row) => row.module, true),
				this.shareColumn("Self", "self"),
				this.shareColumn("Total", "total"),
				...(hasCalls ? [calls] : []),
			],
			2,
		);
		this.moduleTable = new SortableTable(
			[this.shareColumn("Self", "self"), textColumn("Module", (row) => row.module)],
			0,
			MODULE_ROWS,
		);
		this.relatives = html("div", { id: "relatives" });
		this.element = html(
			"section",
			{ id: "functions" },
			html("h2", {}, "Functions"),
			html("div", { class: "columns" }, this.table.element, this.relatives),
		);
		this.modules = html("section", { id: "modules" }, html("h2", {}, "Modules"), this.moduleTable.element);
		this.rowsOf = remembering((part, isWhole) => this.makeRows(part, isWhole));
		this.filter = remembering((rows, matches) =>
			this.table.show(rows.filter((row) => matches?.[row.fn] ?? true)),
		);
		this.relate = remembering((row) => this.showRelatives(row));
	}

	shareColumn(title, key) {
		const share = (row) => percent(row[key], this.weights.total[0]).padStart(6, "\u2007");
		return {
			title,
			value: (row) => row[key],
			cell: (row) => `${this.view.amount(row[key])}\u2003${share(row)}`,
		};
	}

	button(fn) {
		const { name } = this.view.tree.functions[fn];
		return html(
			"button",
			{ title: name, onclick: () => this.address.change({ function: fn }) },
			nameCell(name),
		);
	}

	/** Calls were counted for the whole recording. */
	makeRows({ weights, selves }, isWhole) {
		const { tree } = this.view;
		const totals = tree.totalsByFunction(weights);
		const uncounted = isWhole ? {} : { calls: undefined, callsAtLeast: undefined };
		const rows = tree.functions
			.map((each, fn) => ({ ...each, ...uncounted, fn, self: selves[fn], total: totals[fn] }))
			.filter((row) => !row.isProcess && (row.total || row.self || row.calls));
		const byModule = Map.groupBy(
			rows.filter((row) => row.self && row.module),
			(row) => row.module,
		);
		this.modules.hidden = !byModule.size;
		this.moduleTable.show(
			Array.from(byModule, ([module, own]) => ({
				module,
				self: own.reduce((sum, row) => sum + row.self, 0),
			})),
		);
		return rows;
	}

	/** `part` is from View.weigh, and `matches` from the search. */
	show(view, part, isWhole, matches) {
		Object.assign(this, { view, weights: part.weights });
		const rows = this.rowsOf(part, isWhole);
		this.filter(rows, matches);
		this.relatives.classList.toggle("chosen", this.address.get("function") !== "");
		this.relate(rows.find((row) => `${row.fn}` === this.address.get("function")) ?? this.table.rows[0]);
	}

	relativesTable(title, sums, whole) {
		const rows = [...sums.keys()].filter((fn) => sums[fn]).sort((a, b) => sums[b] - sums[a]);
		const row = (fn) =>
			html(
				"tr",
				{},
				html("td", {}, this.button(fn)),
				html("td", { class: "number" }, this.view.amount(sums[fn])),
				html("td", { class: "number" }, percent(sums[fn], whole)),
			);
		const more = rows.length > MAX_RELATIVES ? ` (the ${MAX_RELATIVES} largest of ${rows.length})` : "";
		return (
			rows.length > 0 &&
			html(
				"table",
				{},
				html("tr", {}, html("th", { colspan: 3 }, title + more)),
				rows.slice(0, MAX_RELATIVES).map(row),
			)
		);
	}

	showRelatives(row) {
		const { relatives, view } = this;
		const hadFocus = relatives.contains(document.activeElement);
		relatives.replaceChildren();
		if (!row) return;
		const { callers, callees } = view.tree.relatives(this.weights, row.fn);
		const heading = html(
			"h3",
			{ tabindex: -1 },
			nameCell(row.name),
			view.amount(row.total),
			" with its callees",
		);
		relatives.append(
			html(
				"div",
				{},
				heading,
				this.relativesTable("Called by", callers, row.total),
				this.relativesTable("Calls", callees, row.total),
			),
		);
		relatives.scrollTop = 0;
		if (hadFocus) heading.focus({ preventScroll: true });
	}
}
