// A flame graph, with callers on top. Only the rows in view are drawn.

const MATCH_COLOUR = "#e58fc4";
const HELP = "Click or Enter zooms, Esc zooms out, arrows move, / searches.";
/** A match that is narrower than this is zoomed in on. */
const MIN_VISIBLE_WIDTH = 12;
/** A little more than page.css gives the graph. */
const MOST_OF_WINDOW = 0.6;
/** On paper the graph is pieces of this size, between which a page may end. */
const PRINTED = { width: 1000, rows: 10, pixels: 2 };

export class FlameGraph {
	/** `style` has colour(frame, fn), describe(frame, root, isInverted) and keys. */
	constructor(address, style) {
		this.address = address;
		this.style = style;
		this.search = new Search(address, (path) => this.reveal(this.root.descend(path)));
		this.rootOf = remembering((tree, weights, isInverted) => tree.rootFrame(weights, isInverted));
		this.canvas = html("canvas", {
			onpointermove: (event) => this.describe(this.frameAt(event) ?? this.cursor),
			onpointerleave: () => this.describe(this.cursor),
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
			},
			this.spacer,
		);
		this.printout = html("div", { class: "printout" });
		this.status = html("p", { class: "status name", role: "status", id: "frame" });
		this.invert = html(
			"button",
			{ onclick: () => address.change({ invert: !this.isInverted, zoom: "" }) },
			"Invert",
		);
		this.element = html(
			"div",
			{},
			html(
				"div",
				{ class: "row controls" },
				this.invert,
				html("button", { onclick: () => this.zoom(this.root) }, "Zoom out"),
				this.search.controls,
			),
			this.port,
			this.printout,
			this.status,
			html(
				"div",
				{ class: "row keys faint" },
				style.keys,
				swatch(MATCH_COLOUR, "found"),
				html("span", { class: "controls" }, HELP),
			),
		);
		addEventListener("resize", () => this.root && this.arrange());
		addEventListener("beforeprint", () => this.root && this.print());
		addEventListener("afterprint", () => this.printout.replaceChildren());
	}

	/** Draws what the address asks for. Returns what the search has matched, as Search.update does. */
	show(tree, weights) {
		this.tree = tree;
		this.isInverted = this.address.get("invert") !== "";
		this.invert.setAttribute("aria-pressed", this.isInverted);
		this.root = this.rootOf(tree, weights, this.isInverted);
		this.matches = this.search.update(tree, weights[0], this.isInverted);
		const focus = this.root.descend(this.address.get("zoom").split(".").filter(Boolean).map(Number));
		if (focus === this.focus) this.paint();
		else this.moveTo(focus);
		return this.matches;
	}

	zoom(frame) {
		if (frame === this.focus) this.moveTo(frame);
		else this.address.change({ zoom: frame.path.join(".") });
	}

	/** The focus comes near the top, since what it calls is what the reader wants to see. */
	moveTo(focus) {
		this.cursor = this.focus = focus;
		this.arrange();
		this.port.scrollTop = (focus.depth - 3) * ROW;
		this.describe(focus);
		this.paint();
	}

	arrange() {
		this.rows = layOut(this.focus, this.spacer.clientWidth);
		this.reach(this.focus.depth);
		this.paint();
	}

	/** Makes sure of more rows below that one than can be in view. */
	reach(depth) {
		deepen(this.rows, depth + (MOST_OF_WINDOW * innerHeight) / ROW);
		this.spacer.style.height = `${this.rows.length * ROW}px`;
	}

	reveal(frame) {
		const isVisible = (rows) =>
			deepen(rows, frame.depth + 1)[frame.depth]?.some(
				(box) => box.frame === frame && box.width >= MIN_VISIBLE_WIDTH,
			);
		if (!isVisible(this.rows))
			this.zoom(isVisible(layOut(this.root, this.spacer.clientWidth)) ? this.root : frame);
		this.point(frame);
		this.element.scrollIntoView({ block: "nearest" });
	}

	point(frame) {
		const { port } = this;
		const top = frame.depth * ROW;
		this.cursor = frame;
		this.reach(frame.depth);
		port.scrollTop = Math.min(Math.max(port.scrollTop, top + 2 * ROW - port.clientHeight), top - ROW);
		this.describe(frame);
		this.paint();
	}

	look(frame) {
		const fn = this.functionOf(frame);
		const colour = this.matches?.[frame.fn] ? MATCH_COLOUR : this.style.colour(frame, fn);
		return { name: fn.name, colour, isOutlined: frame === this.cursor && frame !== this.root };
	}

	paint() {
		const { canvas, port, spacer } = this;
		this.reach(port.scrollTop / ROW);
		const height = Math.min(spacer.clientHeight, port.clientHeight);
		const area = { top: port.scrollTop, width: spacer.clientWidth, height, pixels: devicePixelRatio };
		canvas.style.height = `${height}px`;
		paintRows(canvas, this.rows, area, (frame) => this.look(frame));
	}

	print() {
		const rows = deepen(layOut(this.focus, PRINTED.width), Infinity);
		this.printout.replaceChildren();
		for (let first = 0; first < rows.length; first += PRINTED.rows) {
			const area = {
				...PRINTED,
				top: first * ROW,
				height: Math.min(PRINTED.rows, rows.length - first) * ROW,
			};
			paintRows(this.printout.appendChild(html("canvas")), rows, area, (frame) => this.look(frame));
		}
	}

	functionOf(frame) {
		return this.tree.functions[frame.fn] ?? { name: "all", module: "", code: 3 };
	}

	frameAt(event) {
		const row = this.rows[Math.floor((event.offsetY + this.port.scrollTop) / ROW)];
		return row?.find(({ x, width }) => event.offsetX >= x && event.offsetX < x + width)?.frame;
	}

	describe(frame) {
		const { name, module } = this.functionOf(frame);
		const place = module && module !== name ? ` (${module})` : "";
		this.status.textContent = `${this.style.describe(frame, this.root, this.isInverted)}: ${name}${place}`;
	}

	neighbour(key) {
		const { cursor, rows } = this;
		const row = rows[cursor.depth]?.map(({ frame }) => frame) ?? [];
		if (key === "ArrowUp") return cursor.parent;
		if (key !== "ArrowDown") return row[row.indexOf(cursor) + (key === "ArrowLeft" ? -1 : 1)];
		const below = rows[cursor.depth + 1]?.filter(({ frame }) => frame.parent === cursor);
		return below?.sort((a, b) => b.width - a.width)[0]?.frame;
	}

	press(event) {
		if (event.altKey || event.ctrlKey || event.metaKey) return;
		if (event.key === "Enter") this.zoom(this.cursor);
		else if (event.key === "Escape") this.zoom(this.root);
		else if (event.key.startsWith("Arrow")) this.point(this.neighbour(event.key) ?? this.cursor);
		else return;
		event.preventDefault();
	}
}
