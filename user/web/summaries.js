// The summaries of a report. They are of the whole of it, whatever the reader has chosen.

const SUMMARY_ROWS = 5;

const sumOf = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);

/** It is sorted by its first column. */
function summaryTable(id, title, rows, columns) {
	return (
		rows?.length > 0 &&
		html(
			"section",
			{ id },
			html(
				"h2",
				{},
				title,
				html("span", { class: "faint of-all" }, " (of the whole report, not of your choice)"),
			),
			new SortableTable(columns, 0, SUMMARY_ROWS).show(rows).element,
		)
	);
}

export function waitingTable({ waiting }) {
	return summaryTable("waiting", "Why threads with work to do waited", waiting, [
		amountColumn("Waited", (row) => row.time_s, "s"),
		textColumn("Cause", (row) => row.cause, true),
		textColumn("In", (row) => row.function),
		textColumn("Held mostly by", (row) => row.holder),
	]);
}

function causeTables({ locks, peers }) {
	return [
		summaryTable("locks", "Locks", locks, [
			amountColumn("Waited", (row) => row.waited_s, "s"),
			textColumn("Lock", (row) => `${row.kind} ${row.lock ?? ""}`, true),
			textColumn("Process", (row) => row.process, true),
			textColumn("Awaited mostly in", (row) => row.waiter),
			textColumn("Held mostly by", (row) => row.holder),
		]),
		summaryTable("peers", "Peers", peers, [
			amountColumn(
				"Awaited",
				(row) => row.reply_s.total + row.rest_s + row.unanswered_s + row.connect_s,
				"s",
			),
			textColumn("Peer", (row) => (row.inbound ? `${row.peer} (clients)` : row.peer), true),
			textColumn("Asked mostly by", (row) => row.asked_by, true),
			amountColumn("Replies", (row) => row.replies, ""),
			amountColumn("Median", (row) => row.reply_s.p50, "s"),
			amountColumn("p99", (row) => row.reply_s.p99, "s"),
			amountColumn("Unanswered", (row) => row.unanswered, ""),
			amountColumn("RTT", (row) => row.rtt_s, "s"),
			amountColumn("Retransmitted", (row) => row.retransmissions, ""),
			amountColumn("Connects", (row) => row.connects, ""),
			amountColumn("Sent", (row) => row.sent_bytes, "bytes"),
			amountColumn("Received", (row) => row.received_bytes, "bytes"),
			amountColumn("Unread", (row) => row.unread_bytes, "bytes"),
		]),
	];
}

function diskRemarks({ members, slow_member, limited, errors, in_flight }) {
	return [
		members.length > 0 && `made of ${members.join(", ")}`,
		slow_member && `${slow_member} is the slow member`,
		limited.requests > 0 && `an I/O limit held back ${limited.requests} requests`,
		errors > 0 && `${errors} errors`,
		in_flight.length > 0 && `in flight at the end for up to ${quantity(in_flight[0].age_s, "s")}`,
	]
		.filter(Boolean)
		.join("; ");
}

function causeName({ process, pid, target, writeback, limited }) {
	const ways = [writeback && "through writeback", limited && "held by a limit", !target && "not the target"];
	return [pid ? `${process} (PID ${pid})` : process, ...ways].filter(Boolean).join(", ");
}

function diskTables({ disks, io_causes, files }) {
	return [
		summaryTable("disks", "Disks", disks, [
			amountColumn("Time", (row) => row.queue.total_s + row.device.total_s, "s"),
			textColumn("Disk", (row) => row.name, true),
			amountColumn("Requests", (row) => sumOf(row.requests), ""),
			amountColumn("Read", (row) => row.bytes.read, "bytes"),
			amountColumn("Written", (row) => row.bytes.write, "bytes"),
			amountColumn("Queued", (row) => row.queue.total_s, "s"),
			amountColumn("Device median", (row) => row.device.p50_s, "s"),
			amountColumn("p99", (row) => row.device.p99_s, "s"),
			textColumn("Remarks", diskRemarks),
		]),
		summaryTable("io", "Who kept the disks busy", io_causes, [
			amountColumn("Time", (row) => row.time_s, "s"),
			textColumn("Caused by", causeName),
			textColumn("Disk", (row) => row.disk, true),
			amountColumn("Requests", (row) => row.requests, ""),
			amountColumn("Read", (row) => row.read_bytes, "bytes"),
			amountColumn("Written", (row) => row.written_bytes, "bytes"),
		]),
		summaryTable("files", "Files", files, [
			amountColumn("Block I/O", (row) => row.read_s + row.write_s, "s"),
			textColumn("File", (row) => row.path),
			amountColumn("Reading", (row) => row.read_s, "s"),
			amountColumn("Writing", (row) => row.write_s, "s"),
		]),
	];
}

function heapTable({ heap }) {
	const table = summaryTable("heap", "Heap", heap?.functions, [
		amountColumn("Not freed", (row) => row.leaked.bytes, "bytes"),
		textColumn("Allocated by", (row) => row.function),
		textColumn("Under", (row) => row.caller),
		amountColumn("At least", (row) => row.leaked.least_bytes, "bytes"),
		amountColumn("At most", (row) => row.leaked.most_bytes, "bytes"),
		amountColumn("Unsure", (row) => row.unsure.bytes, "bytes"),
		amountColumn("Allocated", (row) => row.allocated.bytes, "bytes"),
	]);
	if (table) table.append(html("p", { class: "faint" }, heap.caveats));
	return table;
}

export function summaryTables(summary) {
	const { processes, workloads, memory } = summary;
	return [
		summaryTable("workloads", "Containers and units", workloads.length > 1 && workloads, [
			amountColumn("CPU time", (row) => row.cpu_s, "s"),
			textColumn("Container or unit", (row) => row.container ?? row.unit),
			textColumn("Pod", (row) => row.pod ?? ""),
			textColumn("Namespace", (row) => row.namespace ?? ""),
		]),
		summaryTable("processes", "Processes", processes.length > 1 && processes, [
			amountColumn("CPU time", (row) => row.cpu_s, "s"),
			{ title: "PID", value: (row) => row.pid },
			textColumn("Process", (row) => row.title ?? row.name),
		]),
		...causeTables(summary),
		...diskTables(summary),
		summaryTable("memory", "Growth of resident memory", memory?.modules, [
			amountColumn("Grew by", (row) => sumOf(row.grown_bytes), "bytes"),
			textColumn("Faulted in by", (row) => row.module),
			amountColumn("Anonymous", (row) => row.grown_bytes.anon, "bytes"),
			amountColumn("File-backed", (row) => row.grown_bytes.file, "bytes"),
			amountColumn("Shared", (row) => row.grown_bytes.shmem, "bytes"),
			amountColumn("Copied", (row) => row.grown_bytes.cow, "bytes"),
		]),
		heapTable(summary),
	];
}
