// The lists from which the reader chooses a process and a thread.

const MAX_LABEL_LENGTH = 70;

function abridged(text) {
	return text.length > MAX_LABEL_LENGTH ? `${text.slice(0, 40)}…${text.slice(41 - MAX_LABEL_LENGTH)}` : text;
}

/** Pairs of a value and a label: first each name that several have, then each one by its ID. */
function choicesOf(members, plural, { id, name, label }) {
	const byId = new Map(members.map((member) => [id(member), member]));
	const byName = Map.groupBy(members, name);
	const shared = Array.from(byName, ([text, named]) => [text, new Set(named.map(id)).size]).filter(
		([, count]) => count > 1,
	);
	return [
		["", `All ${byId.size} ${plural}`],
		...(byName.size > 1 ? shared : []).map(([text, count]) => [
			text,
			`${abridged(text)} (${count} ${plural})`,
		]),
		...Array.from(byId, ([number, member]) => [`${number}`, `${number} ${abridged(label(member))}`]),
	];
}

function fillList(list, choices, chosen) {
	const isListed = choices.some(([value]) => value === chosen);
	const all = isListed ? choices : [...choices, [chosen, abridged(chosen)]];
	list.replaceChildren();
	for (const [value, label] of all) list.append(html("option", { value }, label));
	list.value = chosen;
	list.hidden = all.length <= 2 && !chosen;
}

export class ThreadChoice {
	/** `threads` are those of the target, and `titleOf` names the process of one. */
	constructor(address, threads, titleOf) {
		const list = (label, change) =>
			html("select", {
				"aria-label": label,
				onchange: (event) => address.change(change(event.target.value)),
			});
		const processList = list("Process", (process) => ({ process, thread: "" }));
		const threadList = list("Thread", (thread) => ({ thread }));
		const processes = choicesOf(threads, "processes", {
			id: ({ pid }) => pid,
			name: ({ process }) => process,
			label: titleOf,
		});
		const threadLabel = (thread) =>
			processes.length > 2 && thread.name === thread.process ? titleOf(thread) : thread.name;
		this.controls = [processList, threadList];
		this.show = remembering((process, thread) => {
			const own = threads.filter((each) => new Selection(process).hasProcess(each));
			fillList(processList, processes, process);
			fillList(
				threadList,
				choicesOf(own, "threads", { id: ({ tid }) => tid, name: ({ name }) => name, label: threadLabel }),
				thread,
			);
		});
	}
}
