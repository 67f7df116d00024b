// Works out the part of a view that the reader has chosen, as `ebprof report` would with the same filters.
//
// A view's moments are rows of these columns. Each row is of one `node` and one `thread`, and is spread evenly
// over `slices` slices of time from `first`. Its weight is `certain` plus `estimated`, from that many `events`.
// The rows of a `group` share an exact total, which is in rows of their own. `kind` has the state and two flags.

export const STATES = [
	"cpu",
	"runqueue",
	"throttled",
	"disk",
	"memory",
	"lock",
	"network",
	"poll",
	"sleep",
	"other",
];
const IS_TOTAL = 1;
const IS_IDLE = 2;
const STATE_SHIFT = 2;
const UNSAMPLED_FRACTION = 0.01;

/** Scales sampled stacks so that they add up to an exact total, as user/profile/fit.h does. */
class Fit {
	exact = 0;
	certain = 0;
	estimated = 0;

	add(kind, certain, estimated) {
		if (kind & IS_TOTAL) {
			this.exact += certain;
		} else {
			this.certain += certain;
			this.estimated += estimated;
		}
	}

	get unsampled() {
		const rest = Math.max(this.exact - this.certain, 0);
		return !this.estimated && rest >= UNSAMPLED_FRACTION * this.exact ? rest : 0;
	}

	fitted(certain, estimated) {
		if (this.unsampled) return certain;
		if (!this.estimated || this.certain >= this.exact)
			return (certain * this.exact) / Math.max(this.certain, 1);
		return certain + (estimated * (this.exact - this.certain)) / this.estimated;
	}
}

/** `process` and `thread` are each a name, an ID or "". `from` and `to` count slices. */
export class Selection {
	constructor(process, thread, from, to) {
		Object.assign(this, { process, thread, from, to });
		this.hasAllThreads = !process && !thread;
		this.hasAllTime = !from && to === Infinity;
	}

	hasProcess({ pid, process }) {
		return ["", `${pid}`, process].includes(this.process);
	}

	hasThread(thread) {
		return this.hasProcess(thread) && ["", `${thread.tid}`, thread.name].includes(this.thread);
	}
}

export class View {
	static async unpack(packed) {
		const { count, columns } = packed.moments;
		const column = async ([name, text]) => [name, await unpackNumbers(text, new Float64Array(count))];
		const moments = Object.fromEntries(await Promise.all(Object.entries(columns).map(column)));
		moments.node = new Int32Array(count);
		for (let i = 0, node = 0; i < count; i++) moments.node[i] = node += moments.nodeStep[i];
		return Object.assign(new View(), packed, {
			count,
			moments,
			tree: await CallTree.unpack(packed.tree),
			ranked: new Map(await unpackJson(packed.ranked)),
			threads: await unpackJson(packed.threads),
			hasIdle: moments.kind.some((kind, i) => kind & IS_IDLE && moments.node[i]),
		});
	}

	amount(weight) {
		return this.unit === "ns" ? quantity(weight / 1e9, "s") : quantity(weight, this.unit);
	}

	/** Calls `visit` with each selected row's index, and the selected part of its two weights. */
	eachMoment(selection, visit) {
		const { thread, first, slices, certain, estimated } = this.moments;
		const isChosen = [selection.hasAllThreads, ...this.threads.map((each) => selection.hasThread(each))];
		for (let i = 0; i < this.count; i++) {
			const share =
				(Math.min(first[i] + slices[i], selection.to) - Math.max(first[i], selection.from)) / slices[i];
			if (share > 0 && isChosen[thread[i]]) visit(i, share * certain[i], share * estimated[i]);
		}
	}

	/** By group. Totals are kept by the half second, and some for all threads, so a finer choice has none. */
	fits(selection) {
		const { group, kind } = this.moments;
		const fits = [];
		if (!selection.hasAllTime || !(selection.hasAllThreads || this.hasThreadTotals)) return fits;
		this.eachMoment(selection, (i, certain, estimated) => {
			if (!group[i]) return;
			fits[group[i]] ??= new Fit();
			fits[group[i]].add(kind[i], certain, estimated);
		});
		return fits;
	}

	/** The tree's weights, each function's own weight as a table ranks it, and what those rest on. */
	weigh(selection, showsIdle) {
		const { node, group, kind, events } = this.moments;
		const fits = this.fits(selection);
		const self = new Map();
		const selves = new Float64Array(this.tree.functions.length);
		const basis = { events: 0, estimated: 0 };
		this.eachMoment(selection, (i, certain, estimated) => {
			const fit = fits[group[i]];
			if (!node[i] || (kind[i] & IS_IDLE && !showsIdle)) return;
			let weight = fit ? fit.fitted(certain, estimated) : certain + estimated;
			if (kind[i] & IS_TOTAL) {
				weight = fit?.exact ? (fit.unsampled * certain) / fit.exact : 0;
			} else {
				basis.events += events[i];
				basis.estimated += estimated;
			}
			self.set(node[i], (self.get(node[i]) ?? 0) + weight);
			selves[this.ranked.get(node[i]) ?? this.tree.fn[node[i]]] += weight;
		});
		return { weights: this.tree.weigh(self), selves, basis };
	}

	/** For the wall view: each thread, with the seconds that it was `idle` and those in each state besides. */
	threadTimes(selection) {
		const { thread, kind } = this.moments;
		const found = new Map();
		this.eachMoment(selection, (i, certain, estimated) => {
			const owner = this.threads[thread[i] - 1];
			if (!found.has(owner.identity)) found.set(owner.identity, { last: 0, states: [] });
			const sums = found.get(owner.identity);
			const state = kind[i] >> STATE_SHIFT;
			sums.last = Math.max(sums.last, thread[i]);
			sums.states[state] ??= { all: new Fit(), idle: new Fit() };
			sums.states[state].all.add(kind[i], certain, estimated);
			if (kind[i] & IS_IDLE) sums.states[state].idle.add(kind[i], certain, estimated);
		});
		const timesOf = ({ last, states }) => {
			const times = { ...this.threads[last - 1], idle: 0, whole: 0 };
			for (const [state, name] of STATES.entries()) {
				const { all, idle } = states[state] ?? { all: new Fit(), idle: new Fit() };
				const idleNs = Math.min(all.fitted(idle.certain, idle.estimated), all.exact);
				times[name] = (all.exact - idleNs) / 1e9;
				times.idle += idleNs / 1e9;
				times.whole += all.exact / 1e9;
			}
			return times;
		};
		return Array.from(found.values(), timesOf).filter(({ whole }) => whole > 0);
	}

	/**
	 * The weight in each of `count` bars of that many slices. A stack that was drawn stands for others around it,
	 * so `most` keeps a thread from having more than the time that there was.
	 */
	bars(selection, showsIdle, count, length, most) {
		const { node, thread, kind, first, slices } = this.moments;
		const byThread = new Map();
		this.eachMoment(selection, (i, certain, estimated) => {
			if (!node[i] || kind[i] & IS_TOTAL || (kind[i] & IS_IDLE && !showsIdle)) return;
			const key = most < Infinity ? this.threads[thread[i] - 1].identity : 0;
			const own = byThread.get(key) ?? byThread.set(key, new Map()).get(key);
			const end = first[i] + slices[i];
			for (let bar = Math.floor(first[i] / length); bar * length < end && bar < count; bar++) {
				const overlap = Math.min(end, (bar + 1) * length) - Math.max(first[i], bar * length);
				own.set(bar, (own.get(bar) ?? 0) + ((certain + estimated) * overlap) / slices[i]);
			}
		});
		const bars = new Float64Array(count);
		for (const own of byThread.values()) for (const [bar, weight] of own) bars[bar] += Math.min(weight, most);
		return bars;
	}
}
