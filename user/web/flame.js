// A flame graph on a canvas, with callers on top. Only the rows in view are drawn.

const ROW = 19;
const MIN_WIDTH = 0.5;
const MATCH_COLOUR = "#e58fc4";
const HELP = "Click or Enter zooms, Esc zooms out, arrows move, / searches.";

export class FlameGraph {
	/** `style` has colour(frame, fn), describe(frame, root) and keys; `onSearch` gets a test for functions. */
	constructor(style, onSearch = () => {}) {
		this.style = style;
		this.onSearch = onSearch;
		this.isInverted = false;
		this.canvas = html("canvas", {
			onpointermove: (event) => this.describe(this.frameAt(event) ?? this.cursor),
			onclick: (event) => this.zoom(this.frameAt(event) ?? this.focus),
		});
		this.spacer = html("div", {}, this.canvas);
		this.port = html(
			"div",
			{
				class: "flame",
				tabindex: 0,
				role: "application",
				"aria-label": `Flame graph. ${HELP}`,
				onscroll: () => this.paint(),
				onkeydown: (event) => this.press(event),
				onfocus: () => this.paint(),
				onblur: () => this.paint(),
			},
			this.spacer,
		);
		this.search = html("input", {
			type: "search",
			placeholder: "Search",
			"aria-label": "Search for functions",
			oninput: () => this.find(),
		});
		this.found = html("span", { class: "faint", role: "status", id: "found" });
		this.status = html("p", { class: "status name", role: "status", id: "frame" });
		this.invert = html("button", { "aria-pressed": false, onclick: () => this.turnOver() }, "Invert");
		this.controls = [
			this.invert,
			html("button", { onclick: () => this.zoom(this.root) }, "Zoom out"),
			this.search,
			this.found,
		];
		this.element = html(
			"div",
			{},
			this.port,
			this.status,
			html(
				"div",
				{ class: "row keys faint" },
				style.keys,
				swatch(MATCH_COLOUR, "found"),
				html("span", {}, HELP),
			),
		);
		addEventListener("resize", () => this.layOut());
		addEventListener("keydown", (event) => {
			if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
			event.preventDefault();
			this.search.focus();
		});
	}

	/** Keeps the zoom, as far as the same functions are still there. */
	show(tree, weights) {
		const path = [];
		for (let frame = this.focus; tree === this.tree && frame?.parent; frame = frame.parent)
			path.unshift(frame.fn);
		this.tree = tree;
		this.weights = weights;
		this.root = tree.rootFrame(weights, this.isInverted);
		this.cursor = this.focus = path.reduce(
			(frame, fn) => frame.children.find((child) => child.fn === fn) ?? frame,
			this.root,
		);
		this.find();
		this.zoom(this.focus);
	}

	turnOver() {
		this.isInverted = !this.isInverted;
		this.invert.setAttribute("aria-pressed", this.isInverted);
		this.focus = null;
		this.show(this.tree, this.weights);
	}

	/** The text matches as it is, or as a regular expression, in either case. */
	find() {
		const text = this.search.value.toLowerCase();
		let pattern = null;
		try {
			pattern = new RegExp(this.search.value, "i");
		} catch {
			// Then it is only text, as "operator[" is.
		}
		const { tree, weights } = this;
		this.matches = tree.functions.map(
			({ name }) => text !== "" && (name.toLowerCase().includes(text) || Boolean(pattern?.test(name))),
		);
		const [sum] = text
			? tree.sumBy(tree.totalsOf(weights[0]), (node) => (this.matches[tree.fn[node]] ? 0 : -1))
			: [];
		this.found.textContent = text ? `${percent(sum ?? 0, this.root.values[0])} is in stacks that match` : "";
		this.onSearch((fn) => !text || this.matches[fn]);
		this.paint();
	}

	zoom(frame) {
		this.cursor = this.focus = frame;
		this.layOut();
		this.describe(frame);
	}

	layOut() {
		const width = this.spacer.clientWidth;
		const scale = width / this.focus.values[0];
		const rows = [];
		for (let frame = this.focus; frame; frame = frame.parent) rows[frame.depth] = [{ frame, x: 0, width }];
		for (let row = rows.at(-1); row.length; rows.push(row)) {
			const above = row;
			row = [];
			for (let { frame: parent, x } of above) {
				for (const frame of parent.children) {
					const size = frame.values[0] * scale;
					if (size >= MIN_WIDTH) row.push({ frame, x, width: size });
					x += size;
				}
			}
		}
		this.rows = rows;
		this.spacer.style.height = `${(rows.length - 1) * ROW}px`;
		this.paint();
	}

	paint() {
		const { canvas, port } = this;
		const height = Math.min(this.spacer.clientHeight, port.clientHeight);
		canvas.style.height = `${height}px`;
		canvas.width = this.spacer.clientWidth * devicePixelRatio;
		canvas.height = height * devicePixelRatio;
		const pen = canvas.getContext("2d");
		pen.scale(devicePixelRatio, devicePixelRatio);
		pen.translate(0, -port.scrollTop);
		pen.font = "12px ui-monospace, monospace";
		const glyph = pen.measureText("m").width;
		for (const row of this.rows?.slice(
			Math.floor(port.scrollTop / ROW),
			Math.ceil((port.scrollTop + height) / ROW),
		) ?? []) {
			for (const box of row) this.paintBox(pen, box, glyph);
		}
	}

	paintBox(pen, { frame, x, width }, glyph) {
		const fn = this.functionOf(frame);
		const y = frame.depth * ROW;
		const room = Math.floor((width - 6) / glyph);
		pen.fillStyle = this.matches[frame.fn] ? MATCH_COLOUR : this.style.colour(frame, fn);
		pen.fillRect(x, y, width - (width > 3 ? 1 : 0), ROW - 1);
		pen.fillStyle = "#111";
		if (room >= 3)
			pen.fillText(fn.name.length > room ? `${fn.name.slice(0, room - 1)}…` : fn.name, x + 3, y + ROW - 6);
		pen.lineWidth = 2;
		if (frame === this.cursor && this.port.matches(":focus-visible"))
			pen.strokeRect(x + 1, y + 1, Math.max(width - 3, 1), ROW - 3);
	}

	functionOf(frame) {
		return this.tree.functions[frame.parent ? frame.fn : -1] ?? { name: "all", module: "", code: 3 };
	}

	frameAt(event) {
		const row = this.rows[Math.floor((event.offsetY + this.port.scrollTop) / ROW)];
		return row?.find(({ x, width }) => event.offsetX >= x && event.offsetX < x + width)?.frame;
	}

	describe(frame) {
		const { name, module } = this.functionOf(frame);
		this.status.textContent = `${this.style.describe(frame, this.root)}: ${name}${module ? ` (${module})` : ""}`;
	}

	neighbour(key) {
		const { cursor, rows } = this;
		const row = rows[cursor.depth].map(({ frame }) => frame);
		if (key === "ArrowUp") return cursor.parent;
		if (key !== "ArrowDown") return row[row.indexOf(cursor) + (key === "ArrowLeft" ? -1 : 1)];
		const below = rows[cursor.depth + 1].filter(({ frame }) => frame.parent === cursor);
		return below.sort((a, b) => b.width - a.width)[0]?.frame;
	}

	press(event) {
		if (event.key === "Enter") this.zoom(this.cursor);
		else if (event.key === "Escape") this.zoom(this.root);
		else if (event.key.startsWith("Arrow")) this.cursor = this.neighbour(event.key) ?? this.cursor;
		else return;
		event.preventDefault();
		const top = this.cursor.depth * ROW;
		this.port.scrollTop = Math.min(Math.max(this.port.scrollTop, top + ROW - this.port.clientHeight), top);
		this.describe(this.cursor);
		this.paint();
	}
}
