// The search box. Text is text, in either case, unless the reader asks for a regular expression.

function testOf(text, isPattern) {
	if (isPattern) {
		const pattern = new RegExp(text, "i");
		return (name) => pattern.test(name);
	}
	return (name) => name.toLowerCase().includes(text.toLowerCase());
}

/** Gives the outermost frames that match, going down the heavier branches first. */
function* matchingFrames(root, matches) {
	for (const pending = [root]; pending.length; ) {
		const frame = pending.pop();
		if (matches[frame.fn]) yield frame;
		else
			for (const child of frame.children.toSorted((a, b) => a.values[0] - b.values[0])) pending.push(child);
	}
}

export class Search {
	/** `onStep` is given the path of each match that the reader steps to. */
	constructor(address, onStep) {
		this.address = address;
		this.onStep = onStep;
		this.box = html("input", {
			type: "search",
			placeholder: "Search",
			"aria-label": "Search for functions",
			oninput: () => address.change({ search: this.box.value }, address.get("search") !== ""),
			onkeydown: (event) => event.key === "Enter" && this.step(event.shiftKey ? -1 : 1),
		});
		this.regex = address.checkbox("regex", "Regex");
		this.buttons = [
			html("button", { onclick: () => this.step(-1) }, "Previous"),
			html("button", { onclick: () => this.step(1) }, "Next match"),
		];
		this.found = html("span", { class: "faint", role: "status", id: "found" });
		this.controls = [this.box, this.regex.element, ...this.buttons, this.found];
		this.find = remembering((...values) => this.findAll(...values));
		addEventListener("keydown", (event) => {
			if (event.key !== "/" || event.target.matches("input:not([type=checkbox]), select")) return;
			event.preventDefault();
			this.box.focus();
		});
	}

	/** Returns whether each of the tree's functions matches, or null if nothing is searched for. */
	update(tree, weights, isInverted) {
		const text = this.address.get("search");
		if (this.box.value !== text) this.box.value = text;
		this.regex.update();
		return this.find(tree, weights, isInverted, text, this.address.get("regex") !== "");
	}

	findAll(tree, weights, isInverted, text, isPattern) {
		let matches = null;
		let sum = 0;
		this.found.textContent = "";
		try {
			const test = text && testOf(text, isPattern);
			matches = test ? tree.functions.map(({ name }) => test(name)) : null;
		} catch (error) {
			this.found.textContent = `That is no regular expression (${error.message})`;
		}
		if (matches) {
			tree.eachMatch(weights, matches, (node) => {
				sum += weights.total[node];
			});
			this.found.textContent = sum
				? `${percent(sum, weights.total[0])} is in stacks that match`
				: "Nothing matches";
		}
		for (const button of this.buttons) button.disabled = !sum;
		this.tour = sum ? { tree, weights, isInverted, matches, seen: [], at: -1 } : null;
		return matches;
	}

	/** After the last match comes the first again. */
	step(direction) {
		const { tour } = this;
		if (!tour) return;
		const { tree, weights, matches, seen } = tour;
		if (!tour.frames) {
			const isMatched = new Uint8Array(tree.size);
			tree.eachMatch(weights, matches, (node) => isMatched.fill(1, node, tree.end[node]));
			const self = new Map([...weights.self].filter(([node]) => isMatched[node]));
			tour.frames = matchingFrames(tree.rootFrame([tree.weigh(self)], tour.isInverted), matches);
		}
		tour.at = Math.max(tour.at + direction, 0);
		const next = tour.at === seen.length && tour.frames.next().value;
		if (next) seen.push(next);
		tour.at %= seen.length;
		this.onStep(seen[tour.at].path);
	}
}
