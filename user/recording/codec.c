#include "recording/codec.h"

#include "recording/probes.h"

/* Defines a field's name_of from an array of names. */
#define NAMER(function, names)                                                                     \
	static const char *function(uint64_t value)                                                \
	{                                                                                          \
		return value < ARRAY_SIZE(names) ? (names)[value] : NULL;                          \
	}

static const char *const module_kind_names[MODULE_KIND_LIMIT] = {
	"unknown", "program", "library", "vdso", "kernel", "generated", "interpreted",
};
static const char *const count_kind_names[] = { "exact", "partial", "too_hot" };

NAMER(state_name, state_names)
NAMER(ending_name, wait_ending_names)
NAMER(protocol_name, protocol_names)
NAMER(memory_name, memory_kind_names)
NAMER(heap_name, heap_kind_names)
NAMER(operation_name, io_operation_names)
NAMER(stage_name, io_stage_names)
NAMER(module_name, module_kind_names)
NAMER(count_name, count_kind_names)

static const char *cut_name(uint64_t cut)
{
	return cut < CUT_OTHER ? stack_cut_key((enum stack_cut)cut) : NULL;
}

static const char *probe_name(uint64_t kind)
{
	return kind < PROBE_KIND_COUNT ? probe_meanings[kind].key : NULL;
}

/* clang-format off */
#define DESCRIBED(member, name_of, refers_to) { \
	_Generic(((struct record *)0)->member, \
		 uint64_t: FIELD_NUMBER, const char *: FIELD_TEXT, struct number_list: FIELD_LIST), \
	offsetof(struct record, member), #member, name_of, refers_to }
#define NAMED(member, name_of) DESCRIBED(member, name_of, RECORD_UNKNOWN)
#define ID(member, type) DESCRIBED(member, NULL, RECORD_##type)
#define FIELD(member) NAMED(member, NULL)
#define CAUSE(owner) ID(owner.cause.thread, THREAD), ID(owner.cause.disk, DISK), \
	NAMED(owner.cause.operation, operation_name), FIELD(owner.cause.flags)
#define TRAFFIC(member) FIELD(peer_use.traffic.member)
#define ALLOCATION ID(allocation.thread, THREAD), ID(allocation.stack, STACK), \
	NAMED(allocation.cut, cut_name), NAMED(allocation.kind, heap_name), \
	FIELD(allocation.size_bytes), FIELD(allocation.weight_bytes), \
	FIELD(allocation.least_bytes), FIELD(allocation.most_bytes), FIELD(allocation.burst)
#define WORKLOAD(label, name) \
	{ FIELD_TEXT, offsetof(struct record, thread.workload.names[WORKLOAD_##label]), .member = "thread." #name }
#define KAFKA(member) FIELD(kafka.totals.member)

static const struct layout layouts[RECORD_TYPE_LIMIT] = {
	[RECORD_UNKNOWN] = { "unknown", .fields = {
		FIELD(unknown.is_chunk), FIELD(unknown.number), FIELD(unknown.size_bytes) } },
	[RECORD_START] = { "start", CHUNK_DEFINITIONS, {
		FIELD(start.recorder), FIELD(start.node), FIELD(start.target),
		FIELD(start.unix_time_ns), FIELD(start.rate_hz), FIELD(start.is_traced),
		FIELD(start.refused), FIELD(start.traces), FIELD(start.since_boot_ns),
		FIELD(start.left_out), FIELD(start.extent) } },
	[RECORD_PROGRESS] = { "progress", CHUNK_EVENTS, {
		FIELD(progress.samples_kept), FIELD(progress.samples_lost),
		FIELD(progress.mappings_lost), FIELD(progress.threads_lost),
		FIELD(progress.traces_lost) } },
	[RECORD_END] = { "end", CHUNK_END, { FIELD(end.reason) } },
	[RECORD_NOTE] = { "note", CHUNK_DEFINITIONS, { FIELD(note.text) } },
	[RECORD_MODULE] = { "module", CHUNK_DEFINITIONS, {
		FIELD(module.id), NAMED(module.kind, module_name), FIELD(module.path),
		FIELD(module.build_id) } },
	[RECORD_FUNCTION] = { "function", CHUNK_DEFINITIONS, {
		FIELD(function.id), FIELD(function.module), FIELD(function.name),
		FIELD(function.file), FIELD(function.start), FIELD(function.size_bytes) } },
	[RECORD_FRAME] = { "frame", CHUNK_DEFINITIONS, {
		FIELD(frame.id), FIELD(frame.function), FIELD(frame.offset),
		FIELD(frame.is_inlined) } },
	[RECORD_STACK] = { "stack", CHUNK_DEFINITIONS, {
		FIELD(stack.id), FIELD(stack.parent), FIELD(stack.frames) } },
	[RECORD_THREAD] = { "thread", CHUNK_DEFINITIONS, {
		FIELD(thread.id), FIELD(thread.tgid), FIELD(thread.tid), FIELD(thread.birth_ns),
		FIELD(thread.process_name), FIELD(thread.name), FIELD(thread.full_name),
		WORKLOAD(UNIT, unit), WORKLOAD(CONTAINER, container), WORKLOAD(POD, pod),
		WORKLOAD(NAMESPACE, namespace) } },
	[RECORD_SAMPLE] = { "sample", CHUNK_EVENTS, {
		ID(sample.thread, THREAD), ID(sample.stack, STACK), NAMED(sample.cut, cut_name),
		FIELD(sample.cpu), FIELD(sample.weight_ns), NAMED(sample.state, state_name) } },
	[RECORD_STATES] = { "states", CHUNK_EVENTS, {
		ID(states.thread, THREAD), FIELD(states.span_ns), NAMED(states.state_ns, state_name) } },
	[RECORD_WAIT] = { "wait", CHUNK_EVENTS, {
		ID(wait.thread, THREAD), ID(wait.stack, STACK), NAMED(wait.cut, cut_name),
		NAMED(wait.state, state_name), FIELD(wait.duration_ns), FIELD(wait.others_ns),
		FIELD(wait.earlier_ns), FIELD(wait.flags), FIELD(wait.lock), FIELD(wait.owner_tid),
		ID(wait.peer, PEER), NAMED(wait.ending, ending_name), ID(wait.waker_thread, THREAD),
		ID(wait.waker_stack, STACK), NAMED(wait.waker_cut, cut_name), FIELD(wait.waker_shift) } },
	[RECORD_HOLDER] = { "holder", CHUNK_EVENTS, {
		FIELD(holder.tgid), FIELD(holder.name), FIELD(holder.is_own),
		FIELD(holder.held_ns) } },
	[RECORD_DISK] = { "disk", CHUNK_DEFINITIONS, {
		FIELD(disk.id), FIELD(disk.name), FIELD(disk.members) } },
	[RECORD_DISK_USE] = { "disk_use", CHUNK_EVENTS, {
		ID(disk_use.disk, DISK), NAMED(disk_use.requests, operation_name),
		NAMED(disk_use.bytes, operation_name), FIELD(disk_use.errors),
		FIELD(disk_use.queue_ns), FIELD(disk_use.device_ns), FIELD(disk_use.limited),
		FIELD(disk_use.limited_ns), FIELD(disk_use.queue_buckets),
		FIELD(disk_use.device_buckets) } },
	[RECORD_IO_SUM] = { "io_sum", CHUNK_EVENTS, {
		CAUSE(io_sum), FIELD(io_sum.requests), FIELD(io_sum.bytes),
		FIELD(io_sum.time_ns) } },
	[RECORD_IO] = { "io", CHUNK_EVENTS, {
		CAUSE(io), ID(io.stack, STACK), NAMED(io.cut, cut_name), FIELD(io.duration_ns),
		FIELD(io.others_ns), FIELD(io.file) } },
	[RECORD_IN_FLIGHT] = { "in_flight", CHUNK_EVENTS, {
		CAUSE(in_flight), NAMED(in_flight.stage, stage_name), FIELD(in_flight.count),
		FIELD(in_flight.bytes), FIELD(in_flight.age_ns) } },
	[RECORD_GROWTH] = { "growth", CHUNK_EVENTS, {
		ID(growth.thread, THREAD), ID(growth.stack, STACK), NAMED(growth.cut, cut_name),
		NAMED(growth.kind, memory_name), FIELD(growth.bytes) } },
	[RECORD_SERIES] = { "series", CHUNK_DEFINITIONS, {
		FIELD(series.id), FIELD(series.name), FIELD(series.unit) } },
	[RECORD_READINGS] = { "readings", CHUNK_EVENTS, {
		FIELD(readings.span_ns), ID(readings.series, SERIES), FIELD(readings.thousandths) } },
	[RECORD_PLACE] = { "place", CHUNK_DEFINITIONS, {
		FIELD(place.frame), FIELD(place.depth), FIELD(place.name), FIELD(place.file),
		FIELD(place.line) } },
	[RECORD_FACT] = { "fact", CHUNK_DEFINITIONS, { FIELD(fact.name), FIELD(fact.value) } },
	[RECORD_WORK] = { "work", CHUNK_EVENTS, {
		FIELD(work.units), FIELD(work.counted_ns), FIELD(work.input_bytes),
		FIELD(work.replies), FIELD(work.reply_ns), FIELD(work.reply_bytes),
		FIELD(work.cycles), FIELD(work.instructions) } },
	[RECORD_PROBE] = { "probe", CHUNK_EVENTS, {
		FIELD(probe.version), NAMED(probe.kind, probe_name), FIELD(probe.cpu),
		FIELD(probe.time_ps), FIELD(probe.spread_permille), FIELD(probe.detail) } },
	[RECORD_COUNTED] = { "counted", CHUNK_DEFINITIONS, {
		FIELD(counted.path), FIELD(counted.symbol), NAMED(counted.kind, count_name) } },
	[RECORD_CALLS] = { "calls", CHUNK_EVENTS, {
		ID(calls.callee, FRAME), ID(calls.caller, FRAME), FIELD(calls.count) } },
	[RECORD_STEP] = { "step", CHUNK_DEFINITIONS, {
		FIELD(step.name), FIELD(step.parameters), FIELD(step.command), FIELD(step.failure),
		FIELD(step.unix_time_ns), FIELD(step.elapsed_ns) } },
	[RECORD_EVENT] = { "event", CHUNK_DEFINITIONS, { FIELD(event.name), FIELD(event.precision) } },
	[RECORD_EVENT_SAMPLE] = { "event_sample", CHUNK_EVENTS, {
		ID(event_sample.thread, THREAD), ID(event_sample.stack, STACK),
		NAMED(event_sample.cut, cut_name), FIELD(event_sample.count) } },
	[RECORD_RELEASE] = { "release", CHUNK_EVENTS, {
		ID(release.thread, THREAD), ID(release.stack, STACK), NAMED(release.cut, cut_name),
		FIELD(release.waiter_tgid), FIELD(release.lock), FIELD(release.flags),
		FIELD(release.caused_ns) } },
	[RECORD_PEER] = { "peer", CHUNK_DEFINITIONS, {
		FIELD(peer.id), FIELD(peer.name), FIELD(peer.process_name),
		NAMED(peer.protocol, protocol_name), FIELD(peer.is_inbound) } },
	[RECORD_PEER_USE] = { "peer_use", CHUNK_EVENTS, {
		ID(peer_use.peer, PEER), TRAFFIC(sent_bytes), TRAFFIC(received_bytes),
		TRAFFIC(replies), TRAFFIC(reply_ns), TRAFFIC(unanswered), TRAFFIC(unanswered_ns),
		TRAFFIC(connects), TRAFFIC(failed_connects), TRAFFIC(connect_ns),
		TRAFFIC(round_trips), TRAFFIC(round_trip_ns), TRAFFIC(retransmissions),
		TRAFFIC(unread_bytes), TRAFFIC(rest_ns), FIELD(peer_use.reply_buckets),
		TRAFFIC(least_round_trip_ns), TRAFFIC(out_of_order),
		TRAFFIC(needless_retransmissions) } },
	[RECORD_REQUEST] = { "request", CHUNK_EVENTS, {
		ID(request.thread, THREAD), ID(request.stack, STACK), NAMED(request.cut, cut_name),
		ID(request.peer, PEER), FIELD(request.duration_ns), FIELD(request.others_ns) } },
	[RECORD_KAFKA] = { "kafka", CHUNK_EVENTS, {
		ID(kafka.peer, PEER), KAFKA(fetches), KAFKA(empty_fetches), KAFKA(timed_fetches),
		KAFKA(broker_ns), KAFKA(throttled_ns), KAFKA(fetched), KAFKA(arrivals),
		KAFKA(arrival_ns), KAFKA(fetch_lags), KAFKA(fetch_lag), KAFKA(commit_lags),
		KAFKA(commit_lag), KAFKA(heartbeats), KAFKA(joins), KAFKA(joining_ns) } },
	[RECORD_TITLE] = { "title", CHUNK_DEFINITIONS, { FIELD(title.thread), FIELD(title.text) } },
	[RECORD_ALLOCATION] = { "allocation", CHUNK_EVENTS, { ALLOCATION } },
	[RECORD_LEAK] = { "leak", CHUNK_EVENTS, { ALLOCATION, FIELD(allocation.is_unsure) } },
	[RECORD_HEAP] = { "heap", CHUNK_EVENTS, {
		FIELD(heap.tgid), FIELD(heap.allocators), FIELD(heap.sampled_ns),
		FIELD(heap.unsampled_ns), FIELD(heap.overhead_ns), FIELD(heap.gaps) } },
	[RECORD_PARKED] = { "parked", CHUNK_EVENTS, {
		ID(parked.thread, THREAD), ID(parked.stack, STACK), NAMED(parked.cut, cut_name),
		NAMED(parked.state, state_name), FIELD(parked.earlier_ns), FIELD(parked.flags),
		FIELD(parked.lock), FIELD(parked.owner_tid), ID(parked.peer, PEER) } },
};
/* clang-format on */

const struct layout *record_layout(enum record_type type)
{
	return &layouts[type];
}

static void encode_field(struct buffer *out, enum field_kind kind, const void *member)
{
	if (kind == FIELD_NUMBER) {
		buffer_put_varint(out, *(const uint64_t *)member);
	} else if (kind == FIELD_TEXT) {
		const char *text = *(const char *const *)member;

		buffer_put(out, text, text ? strnlen(text, RECORD_MAX_TEXT_BYTES) : 0);
		vec_push(out, 0);
	} else {
		const struct number_list *list = member;

		buffer_put_varint(out, list->count);
		vec_each (number, list)
			buffer_put_varint(out, *number);
	}
}

void record_encode(struct encoder *encoder, const struct record *record)
{
	encoder->fields.count = 0;
	for (const struct field *field = layouts[record->type].fields; field->kind; field++)
		encode_field(&encoder->fields, field->kind, field_in(record, field));

	buffer_put_varint(&encoder->bytes, record->type);
	buffer_put_varint(&encoder->bytes, zigzag_encode(record->time_ns - encoder->time_ns));
	buffer_put_varint(&encoder->bytes, encoder->fields.count);
	buffer_put(&encoder->bytes, encoder->fields.items, encoder->fields.count);
	encoder->time_ns = record->time_ns;
}

static struct number_list decode_list(struct decoder *decoder, struct cursor *in)
{
	uint64_t count = cursor_varint(in);
	uint64_t *items = decoder->numbers.items + decoder->numbers.count;

	if (count > RECORD_MAX_LIST) {
		in->failed = true;
		count = 0;
	}
	for (uint64_t i = 0; i < count; i++)
		items[i] = cursor_varint(in);
	decoder->numbers.count += count;
	return (struct number_list){ items, count };
}

static const char *decode_text(struct cursor *in)
{
	size_t left = cursor_left(in);
	const char *text = cursor_text(in);

	in->failed |= left - cursor_left(in) > RECORD_MAX_TEXT_BYTES + 1;
	return text;
}

/* Fields that an older writer did not know are absent, and read as 0, "" or an empty list. */
static void decode_fields(struct decoder *decoder, struct cursor *in, struct record *record)
{
	decoder->numbers.count = 0;
	vec_reserve(&decoder->numbers, (size_t)MAX_FIELDS * RECORD_MAX_LIST);
	for (const struct field *field = layouts[record->type].fields; field->kind; field++) {
		void *member = (char *)record + field->offset;
		bool present = cursor_left(in);

		if (field->kind == FIELD_NUMBER)
			*(uint64_t *)member = present ? cursor_varint(in) : 0;
		else if (field->kind == FIELD_TEXT)
			*(const char **)member = present ? decode_text(in) : "";
		else
			*(struct number_list *)member =
				present ? decode_list(decoder, in) : (struct number_list){};
	}
}

bool record_decode(struct decoder *decoder, struct record *record)
{
	struct cursor *bytes = &decoder->bytes;

	if (!cursor_left(bytes))
		return false;

	uint64_t type = cursor_varint(bytes);

	decoder->time_ns += zigzag_decode(cursor_varint(bytes));

	struct cursor fields = cursor_slice(bytes, cursor_varint(bytes));

	if (bytes->failed)
		return false;
	/* Two types may share a struct, of which one has fewer fields. */
	memset(record, 0, sizeof(*record));
	record->time_ns = decoder->time_ns;
	if (type >= RECORD_TYPE_LIMIT || !layouts[type].chunk) {
		record->type = RECORD_UNKNOWN;
		record->unknown = (struct record_unknown){ false, type, cursor_left(&fields) };
		return true;
	}
	record->type = (enum record_type)type;
	decode_fields(decoder, &fields, record);
	bytes->failed = fields.failed;
	return !fields.failed;
}
