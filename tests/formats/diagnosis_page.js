// The scenarios of a diagnosis's page.

const assert = require("node:assert/strict");
const { isChromium } = require("./page.js");

async function diagnose(page) {
	assert.equal(await page.locator(".plot .healthy, .plot .flagged").count(), 4);
	// The machine's hypervisor may add a fault of its own.
	assert.match(await page.locator(".plot").textContent(), /slow: (work-differs|cpu-stolen)/);
	const [findings] = (await page.locator("article", { hasText: "slow against" }).innerText()).split(
		"Ruled out",
	);
	assert.match(findings, /work-differs: /);
	assert.match(
		await page.locator("article", { hasText: "slow against" }).innerText(),
		/consumer on .*UTC.*Behind.*Next.*slow\.data.*Slowdown.*Evidence.*compress.*Ruled out.*Not measured/s,
	);
	for (const label of await page.locator(".plot .flagged text").all()) {
		const [box, plot] = [await label.boundingBox(), await page.locator(".plot").boundingBox()];
		assert.ok(box.x >= plot.x && box.x + box.width <= plot.x + plot.width, "a label is clipped");
	}
	if (!isChromium(page)) return;
	const sheets = (await page.pdf()).toString("latin1").match(/\/Type \/Page\b/g).length;
	assert.equal(sheets, 1 + (await page.locator("article").count()));
}

/** Thirty nodes, of which one was recorded without a count of work. */
async function fleet(page) {
	assert.equal(await page.locator(".plot .healthy, .plot .flagged").count(), 29);
	assert.match(await page.locator("dl").first().innerText(), /Not plotted\s+uncounted/);
	assert.ok((await page.locator("section tbody tr").count()) < 30);
	await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
	assert.equal(await page.locator("section tbody tr").count(), 30);
	assert.equal(await page.getByText("Show more").isVisible(), false);
}

module.exports = { diagnose, fleet };
