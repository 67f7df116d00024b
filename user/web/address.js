// The page's address holds all that the reader has chosen, so links, Back and reloading work.
// A control only changes the address, and the page is then drawn from that.

export class Address {
	/** `onChange` draws the page. */
	constructor(onChange) {
		this.onChange = onChange;
		addEventListener("popstate", onChange);
	}

	get fields() {
		return new URLSearchParams(location.hash.slice(1));
	}

	/** Gives "" for what has not been chosen. */
	get(name) {
		return this.fields.get(name) ?? "";
	}

	/** A value of "" or false is removed. Back passes over a minor change, such as a typed letter. */
	change(values, isMinor = false) {
		const { fields } = this;
		const before = `${fields}`;
		for (const [name, value] of Object.entries(values)) {
			if (value === "" || value === false) fields.delete(name);
			else fields.set(name, value === true ? 1 : value);
		}
		if (`${fields}` !== before) history[isMinor ? "replaceState" : "pushState"](null, "", `#${fields}`);
		this.onChange();
	}

	checkbox(name, label) {
		const box = html("input", {
			type: "checkbox",
			id: name,
			onchange: () => this.change({ [name]: box.checked }),
		});
		const update = () => {
			box.checked = this.get(name) !== "";
		};
		return { element: html("label", {}, box, ` ${label}`), update };
	}
}

/** Returns a function that works its result out again only when it is given other arguments. */
export function remembering(work) {
	let known;
	let result;
	return (...values) => {
		if (!known || values.some((value, i) => value !== known[i])) result = work(...values);
		known = values;
		return result;
	};
}
