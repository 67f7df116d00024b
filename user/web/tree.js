// A tree of calls in flat arrays, and the frames that a flame graph draws of it.
// Node 0 is the root. All that a node calls follows it directly, up to its `end`.

export class CallTree {
	static async unpack({ size, functions, nodes, climbs }) {
		const numbers = (text) => unpackNumbers(text, new Int32Array(size), 1);
		return new CallTree(...(await Promise.all([unpackJson(functions), numbers(nodes), numbers(climbs)])));
	}

	constructor(functions, fn, climbs) {
		const size = fn.length;
		const parent = climbs; // each is read before it is replaced
		const end = new Int32Array(size).fill(size);
		for (let node = 1; node < size; node++) {
			let above = node - 1;
			for (let left = climbs[node]; left > 0; left--, above = parent[above]) end[above] = node;
			parent[node] = above;
		}
		Object.assign(this, { functions, size, fn, parent, end });
	}

	/** Takes a Map of the nodes that have weight of their own, and adds every node's with its callees. */
	weigh(self) {
		const { parent } = this;
		const total = new Float64Array(this.size);
		for (const [node, weight] of self) total[node] = weight;
		for (let node = this.size - 1; node > 0; node--) total[parent[node]] += total[node];
		return { self, total };
	}

	/** Each function's weight with its callees. A stack that recurses counts once. */
	totalsByFunction({ total }) {
		const { fn, end, size } = this;
		const sums = new Float64Array(this.functions.length);
		const counted = new Int32Array(sums.length);
		for (let node = 1; node < size; node = total[node] ? node + 1 : end[node]) {
			if (node < counted[fn[node]]) continue;
			sums[fn[node]] += total[node];
			counted[fn[node]] = end[node];
		}
		return sums;
	}

	/** The weight of each function's calls to the chosen one, and of the chosen one's calls to each. */
	relatives({ total }, chosen) {
		const { fn, end, parent, size } = this;
		const [callers, callees] = [0, 1].map(() => new Float64Array(this.functions.length));
		const [countedCallers, countedCallees] = [0, 1].map(() => new Int32Array(this.functions.length));
		for (let node = 1; node < size; node = total[node] ? node + 1 : end[node]) {
			const caller = fn[parent[node]];
			if (fn[node] === chosen && parent[parent[node]] && node >= countedCallers[caller]) {
				callers[caller] += total[node];
				countedCallers[caller] = end[node];
			}
			if (caller === chosen && parent[node] && node >= countedCallees[fn[node]]) {
				callees[fn[node]] += total[node];
				countedCallees[fn[node]] = end[node];
			}
		}
		return { callers, callees };
	}

	/** Calls `visit` for the outermost node on each stack whose function matches. */
	eachMatch({ total }, matches, visit) {
		const { fn, end, size } = this;
		for (let node = 1; node < size; node = matches[fn[node]] || !total[node] ? end[node] : node + 1)
			if (matches[fn[node]]) visit(node);
	}

	/** `weights` lists results of `weigh`. A frame has a value for each; the first is its width. */
	rootFrame(weights, isInverted) {
		const values = weights.map(({ total }) => total[0]);
		if (!isInverted) return new Frame(null, -1, values, (frame) => this.callees(frame, 0, weights));
		const leaves = [];
		for (const [node, weight] of weights[0].self) if (weight) leaves.push(node, node);
		return new Frame(null, -1, values, (frame) => this.callers(frame, leaves, weights));
	}

	callees(parent, node, weights) {
		const frames = [];
		for (let child = node + 1; child < this.end[node]; child = this.end[child]) {
			const values = weights.map(({ total }) => total[child]);
			if (values[0])
				frames.push(
					new Frame(parent, this.fn[child], values, (frame) => this.callees(frame, child, weights)),
				);
		}
		const nameOf = (frame) => this.functions[frame.fn].name;
		return frames.sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
	}

	/** `stacks` has two numbers for each: its leaf, and how far towards the root it has been followed. */
	callers(parent, stacks, weights) {
		const groups = new Map();
		for (let i = 0; i < stacks.length; i += 2) {
			const leaf = stacks[i];
			const node = stacks[i + 1];
			if (!groups.has(this.fn[node])) groups.set(this.fn[node], { values: weights.map(() => 0), rest: [] });
			const { values, rest } = groups.get(this.fn[node]);
			for (let side = 0; side < weights.length; side++) values[side] += weights[side].self.get(leaf);
			if (this.parent[node]) rest.push(leaf, this.parent[node]);
		}
		const frameOf = ([fn, { values, rest }]) =>
			new Frame(parent, fn, values, (frame) => this.callers(frame, rest, weights));
		return Array.from(groups, frameOf).sort((a, b) => b.values[0] - a.values[0]);
	}
}

/** Its children are worked out only if it is ever wide enough to be drawn. */
class Frame {
	constructor(parent, fn, values, expand) {
		this.parent = parent;
		this.fn = fn;
		this.values = values;
		this.expand = expand;
		this.depth = parent ? parent.depth + 1 : 0;
	}

	get children() {
		this.known ??= this.expand(this);
		return this.known;
	}

	/** The functions from below the root down to this one. */
	get path() {
		const path = [];
		for (let frame = this; frame.parent; frame = frame.parent) path.push(frame.fn);
		return path.reverse();
	}

	/** Follows a path as far as it is there. */
	descend(path) {
		let frame = this;
		for (const fn of path) {
			const child = frame.children.find((each) => each.fn === fn);
			if (!child) break;
			frame = child;
		}
		return frame;
	}
}
