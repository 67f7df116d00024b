// The scenarios of a comparison's page.

const assert = require("node:assert/strict");
const {
	amountIn,
	assertShows,
	atEachWidth,
	ebprofJson,
	firstRow,
	isChromium,
	keys,
	press,
	rowsOf,
	search,
} = require("./page.js");

const signed = (words) => amountIn(words) * (words.startsWith("−") ? -1 : 1);

async function compare(page) {
	assert.match(await firstRow(page), /^compress/);
	await press(page, "Invert");
	const [, ratio] = (await keys(page, "ArrowDown")).match(/per MB of its own \(([\d.]+)×\): compress/);
	// The work is four times as much, but the machine's speed may differ between the two recordings.
	const truth = ebprofJson("compare", "peer1.data", "slow.data").functions.find(
		(each) => each.name === "compress",
	);
	assert.ok(ratio > 2 && Math.abs(ratio / (truth.after / truth.before) - 1) < 0.01, ratio);
}

/** The table, the graph and `compare` itself give a function one figure. */
async function assertOneFigure(page) {
	const truth = ebprofJson("compare", "--per", "run", "before.data", "ebprof.data");
	for (const [name, module, before, after] of await rowsOf(page, "functions")) {
		const same = truth.functions.filter(
			(each) => each.name === name && (each.module === "[kernel]") === (module === "[kernel]"),
		);
		const sum = (side) => same.reduce((all, each) => all + each[side], 0);
		assertShows(before, sum("before"), name);
		assertShows(after, sum("after"), name);
	}
	await press(page, "Invert");
	const [, costs, name] = (await keys(page, "ArrowDown")).match(/^(.*) per \w+ of its own \(.*?\): (.*) \(/);
	await search(page, name);
	const rows = await rowsOf(page, "functions");
	assert.ok(rows.every(([each]) => each.toLowerCase().includes(name.toLowerCase())));
	assert.equal(
		rows
			.find(([each]) => each === name)
			.slice(2, 4)
			.join(" → "),
		costs,
	);
	await search(page, "");
	await press(page, "Invert");
}

async function assertPrintsWhole(page) {
	const rows = (await page.locator(".flame > div").evaluate((element) => element.clientHeight)) / 19;
	await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
	const printed = await page
		.locator(".printout canvas")
		.evaluateAll((all) => all.reduce((sum, { height }) => sum + height / 2 / 19, 0));
	assert.ok(rows > 40 && printed >= rows, `${printed} rows of ${rows} are printed`);
	if (!isChromium(page)) return;
	await page.emulateMedia({ media: "print" });
	assert.deepEqual(
		[await page.locator(".flame").isVisible(), await page.locator(".printout").isVisible()],
		[false, true],
	);
}

/** before.data was made with --cpu-only, and of the same program with one argument fewer. */
async function unequal(page) {
	assert.match(await page.locator("section").first().innerText(), /^Facts that differ.*process.arguments/s);
	assert.ok((await page.locator("#facts mark").allInnerTexts()).some((words) => words.trim() === "-g"));
	for (const [state, before, , , ratio] of await rowsOf(page, "states"))
		if (state !== "cpu") assert.deepEqual([before, ratio], ["not measured", "–"]);

	for (let click = 0; click < 2; click++) {
		const changes = (await rowsOf(page, "functions")).map((row) => signed(row[4]));
		const isFalling =
			(await page.locator("#functions th[aria-sort]").getAttribute("aria-sort")) === "descending";
		assert.deepEqual(
			changes,
			[...changes].sort((a, b) => (isFalling ? b - a : a - b)),
		);
		assert.equal(changes[0] > 0, isFalling);
		await press(page, /^Change/);
	}
	await assertOneFigure(page);
	await page.locator("#callees").check();
	await search(page, "JavaMain");
	const [, , before, after] = (await rowsOf(page, "functions")).find(([name]) => name === "JavaMain");
	assert.ok(
		amountIn(before) > 0.1 && amountIn(after) > 0.1,
		`JavaMain has ${before} and ${after} with its callees`,
	);
	await search(page, "");
	await atEachWidth(page, async () => {});
	await page.setViewportSize({ width: 1000, height: 800 });
	await page.reload();
	await page.locator("h1").waitFor();
	await assertPrintsWhole(page);
}

module.exports = { compare, unequal };
