// Draws rows of a flame graph on a canvas.

export const ROW = 19;
const NARROWEST = 0.5;

/** Without a C++ function's parameters and template arguments, which hide what tells it apart. */
function briefName(name) {
	let brief = name.includes("::") ? name.replace(/([\w>])\(.*$/, "$1") : name;
	for (let before; brief !== before; ) {
		before = brief;
		brief = brief.replace(/(\w)<[^<>]*>/g, "$1");
	}
	return brief;
}

/** The end of a qualified name says more than its start. */
function fittedName(name, room) {
	if (name.length <= room) return name;
	const brief = briefName(name);
	if (brief.length <= room) return brief;
	const last = brief.match(/[^:./\\]+$/)?.[0] ?? brief;
	return last.length < room ? `…${brief.slice(1 - room)}` : `${last.slice(0, room - 1)}…`;
}

/** Rows of boxes {frame, x, width}: the focus and its callers at full width, and what is below it. */
export function layOut(focus, width) {
	const scale = width / focus.values[0];
	const rows = [];
	for (let frame = focus; frame; frame = frame.parent) rows[frame.depth] = [{ frame, x: 0, width }];
	for (let above = rows.at(-1); ; above = rows.at(-1)) {
		const row = [];
		for (let { frame: parent, x } of above) {
			for (const frame of parent.children) {
				const size = frame.values[0] * scale;
				if (size >= NARROWEST) row.push({ frame, x, width: size });
				x += size;
			}
		}
		if (!row.length) return rows;
		rows.push(row);
	}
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
	for (const box of rows.slice(Math.floor(top / ROW), Math.ceil((top + height) / ROW)).flat()) {
		const { name, colour, isOutlined } = look(box.frame);
		const y = box.frame.depth * ROW;
		const room = Math.floor((box.width - 6) / glyph);
		pen.fillStyle = colour;
		pen.fillRect(box.x, y, box.width - (box.width > 3 ? 1 : 0), ROW - 1);
		pen.fillStyle = "#111";
		if (room >= 3) pen.fillText(fittedName(name, room), box.x + 3, y + ROW - 6);
		if (isOutlined) pen.strokeRect(box.x + 1, y + 1, Math.max(box.width - 3, 1), ROW - 3);
	}
}
