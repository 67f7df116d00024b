// node browse.js BROWSER[,BROWSER] SCENARIO:FILE...: opens each file in chromium or firefox-esr, with no
// window, and tries it as a user would. Any script error, dialogue or request for something else fails it.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { readFileSync } = require("node:fs");
const { pathToFileURL } = require("node:url");
const { chromium, firefox } = require("../../.cache/web/node_modules/playwright-core");
const { drag, keys, press, search } = require("./page.js");

const FLAGS = [
	"--disable-gpu",
	"--disable-quic",
	"--no-first-run",
	"--disable-background-networking",
	"--disable-component-update",
	"--disable-sync",
];

/** Firefox asks its makers' servers for settings. This proxy leads nowhere. */
const PREFERENCES = {
	"network.proxy.type": 1,
	"network.proxy.socks": "file:///dev/null",
	"network.proxy.socks_remote_dns": true,
	"network.proxy.failover_direct": false,
	"network.dns.disabled": true,
};

async function loads(page) {
	assert.equal(await page.locator("parsererror").count(), 0);
	assert.ok(await page.locator("h1, text").count());
}

async function names(page) {
	await loads(page);
	assert.equal(await page.locator("img, b").count(), 0);
	assert.match(await page.locator("main, svg").first().textContent(), /<img src=x/);
}

/** No registry has Perfetto's reader, so this uses the one behind Chromium's performance panel. That shows no counters. */
async function trace(page, file) {
	const { traceEvents } = JSON.parse(readFileSync(file));
	await page.goto("devtools://devtools/bundled/trace_app.html");
	const threads = await page.evaluate(async (events) => {
		const { TraceModel, Handlers } = await import("./models/trace/trace.js");
		const model = TraceModel.Model.createWithAllHandlers();
		await model.parse(events);
		const parsed = model.parsedTrace();
		return Handlers.Threads.threadsInTrace(parsed.data ?? parsed).map(({ name, entries, tree }) => ({
			name,
			depth: tree.maxDepth,
			entries: entries.map((entry) => ({ name: entry.name, ms: (entry.dur ?? 0) / 1000 })),
		}));
	}, traceEvents);
	const entries = (thread, name) =>
		threads.find((each) => each.name === thread).entries.filter((each) => each.name === name);
	const assertNear = (value, truth, margin) =>
		assert.ok(Math.abs(value - truth) < margin, `${value} is not near ${truth}`);
	const spent = (thread, state) => entries(thread, state).reduce((sum, { ms }) => sum + ms, 0);
	for (const state of ["sleep", "lock", "network", "poll", "other"])
		assertNear(spent(state, state), 1000, 100);
	assertNear(spent("shares", "cpu"), 300, 60);
	assertNear(entries("shares", "checksum").length, 300, 60);
	assert.ok(
		threads.every(({ depth }) => depth <= 2),
		"states overlap",
	);
	assertNear(
		traceEvents.find(({ ph, name, ts }) => ph === "C" && name === "target.sleep" && ts > 0).args.threads,
		1,
		0.1,
	);
}

/** For scripts/bench, which counts the slowest of ten zooms: the milliseconds from each action's event to the frame that shows its result. */
async function speed(page) {
	const print = (label, ms) => console.log(`${ms.toFixed(0)} ${label}`);
	await page.reload();
	await page.locator("h1").waitFor();
	print("load", await page.evaluate(() => performance.now()));
	await page.evaluate(() => {
		const time = () => {
			const start = performance.now();
			const note = () =>
				Object.assign(window, { slowest: Math.max(window.slowest, performance.now() - start) });
			window.drawn = new Promise((resolve) => requestAnimationFrame(() => setTimeout(() => resolve(note()))));
		};
		for (const name of ["click", "keydown", "input", "pointerup"]) addEventListener(name, time, true);
	});
	const actions = {
		zoom: () => keys(page, ...Array(4).fill("ArrowDown"), ...Array(10).fill(["ArrowDown", "Enter"]).flat()),
		"zoom out": () => press(page, "Zoom out"),
		search: () => search(page, "north"),
		"next match": () => press(page, "Next match"),
		"choose a function": () => page.locator("#functions tbody button").last().click(),
		"drag across the timeline": () => drag(page, 0.1, 0.9),
		invert: () => press(page, "Invert"),
		"another view": () => press(page, "wall"),
	};
	for (const [label, action] of Object.entries(actions)) {
		await page.evaluate(() => Object.assign(window, { slowest: 0 }) && 0);
		await action();
		print(label, await page.evaluate(() => window.drawn.then(() => window.slowest)));
	}
}

const SCENARIOS = {
	loads,
	names,
	trace,
	speed,
	...require("./report_page.js"),
	...require("./compare_page.js"),
	...require("./diagnosis_page.js"),
};

function launch(name) {
	const executablePath = execFileSync("sh", ["-c", 'command -v "$0"', name], { encoding: "utf8" }).trim();
	return name === "chromium"
		? chromium.launch({ executablePath, args: FLAGS })
		: firefox.launch({ executablePath, channel: "moz-firefox", firefoxUserPrefs: PREFERENCES });
}

async function play(browser, scenario, file) {
	const page = await browser.newPage({ viewport: { width: 1280, height: 1100 } });
	const url = pathToFileURL(file).href;
	const troubles = [];
	if (scenario !== trace) {
		page.on("pageerror", (error) => troubles.push(error.stack));
		page.on("console", (message) => troubles.push(message.text()));
		page.on("dialog", (dialog) => troubles.push(dialog.message()));
		page.on(
			"request",
			(request) => [url, "data:,"].includes(request.url().split("#")[0]) || troubles.push(request.url()),
		);
		await page.goto(url);
		await page
			.locator("h1, text")
			.first()
			.waitFor({ state: "attached" })
			.catch((error) => troubles.push(error.message));
	}
	assert.deepEqual(troubles, [], file);
	await scenario(page, file);
	assert.deepEqual(troubles, [], file);
	await page.close();
}

async function browse(name, plays) {
	const browser = await launch(name);
	for (const each of plays) {
		const [scenario, file] = each.split(":");
		await play(browser, SCENARIOS[scenario], file).catch((error) => {
			console.error(`${each} failed in ${name}:`, error);
			process.exitCode = 1;
		});
	}
	await browser.close();
}

for (const name of process.argv[2].split(",")) browse(name, process.argv.slice(3));
