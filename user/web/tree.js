// A tree of calls in flat arrays, and the frames that a flame graph draws of it.
// Node 0 is the root, and a parent comes before its children.

export class CallTree {
	constructor({ functions, toParent, fn }) {
		this.functions = functions;
		this.size = fn.length;
		this.fn = Int32Array.from(fn);
		this.parent = Int32Array.from(toParent, (distance, node) => node - distance);
		this.firstChild = new Int32Array(this.size);
		this.nextSibling = new Int32Array(this.size);
		for (let node = this.size - 1; node > 0; node--) {
			this.nextSibling[node] = this.firstChild[this.parent[node]];
			this.firstChild[this.parent[node]] = node;
		}
	}

	totalsOf(self) {
		const total = Float64Array.from(self);
		for (let node = this.size - 1; node > 0; node--) total[this.parent[node]] += total[node];
		return total;
	}

	/** Sums the totals of nodes by a key, which may be -1 for none. A stack counts once for each key. */
	sumBy(total, keyOf) {
		const sums = new Float64Array(this.functions.length);
		const open = new Int32Array(this.functions.length);
		let node = this.firstChild[0];
		while (node) {
			const key = keyOf(node);
			if (key >= 0 && !open[key]++) sums[key] += total[node];
			let next = total[node] ? this.firstChild[node] : 0;
			for (; !next && node; node = this.parent[node]) {
				if (keyOf(node) >= 0) open[keyOf(node)]--;
				next = this.nextSibling[node];
			}
			node = next;
		}
		return sums;
	}

	/** `weights` lists arrays of nodes' own weights. A frame has a value for each; the first is its width. */
	rootFrame(weights, isInverted) {
		const totals = weights.map((self) => this.totalsOf(self));
		const values = totals.map((total) => total[0]);
		if (!isInverted) return new Frame(null, -1, values, (frame) => this.callees(frame, 0, totals));
		const leaves = [];
		for (let node = 1; node < this.size; node++) if (weights[0][node]) leaves.push(node, node);
		return new Frame(null, -1, values, (frame) => this.callers(frame, leaves, weights));
	}

	callees(parent, node, totals) {
		const frames = [];
		for (let child = this.firstChild[node]; child; child = this.nextSibling[child]) {
			const from = child;
			const values = totals.map((total) => total[from]);
			if (values[0])
				frames.push(new Frame(parent, this.fn[from], values, (frame) => this.callees(frame, from, totals)));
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
			for (let side = 0; side < weights.length; side++) values[side] += weights[side][leaf];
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
}
