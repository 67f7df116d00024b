// Strips of figures over one time axis. Dragging across any of them chooses a stretch of time.

const FIRST_STRIPS = 4;

export class Timeline {
	/** `onChoice` gets [from, to] in seconds, or null for all. */
	constructor(timeline, onChoice) {
		this.seconds = timeline.duration_s;
		this.onChoice = onChoice;
		this.selections = [];
		this.mainLabel = html("span");
		this.mainPeak = html("span", { class: "faint" });
		this.mainPath = svg("path");
		const field = (label, value) =>
			html("input", {
				type: "number",
				min: 0,
				step: "any",
				value,
				"aria-label": label,
				onchange: () => this.choose(this.from.valueAsNumber, this.to.valueAsNumber),
			});
		this.from = field("From, in seconds", 0);
		this.to = field("To, in seconds", this.seconds.toFixed(3));
		const rank = ({ name }) => ["target.cpu", "target.rss", "cpu.user", "target.work"].indexOf(name) >>> 0;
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
				{ class: "row" },
				"From",
				this.from,
				"to",
				this.to,
				"s",
				html("button", { onclick: () => this.choose(0, 0) }, "Whole recording"),
				all,
				html("span", { class: "faint" }, "Drag across a strip to see only that time."),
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
				this.choose(...(Math.abs(up.clientX - down.clientX) > 2 ? span(up) : [0, 0]));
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

	/** The first strip has the finest steps: `rates` are for slices of that length. */
	showMain(label, rates, sliceSeconds, unit) {
		const peak = rates.reduce((most, rate) => Math.max(most, rate), 0);
		this.mainLabel.textContent = label;
		this.mainPeak.textContent = quantity(peak, unit);
		this.mainPath.setAttribute(
			"d",
			Array.from(rates, (rate, i) => `M${i * sliceSeconds} 1v${-rate / (peak || 1)}h${sliceSeconds}V1z`).join(
				"",
			),
		);
	}

	mark(from, to) {
		for (const selection of this.selections) {
			selection.setAttribute("x", from);
			selection.setAttribute("width", to - from);
		}
	}

	choose(from, to) {
		const isPart = to > from && (from > 0 || to < this.seconds - 0.001);
		this.from.value = isPart ? from.toFixed(3) : 0;
		this.to.value = (isPart ? to : this.seconds).toFixed(3);
		this.mark(...(isPart ? [from, to] : [0, 0]));
		this.onChoice(isPart ? [from, to] : null);
	}
}
