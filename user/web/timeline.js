// Strips of figures over one time axis. Dragging across any of them chooses a stretch of time.

const FIRST_STRIPS = 4;
const USUAL_ADVICE =
	"Drag across a strip to see only that time. The grey strips are of the whole target or machine.";

export class Timeline {
	/** The chosen stretch is whole slices of that length. */
	constructor(address, timeline, sliceSeconds) {
		this.address = address;
		this.seconds = timeline.duration_s;
		this.sliceSeconds = sliceSeconds;
		this.advice = html("span", { class: "faint", role: "status", id: "advice" });
		this.showStretch = remembering((from, to) => this.fill(from, to));
		this.selections = [];
		this.mainLabel = html("span");
		this.mainPeak = html("span", { class: "faint" });
		this.mainPath = svg("path");
		const field = (label) =>
			html("input", {
				type: "number",
				min: 0,
				step: "any",
				"aria-label": label,
				onchange: () => this.takeTyped(),
			});
		this.from = field("From, in seconds");
		this.to = field("To, in seconds");
		const rank = ({ name }) =>
			["target.cpu", "target.rss", "target.heap", "cpu.user", "target.work"].indexOf(name) >>> 0;
		const series = timeline.series.filter(({ peak }) => peak > 0).sort((a, b) => rank(a) - rank(b));
		const strips = series.map((each) => this.seriesStrip(timeline, each));
		const fold = (isOpen) => {
			for (const part of strips.slice(FIRST_STRIPS).flat()) part.style.display = isOpen ? "" : "none";
			all.setAttribute("aria-pressed", isOpen);
		};
		const all = html(
			"button",
			{ onclick: () => fold(all.getAttribute("aria-pressed") === "false") },
			`All ${series.length} series`,
		);
		fold(false);
		const ticks = [0, 1, 2, 3, 4].map((quarter) =>
			html("span", {}, quantity((this.seconds * quarter) / 4, "s")),
		);
		this.element = html(
			"section",
			{},
			html("h2", {}, "Timeline"),
			html(
				"div",
				{ class: "timeline" },
				this.mainLabel,
				this.strip(this.mainPath, "main"),
				this.mainPeak,
				strips,
				html("div", { class: "axis faint" }, ticks),
			),
			html(
				"div",
				{ class: "row controls" },
				"From",
				this.from,
				"to",
				this.to,
				"s",
				html("button", { onclick: () => this.choose(0, Infinity) }, "Whole recording"),
				all,
				this.advice,
			),
		);
	}

	strip(path, kind) {
		const selection = svg("rect", { class: "selection", height: 1 });
		const strip = svg(
			"svg",
			{ class: kind, viewBox: `0 0 ${this.seconds} 1`, preserveAspectRatio: "none", "aria-hidden": true },
			path,
			selection,
		);
		const timeAt = ({ clientX }) => {
			const { left, width } = strip.getBoundingClientRect();
			return Math.min(Math.max((clientX - left) / width, 0), 1) * this.seconds;
		};
		this.selections.push(selection);
		strip.onpointerdown = (down) => {
			const span = (event) => [timeAt(down), timeAt(event)].sort((a, b) => a - b);
			strip.setPointerCapture(down.pointerId);
			strip.onpointermove = (move) => this.mark(...span(move));
			strip.onpointerup = (up) => {
				strip.onpointermove = strip.onpointerup = null;
				this.choose(...(Math.abs(up.clientX - down.clientX) > 2 ? span(up) : [0, Infinity]));
			};
		};
		return strip;
	}

	seriesStrip({ time_s, span_s }, { name, unit, peak, values }) {
		const bars = values.map((value, i) => `M${time_s[i]} 1v${-(value ?? 0) / peak}h${-span_s[i]}V1z`);
		return [
			html("span", {}, name),
			this.strip(svg("path", { d: bars.join("") })),
			html("span", { class: "faint" }, quantity(peak, unit)),
		];
	}

	/** The first strip has the finest steps: `rates` are for bars of that length. */
	showMain(label, rates, seconds, unit) {
		const peak = rates.reduce((most, rate) => Math.max(most, rate), 0);
		this.mainLabel.textContent = label;
		this.mainPeak.textContent = quantity(peak, unit).replace(/^1 threads$/, "1 thread");
		this.mainPath.setAttribute(
			"d",
			Array.from(rates, (rate, i) => `M${i * seconds} 1v${-rate / (peak || 1)}h${seconds}V1z`).join(""),
		);
	}

	mark(from, to) {
		for (const selection of this.selections) {
			selection.setAttribute("x", from);
			selection.setAttribute("width", to - from);
		}
	}

	/** Slices are whole milliseconds, so this leaves no stray digits. */
	secondsAt(slice) {
		return Number((slice * this.sliceSeconds).toFixed(3));
	}

	slicesOf(from, to) {
		const first = Math.max(Math.round(from / this.sliceSeconds), 0);
		const isToEnd = to >= Number(this.seconds.toFixed(3));
		return [first, isToEnd ? Infinity : Math.max(Math.round(to / this.sliceSeconds), first + 1)];
	}

	choose(from, to) {
		const [first, end] = this.slicesOf(from, to);
		this.address.change({
			from: first > 0 && this.secondsAt(first),
			to: end < Infinity && this.secondsAt(end),
		});
		this.fill(first, end);
	}

	/** The fields are typed one at a time, so a pair that makes no sense is left for the reader to finish. */
	takeTyped() {
		const [from, to] = [this.from.valueAsNumber || 0, this.to.value ? this.to.valueAsNumber : Infinity];
		if (from < 0 || from >= this.seconds)
			return this.advise(`The recording is from 0 to ${this.seconds.toFixed(3)} s, so nothing has changed.`);
		if (from >= to) return this.advise("Nothing changes until To is later than From.");
		this.choose(from, to);
		const isRounded = from !== this.from.valueAsNumber || (to < this.seconds && to !== this.to.valueAsNumber);
		if (isRounded)
			this.advise(
				`The times were rounded, since this page has steps of ${quantity(this.sliceSeconds, "s")}.`,
			);
	}

	advise(text) {
		this.advice.textContent = text;
		this.advice.className = text === USUAL_ADVICE ? "faint" : "alert";
	}

	fill(first, end) {
		const [from, to] = [this.secondsAt(first), end < Infinity ? this.secondsAt(end) : this.seconds];
		this.from.value = from;
		this.to.value = Number(to.toFixed(3));
		this.mark(...(first || end < Infinity ? [from, Math.max(from, to)] : [0, 0]));
		this.advise(USUAL_ADVICE);
	}

	/** Shows the stretch that the address has, and returns its first slice and the one after its last. */
	update() {
		const slices = this.slicesOf(
			Number(this.address.get("from")) || 0,
			Number(this.address.get("to")) || Infinity,
		);
		this.showStretch(...slices);
		return slices;
	}
}
