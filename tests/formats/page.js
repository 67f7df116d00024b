// What the scenarios of browse.js share.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");

const WIDTHS = [800, 1280, 1920];
const SCALES = { ns: 1e-9, µs: 1e-6, ms: 1e-3, s: 1, B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };

const press = (page, name) => page.getByRole("button", { name, exact: true }).first().click();
const text = (page, id) => page.locator(`#${id}`).innerText();
const firstRow = (page) => page.locator("#functions tbody tr").first().innerText();
const search = (page, words) => page.getByRole("searchbox").fill(words);
const isChromium = (page) => page.context().browser().browserType().name() === "chromium";

/** The cells of the first table in a section. A name comes without the caller that is written under it. */
function rowsOf(page, id) {
	return page.evaluate((section) => {
		const textOf = (cell) => (cell.querySelector(".cell") ?? cell).textContent.trim();
		return Array.from(document.querySelector(`#${section} tbody`).rows, (row) =>
			Array.from(row.cells, textOf),
		);
	}, id);
}

function ebprofJson(...words) {
	return JSON.parse(execFileSync("ebprof", [...words, "--format", "json"], { maxBuffer: 1 << 28 }));
}

/** The first amount in a text, in seconds or bytes. */
function amountIn(words) {
	const [, number, unit] = words.match(/([\d.]+)(?: (\w*B|[nµm]?s))?/);
	return number * (SCALES[unit] ?? 1);
}

/** A page shows three digits. */
function assertShows(words, truth, what) {
	assert.ok(
		Math.abs(amountIn(words) - truth) <= truth / 190 + 1e-7,
		`${what}: the page has ${words}, and not ${truth}`,
	);
}

/** Returns what is then said of the frame at the cursor. */
async function keys(page, ...names) {
	await page.locator(".flame").focus();
	for (const name of names) await page.keyboard.press(name);
	return text(page, "frame");
}

async function drag(page, from, to) {
	const strip = page.locator(".timeline .main");
	await strip.evaluate((element) => element.scrollIntoView({ block: "center" }));
	const { x, y, width } = await strip.boundingBox();
	await page.mouse.move(x + from * width, y + 5);
	await page.mouse.down();
	await page.mouse.move(x + to * width, y + 5);
	await page.mouse.up();
}

/** Calls `check` at each width, once it is sure that the page fits and that its names can be read. */
async function atEachWidth(page, check) {
	for (const width of WIDTHS) {
		await page.setViewportSize({ width, height: 800 });
		const faults = await page.evaluate(() => {
			const letter = 7;
			const isSqueezed = ({ clientWidth, textContent }) =>
				clientWidth < letter * Math.min(textContent.length, 18);
			const squeezed = Array.from(document.querySelectorAll("td .cell")).filter(
				(cell) => cell.checkVisibility() && isSqueezed(cell),
			);
			const { scrollWidth, clientWidth } = document.documentElement;
			return [
				...squeezed.map((cell) => cell.textContent),
				...(scrollWidth > clientWidth ? ["the page is too wide"] : []),
			];
		});
		assert.deepEqual(faults, [], `at ${width} px`);
		await check(width);
	}
}

module.exports = {
	amountIn,
	assertShows,
	atEachWidth,
	drag,
	ebprofJson,
	firstRow,
	isChromium,
	keys,
	press,
	rowsOf,
	search,
	text,
};
