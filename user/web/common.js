// What every page shares. A page's files are joined into one module, with this one first.
// Names come from a target, so they only ever become text nodes.

export const data = JSON.parse(document.getElementById("data").textContent);

function fill(element, attributes, children) {
	for (const [name, value] of Object.entries(attributes)) {
		if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
		else if (value !== undefined) element.setAttribute(name, value);
	}
	element.append(...children.flat(2).filter((child) => child || child === 0));
	return element;
}

export function html(tag, attributes = {}, ...children) {
	return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
	return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function scaled(value, step, units) {
	let size = Math.abs(value);
	let index = 0;
	for (; size >= 999.5 && index < units.length - 1; index++) size /= step;
	const digits = size >= 99.95 || Number.isInteger(size) ? size.toFixed(0) : size.toPrecision(3);
	return value ? `${value < 0 ? "−" : ""}${digits}${units[index]}` : "0";
}

/** Three significant digits, in the unit of a series or a metric. */
export function quantity(value, unit) {
	if (value === null || !Number.isFinite(value)) return "–";
	if (unit === "s") return scaled(value * 1e9, 1000, [" ns", " µs", " ms", " s"]);
	if (unit === "ms") return quantity(value / 1000, "s");
	if (unit.startsWith("bytes")) {
		return scaled(value, 1024, [" B", " KiB", " MiB", " GiB", " TiB"]) + unit.slice("bytes".length);
	}
	return scaled(value, 1000, ["", "k", "M", "G"]) + (/^[a-z]/.test(unit) ? "" : unit);
}

export function percent(part, whole) {
	return `${((100 * part) / (whole || 1)).toFixed(1)}%`;
}

export function times(ratio) {
	if (ratio === null || Number.isNaN(ratio)) return "–";
	return ratio >= 1000 ? ">999×" : `${ratio.toFixed(ratio < 10 ? 2 : 0)}×`;
}

export function swatch(colour, label) {
	return html("span", {}, html("span", { class: "swatch", style: `background:${colour}` }), label);
}

function switchTheme() {
	const root = document.documentElement.dataset;
	const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
	root.theme = isDark ? "light" : "dark";
}

export function showPage(title, subtitle, notes, ...sections) {
	document.body.append(
		html(
			"header",
			{},
			html("div", {}, html("h1", {}, title), html("p", { class: "faint" }, subtitle)),
			html("button", { onclick: switchTheme }, "Light or dark"),
		),
		html(
			"main",
			{},
			notes.map((note) => html("p", { class: "faint" }, note)),
			sections.flat(),
		),
	);
}

/** A long name is cut after a few lines, and is whole when it is pointed at. */
export function nameCell(name, kind = "") {
	return html("span", { class: `name cell ${kind}`, title: name }, name);
}

/** A brief column keeps its texts on one line, and leaves the spare width to the others. */
export function textColumn(title, value, isBrief = false) {
	const text = (row) => value(row) ?? "";
	return { title, isText: true, isBrief, value: text, cell: (row) => nameCell(text(row)) };
}

export function amountColumn(title, value, unit) {
	return { title, value: (row) => value(row) ?? -1, cell: (row) => quantity(value(row), unit) };
}

function classOf({ isText, isBrief }) {
	return isText ? (isBrief ? "brief" : "") : "number";
}

/** A column is {title, value(row), cell(row), isText, isBrief}; `cell` defaults to `value`. */
export class SortableTable {
	constructor(columns, sortedBy, limit = 25) {
		this.columns = columns;
		this.sortedBy = sortedBy;
		this.isFalling = true;
		this.limit = limit;
		this.headings = columns.map((column, index) =>
			html(
				"th",
				{ class: classOf(column) },
				html("button", { onclick: () => this.sort(index) }, column.title),
			),
		);
		this.body = html("tbody");
		this.more = html("button", { onclick: () => this.extend() });
		this.element = html(
			"div",
			{ class: "table" },
			html("table", {}, html("thead", {}, html("tr", {}, this.headings)), this.body),
			html("p", {}, this.more),
		);
	}

	sort(index) {
		this.isFalling = index === this.sortedBy ? !this.isFalling : !this.columns[index].isText;
		this.sortedBy = index;
		this.show(this.rows);
	}

	extend(factor = 4) {
		this.limit *= factor;
		this.show(this.rows);
	}

	show(rows) {
		const { value } = this.columns[this.sortedBy];
		const sign = this.isFalling ? -1 : 1;
		this.rows = rows.sort((a, b) => sign * ((value(a) > value(b)) - (value(a) < value(b))));
		for (const heading of this.headings) heading.removeAttribute("aria-sort");
		this.headings[this.sortedBy].setAttribute("aria-sort", this.isFalling ? "descending" : "ascending");
		const cells = (row) =>
			this.columns.map((column) =>
				html("td", { class: classOf(column) }, (column.cell ?? column.value)(row)),
			);
		this.body.replaceChildren(...rows.slice(0, this.limit).map((row) => html("tr", {}, cells(row))));
		this.more.hidden = rows.length <= this.limit;
		this.more.textContent = `Show more of the ${rows.length}`;
		return this;
	}
}
