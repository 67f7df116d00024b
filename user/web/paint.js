// Draws rows of a flame graph on a canvas.

export const ROW = 19;
const NARROWEST = 1;
/** Most graphs have fewer. The rest of a larger one is laid out as it is scrolled to. */
const EAGER_BOXES = 15000;

/** Without a C++ function's parameters and template arguments, which hide what tells it apart. */
function briefName(name) {
	let brief = name;
	for (let before; brief !== before; ) {
		before = brief;
		brief = brief.replace(/(\w)<[^<>]*>/g, "$1");
	}
	return name.includes("::") ? brief.replace(/(\w)\(.*$/, "$1") : brief;
}

/** The end of a qualified name says more than its start. */
function fittedName(name, room) {
	if (name.length <= room) return name;
	const brief = briefName(name);
	if (brief.length <= room) return brief;
	const last = brief.match(/[^:./\\]+$/)?.[0] ?? brief;
	return last.length < room ? `…${brief.slice(1 - room)}` : `${last.slice(0, room - 1)}…`;
}

/** Rows of boxes {frame, x, width}: the focus and its callers at full width, and some of what is below it. */
export function layOut(focus, width) {
	const rows = [];
	for (let frame = focus; frame; frame = frame.parent) rows[frame.depth] = [{ frame, x: 0, width }];
	return deepen(rows, 0, EAGER_BOXES);
}

/** Adds rows until there are that many, and then until that many more boxes have been made. */
export function deepen(rows, count, boxes = 0) {
	for (let left = boxes; rows.length < count || left > 0; left -= rows.at(-1).length) {
		const row = [];
		for (let { frame: parent, x, width } of rows.at(-1)) {
			for (const frame of parent.children) {
				const size = (width * frame.values[0]) / parent.values[0];
				if (size >= NARROWEST) row.push({ frame, x, width: size });
				x += size;
			}
		}
		if (!row.length) break;
		rows.push(row);
	}
	return rows;
}

/** Narrow boxes have no gap between them, so those of one colour are drawn as one. */
function joined(row, look) {
	const boxes = [];
	for (const { frame, x, width } of row) {
		const box = Object.assign(look(frame), { x, width, isNarrow: width <= 3 });
		const last = boxes.at(-1);
		const isAlike =
			last?.isNarrow && box.isNarrow && last.colour === box.colour && !last.isOutlined && !box.isOutlined;
		if (isAlike && x - (last.x + last.width) < 0.01) last.width += width;
		else boxes.push(box);
	}
	return boxes;
}

/** `area` has top, width, height and the pixels for each of those; `look` gives a frame's. */
export function paintRows(canvas, rows, { top, width, height, pixels }, look) {
	canvas.width = width * pixels;
	canvas.height = height * pixels;
	const pen = canvas.getContext("2d");
	pen.scale(pixels, pixels);
	pen.translate(0, -top);
	pen.font = "12px ui-monospace, monospace";
	pen.lineWidth = 2;
	const glyph = pen.measureText("m").width;
	for (const row of rows.slice(Math.floor(top / ROW), Math.ceil((top + height) / ROW))) {
		const y = row[0].frame.depth * ROW;
		for (const box of joined(row, look)) {
			const room = Math.floor((box.width - 6) / glyph);
			pen.fillStyle = box.colour;
			pen.fillRect(box.x, y, box.width - (box.isNarrow ? 0 : 1), ROW - 1);
			pen.fillStyle = "#111";
			if (room >= 3 && !box.isNarrow) pen.fillText(fittedName(box.name, room), box.x + 3, y + ROW - 6);
			if (box.isOutlined) pen.strokeRect(box.x + 1, y + 1, Math.max(box.width - 3, 1), ROW - 3);
		}
	}
}
