// The scenarios of a report's page. The recording is ebprof.data.

const assert = require("node:assert/strict");
const {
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
} = require("./page.js");

const field = (page, name) => page.getByLabel(`${name}, in seconds`);
const hashOf = (page) => page.evaluate(() => location.hash);

async function type(page, name, seconds) {
	await field(page, name).fill(`${seconds}`);
	await page.keyboard.press("Tab");
}

/** As if the reader had changed the address by hand. */
function visit(page, fields) {
	return page.evaluate(
		(hash) =>
			new Promise((resolve) => {
				addEventListener("hashchange", resolve, { once: true });
				location.hash = hash;
			}),
		`${new URLSearchParams(fields)}`,
	);
}

async function causes(page) {
	const truth = ebprofJson("report");
	const total = Object.values(truth.time_s).reduce((sum, seconds) => sum + seconds);
	assert.match(
		await text(page, "wall"),
		new RegExp(`lock \\d.*idle ${((100 * truth.idle_s) / total).toFixed(1)}%`, "s"),
	);
	assert.match(await text(page, "waiting"), /lock\s+hold_\w+\s+hold_long/);
	assert.match(await text(page, "locks"), /lock 0x\w+\s+locks/);
	assert.match(await text(page, "peers"), /127\.0\.0\.1:\d+\s+ask_slow/);

	await press(page, "wait");
	assert.match(await firstRow(page), /^hold_long/);
	// The pool is idle for over a second, and waits a little for a CPU as well.
	await search(page, "await_job");
	assert.doesNotMatch(await page.locator("#functions tbody").first().innerText(), /\d s\s/);
	await page.locator("#idle").check();
	assert.match(await firstRow(page), /^await_job.*\d s\s/s);
	await page.locator("#idle").uncheck();
	await search(page, "");

	for (const [view, first] of [
		["holders", /^hold_long/],
		["wakers", /^hold_long/],
		["network", /^ask_slow/],
	]) {
		await press(page, view);
		assert.match(await firstRow(page), first);
	}
	await drag(page, 0.1, 0.5);
	assert.match(await text(page, "wall"), /idle [1-9]/);
}

/** What the page shows is what `report` says with the same filters, and those of the page itself. */
async function assertSameAsReport(page, choice, own = []) {
	const { idle, ...fields } = choice;
	const flags = Object.entries(fields).flatMap(([name, value]) => [`--${name}`, `${value}`]);
	const truth = ebprofJson("report", ...own, ...flags, ...(idle ? [] : ["--no-idle"]));
	const what = JSON.stringify(choice);
	const wall = await text(page, "wall");
	const whole = Object.values(truth.time_s).reduce((sum, seconds) => sum + seconds);
	assert.match(wall, new RegExp(`^Wall time of ${truth.threads.length} thread`), what);
	assertShows(wall.split(": ")[1], whole, `${what}: the wall time`);
	for (const [, state, share] of wall.matchAll(/(\w+) ([\d.]+)%/g)) {
		const seconds = state === "idle" ? truth.idle_s : truth.time_s[state] - truth.idle_by_state_s[state];
		assert.ok(
			Math.abs(share - (100 * seconds) / whole) < 0.06,
			`${what}: ${state} is ${share}%, not ${seconds} of ${whole}`,
		);
	}
	assertShows(await text(page, "frame"), truth.total, `${what}: the total`);
	for (const [name, module, self, total] of await rowsOf(page, "functions")) {
		const same = truth.functions.filter((each) => each.name === name && (each.module ?? "") === module);
		if (name === "[idle]" || same.length > 1) continue;
		assertShows(total, same[0]?.total ?? 0, `${what}: ${name}`);
		if (["cpu", "memory"].includes(fields.view)) assertShows(self, same[0].self, `${what}: ${name} itself`);
	}
	if (["cpu", "wall", "wait", "wakers"].includes(fields.view)) {
		const threads = ebprofJson(
			"report",
			...own,
			...flags.slice(0, flags.includes("--from") ? -4 : undefined),
		).threads;
		assert.ok(
			amountIn(await page.locator(".timeline .main + span").innerText()) <= threads.length,
			`${what}: the strip's peak`,
		);
	}
}

async function figures(page) {
	const { threads } = ebprofJson("report");
	const views = await page.locator(".toolbar button").allInnerTexts();
	const [{ tid, pid, name, process }] = threads;
	const stretch = { from: 0.3, to: 0.5 };
	const choices = [
		{},
		{ idle: 1, thread: tid },
		{ process: pid },
		{ idle: 1, ...stretch },
		{ process, thread: name, from: 0.101, to: 1.7 },
	];
	for (const view of views) {
		for (const choice of choices) {
			await visit(page, { view, ...choice });
			await assertSameAsReport(page, { view, ...choice });
		}
	}
}

/** The page was made with those filters. */
async function filtered(page) {
	const own = ["--from", "0.2", "--to", "1.2", "--focus", "hold_", "--only-mine"];
	assert.match(await text(page, "filters"), new RegExp(own.join(" ")));
	for (const view of ["wall", "holders"]) {
		await visit(page, { view });
		await assertSameAsReport(page, { view }, own);
	}
}

async function choosing(page) {
	const [{ tid, pid }] = ebprofJson("report").threads;
	await press(page, "wall");
	await page.getByLabel("Process").selectOption(`${pid}`);
	await page.getByLabel("Thread").selectOption(`${tid}`);
	await type(page, "To", 0.2);
	await type(page, "From", 0.6);
	assert.match(await text(page, "advice"), /until To is later/);
	await type(page, "To", 0.62);
	assert.deepEqual(
		[await field(page, "From").inputValue(), await field(page, "To").inputValue()],
		["0.6", "0.62"],
	);
	await assertSameAsReport(page, { view: "wall", process: pid, thread: tid, from: 0.6, to: 0.62 });
	assert.match(await page.locator("#locks h2").innerText(), /whole report/);

	await keys(page, "ArrowDown", "ArrowDown", "Enter");
	await search(page, "hold");
	const seen = async () => [
		await hashOf(page),
		await page.locator("main").innerText(),
		await page.getByRole("searchbox").inputValue(),
	];
	const before = await seen();
	await page.reload();
	await page.locator("h1").waitFor();
	assert.deepEqual(await seen(), before);
	await press(page, "cpu");
	assert.match(await text(page, "doubt"), /Too few samples|There is no CPU time/);
	await page.evaluate(
		() =>
			new Promise((resolve) => {
				addEventListener("popstate", resolve, { once: true });
				history.back();
			}),
	);
	assert.deepEqual(await seen(), before);
}

async function searching(page) {
	const truth = ebprofJson("report");
	const share = (name) =>
		((100 * truth.functions.find((each) => each.name === name).total) / truth.total).toFixed(1);
	await page.keyboard.press("/");
	await page.keyboard.type("^parse$");
	assert.equal(await text(page, "found"), "Nothing matches");
	await page.locator("#regex").check();
	assert.equal(await text(page, "found"), `${share("parse")}% is in stacks that match`);
	assert.match(await firstRow(page), /^parse/);
	await search(page, "a(");
	assert.match(await text(page, "found"), /no regular expression/);
	await page.locator("#regex").uncheck();
	for (const words of ["[disk]", "parse()", "p.rse"]) {
		await search(page, words);
		assert.equal(await text(page, "found"), "Nothing matches");
	}

	await search(page, "CHECKSUM");
	const visited = [];
	for (const button of ["Next match", "Next match", "Next match", "Next match", "Previous"]) {
		await press(page, button);
		visited.push(await text(page, "frame"));
	}
	const [first, second] = visited;
	assert.deepEqual(visited, [first, second, first, second, first]);
	assert.ok(amountIn(first) > amountIn(second) && second.endsWith("checksum (shares)"), second);
	await search(page, "");
}

async function report(page) {
	assert.match(await text(page, "wall"), /cpu \d.*sleep \d/s);
	assert.match(await firstRow(page), /^checksum/);
	assert.match(await text(page, "relatives"), /Called by\s+parse.*compress/s);
	assert.match(await text(page, "modules"), /shares/);
	assert.match(await text(page, "threads"), /shares 1/);
	assert.match(await text(page, "processes"), /family job 1 0.6/);
	await searching(page);

	assert.match(await keys(page, "Escape", "ArrowDown", "Enter"), /: shares$/);
	await page.locator(".flame canvas").click({ position: { x: 300, y: 2.5 * 19 } });
	assert.match(await text(page, "frame"), /: _start \(shares\)$/);
	assert.match(await keys(page, "Escape"), /100.0%: all/);
	await press(page, "Invert");
	assert.match(await keys(page, "ArrowDown"), /: checksum/);
	assert.match(await keys(page, "ArrowDown"), /: parse/);

	await drag(page, 0.02, 0.25);
	assert.match(await firstRow(page), /^job/);
	assert.doesNotMatch(await page.locator("#functions").innerText(), /checksum/);
	await press(page, "Whole recording");
	await page.locator("th button", { hasText: "Calls" }).click();
	assert.match(await firstRow(page), /^job.*\s1$/s);
	await press(page, "wait");
	await page.locator("#idle").check();
	assert.match(await keys(page, "ArrowDown"), /: \[other\]/);

	const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
	const light = await background();
	await press(page, "Light or dark");
	assert.notEqual(await background(), light);
	if (!isChromium(page)) return;
	const dark = await background();
	await page.emulateMedia({ colorScheme: "dark" });
	await page.reload();
	await page.locator("h1").waitFor();
	assert.equal(await background(), dark);
}

/** The recording has long names and deep stacks. */
async function layout(page) {
	await atEachWidth(page, async (width) => {
		const button = page.locator("#functions .table tbody tr").last().getByRole("button");
		const name = await button.getAttribute("title");
		await button.evaluate((element) => element.scrollIntoView({ block: "center" }));
		await button.click();
		const heading = page.locator("#relatives h3");
		const { y, height } = await heading.boundingBox();
		assert.ok(
			(await heading.textContent()).startsWith(name) && y >= 0 && y + height <= 800,
			`the callers are at ${y} at ${width} px`,
		);

		const port = page.locator(".flame");
		await search(page, "Attr.attribTree");
		await press(page, "Next match");
		const box = await port.boundingBox();
		assert.ok(box.y >= 0 && box.y + box.height <= 800, `the match is off the screen at ${width} px`);
		await search(page, "");
		await keys(page, "Enter");
		assert.ok((await port.evaluate((element) => element.scrollTop)) > 0);
		await press(page, "Zoom out");
		assert.equal(await port.evaluate((element) => element.scrollTop), 0);
	});
}

async function disks(page) {
	const truth = ebprofJson("report");
	const [[time, name]] = await rowsOf(page, "disks");
	assert.equal(name, truth.disks[0].name);
	assertShows(time, truth.disks[0].queue.total_s + truth.disks[0].device.total_s, "the disk's time");
	assert.equal((await rowsOf(page, "memory"))[0][1], truth.memory.modules[0].module);
}

module.exports = { causes, choosing, disks, figures, filtered, layout, report };
