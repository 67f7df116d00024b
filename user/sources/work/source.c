/* Counts the target's work, so that its costs can be given for each unit. */
#include <bpf/bpf.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "kernel/counters.h"
#include "kernel/hit_cost.h"
#include "kernel/iterator.h"
#include "kernel/skeleton.h"
#include "sources/source.h"
#include "sources/work/work_file.h"
#include "uprobes/uprobes.h"

/* Counting a function's calls is stopped if it takes more than this part of a core. */
#define MAX_COUNTING_SHARE 0.2

/* These hooks also fill the tables that the network source reads. */
enum {
	SOCKET_HOOKS,
	SYSTEM_CALL_HOOK,
};

static const struct feature features[] = {
	[SOCKET_HOOKS] = { USE_ALWAYS, "on_receive,on_send",
			   "the cheaper way to count bytes from sockets, which also sees io_uring's",
			   .bulky = "on_send", .trace = TRACE_NETWORK, .is_minor = true,
			   .cure = "use Linux 6.3 or later",
			   .off_switch = "EBPROF_NO_SOCKET_HOOKS" },
	[SYSTEM_CALL_HOOK] = { USE_ALWAYS, "on_system_call",
			       "counting bytes as work, and the network view",
			       .bulky = "on_system_call", .trace = TRACE_NETWORK,
			       .replaces = &features[SOCKET_HOOKS] },
	{ USE_WORK_CALLS, "on_work_call", .gives = "--work calls:" },
};

struct work {
	struct work_spec spec;
	struct programs *programs;
	struct emitter *emitter;
	struct interval *interval;
	struct counter cycles, instructions;
	struct wire_work totals; /* at the last reading */
	uint64_t read_ns;

	struct uprobes *uprobes;
	double hit_ns;
	/* through whose root the counter's file is sought, if it is not in ours */
	pid_t file_viewer;
	struct work_count file_count; /* at the last reading */
	uint64_t counted_ns;
	bool has_counted, is_too_hot, has_told_doubt;
	bool starts_at_zero; /* a command that we start has done nothing yet */
	bool has_baseline;
};

/* Fails with ENODATA if it has no count: a program that rewrites it leaves it empty for a moment.
 */
static bool read_counter(const struct work *work, struct work_count *count)
{
	AUTO_CLOSE int fd = open_regular(NULL, work->spec.subject);
	AUTO_FREE char *bytes = alloc_resized(NULL, WORK_FILE_MAX_BYTES + 1, 1);

	if (fd < 0)
		fd = process_open("", work->file_viewer, work->spec.subject, PROCESS_FILE);

	ssize_t size = fd < 0 ? -1 : read(fd, bytes, WORK_FILE_MAX_BYTES + 1);
	bool has_count = size > 0 && work_file_parse(bytes, (size_t)size, count);

	errno = size < 0 ? errno : ENODATA;
	return has_count;
}

/* Keeps the file's present count. The first time that it is a guess, says which number it took. */
static bool take_count(struct work *work)
{
	struct work_count count;

	if (!read_counter(work, &count))
		return false;
	if (*work->file_count.field && !text_equal(count.field, work->file_count.field)) {
		work->has_baseline = false;
		count.doubt = count.doubt ?: "the file's layout has changed";
	}
	work->file_count = count;
	if (count.doubt && !work->has_told_doubt)
		emit_warning(
			work->emitter,
			"--work took %" PRIu64
			" (%s of %s) as the count, but %s. If that is wrong, name a file that holds only the count, in plain digits",
			count.value, count.field, work->spec.subject, count.doubt);
	work->has_told_doubt |= count.doubt != NULL;
	return true;
}

static int check_running_target(struct work *work, struct error *err)
{
	const char *subject = work->spec.subject;

	if (work->spec.kind == WORK_FILE && !read_counter(work, &(struct work_count){}) &&
	    errno != ENODATA)
		return fail(
			err, errno,
			"--work cannot read %s: %m. Name a regular file in which the program keeps a count",
			subject);
	AUTO_FREE char *complaint = work->uprobes ? uprobes_complaint(work->uprobes, 0) : NULL;

	return complaint ? fail(err, ENOENT, "--work: %s", complaint) : 0;
}

static void on_thread(void *state, const struct wire_thread *thread)
{
	struct work *work = state;

	counter_follow(&work->cycles, (pid_t)thread->tid);
	counter_follow(&work->instructions, (pid_t)thread->tid);
}

static void on_process(void *state, pid_t tgid)
{
	struct work *work = state;

	work->file_viewer = work->file_viewer ?: tgid;
	if (work->uprobes)
		uprobes_visit(work->uprobes, tgid);
}

static void close_state(void *state)
{
	AUTO_FREE struct work *work = state;

	uprobes_free(work->uprobes);
	counter_release(&work->cycles);
	counter_release(&work->instructions);
}

/* Fails if a running target has no such function or file. */
static void *open_state(struct source_context *context, struct error *err)
{
	const struct target *target = context->target;
	struct work *work = alloc_zeroed(1, sizeof(*work));

	*work = (struct work){
		.spec = context->options->work,
		.programs = context->programs,
		.emitter = context->emitter,
		.interval = &context->interval,
		.starts_at_zero = target->scope == SCOPE_COMMAND,
		.cycles = { PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES },
		.instructions = { PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS },
	};
	if (work->spec.kind == WORK_CALLS) {
		struct bpf_program *program = programs_find(work->programs, "on_work_call");

		work->hit_ns = hit_cost_ns(program);
		work->uprobes = uprobes_new(&(struct text_list){ &work->spec.subject, 1, 1 },
					    program, target, context->options->command);
	}
	if (target->scope != SCOPE_PROCESSES)
		return work;
	vec_each (tgid, &target->tgids)
		on_process(work, *tgid);
	if (check_running_target(work, err))
		close_state(TAKE(work));
	return work;
}

static struct wire_work read_totals(const struct work *work)
{
	struct wire_work sum = {};

	if (!work->programs)
		return sum;

	size_t cpus = (size_t)MAX(libbpf_num_possible_cpus(), 1);
	AUTO_FREE struct wire_work *parts = alloc_zeroed(cpus, sizeof(*parts));

	iterator_run(programs_skeleton(work->programs)->links.count_reads);
	bpf_map_lookup_elem(programs_map_fd(work->programs, "work"), &(uint32_t){ 0 }, parts);
	for (size_t cpu = 0; cpu < cpus; cpu++)
		for (size_t i = 0; i < sizeof(sum) / sizeof(__u64); i++)
			((__u64 *)&sum)[i] += ((const __u64 *)&parts[cpu])[i];
	return sum;
}

static bool sees_input(const struct work *work)
{
	return programs_have(work->programs, &features[SOCKET_HOOKS]) ||
	       programs_have(work->programs, &features[SYSTEM_CALL_HOOK]);
}

static void start(void *state)
{
	struct work *work = state;

	if (work->uprobes)
		uprobes_begin(work->uprobes);
	work->read_ns = work->counted_ns = work->emitter->start_ns;
	work->totals = read_totals(work);
	counter_rise(&work->cycles);
	counter_rise(&work->instructions);
	if (work->spec.kind == WORK_FILE)
		work->has_baseline = take_count(work) || work->starts_at_zero;
}

static bool count_from_file(struct work *work, uint64_t now_ns, uint64_t *units)
{
	uint64_t before = work->file_count.value;

	if (!take_count(work)) {
		/* This is the second reading, so the file was not just being rewritten. */
		if (errno == ENODATA && !work->has_baseline && work->read_ns == work->counted_ns)
			emit_warning(
				work->emitter,
				"--work found no count in %s as the recording began, and counts from when there is one",
				work->spec.subject);
		return false;
	}
	if (!work->has_baseline) {
		work->has_baseline = true;
		work->counted_ns = now_ns;
		return false;
	}
	/* A counter that has fallen has begun again. */
	*units = work->file_count.value - (work->file_count.value >= before ? before : 0);
	return true;
}

static bool count_calls(struct work *work, uint64_t calls, uint64_t span_ns)
{
	if (work->is_too_hot || !uprobes_count(work->uprobes))
		return false;
	if ((double)calls * work->hit_ns <= MAX_COUNTING_SHARE * (double)MAX(span_ns, NS_PER_S / 2))
		return true;
	work->is_too_hot = true;
	uprobes_free(TAKE(work->uprobes));
	emit_warning(
		work->emitter,
		"%s is called so often that counting slowed the target, and was stopped. Give --work a function that is called once for each batch",
		work->spec.subject);
	return false;
}

static bool count_units(struct work *work, const struct wire_work *totals, uint64_t now_ns,
			uint64_t *units)
{
	if (work->spec.kind == WORK_FILE)
		return count_from_file(work, now_ns, units);
	if (work->spec.kind == WORK_BYTES) {
		*units = totals->input_bytes - work->totals.input_bytes;
		return sees_input(work);
	}
	*units = totals->calls - work->totals.calls;
	return count_calls(work, *units, now_ns - work->read_ns);
}

static void tick(void *state, uint64_t now_ns)
{
	struct work *work = state;
	struct wire_work totals = read_totals(work);
	struct record_work record = {
		.input_bytes = totals.input_bytes - work->totals.input_bytes,
		.replies = totals.replies - work->totals.replies,
		.reply_ns = totals.reply_ns - work->totals.reply_ns,
		.reply_bytes = totals.reply_bytes - work->totals.reply_bytes,
		.cycles = counter_rise(&work->cycles),
		.instructions = counter_rise(&work->instructions),
	};

	if (count_units(work, &totals, now_ns, &record.units)) {
		/* A file's count covers the readings that failed, and a function's does not. */
		record.counted_ns =
			now_ns - (work->spec.kind == WORK_FILE ? work->counted_ns : work->read_ns);
		work->counted_ns = now_ns;
		work->has_counted = true;
	}
	work->totals = totals;
	work->read_ns = now_ns;
	emit_at(work->emitter, now_ns, &(struct record){ RECORD_WORK, .work = record });
	work->interval->work_rate =
		record.counted_ns ? (double)record.units / seconds(record.counted_ns) : NAN;
	work->interval->work_unit = work->spec.kind == WORK_BYTES ? "bytes/s" : "/s";
}

/* Says why no work was counted, if none was. */
static void finish(void *state)
{
	struct work *work = state;
	AUTO_FREE char *complaint = work->uprobes ? uprobes_complaint(work->uprobes, 0) : NULL;

	if (complaint)
		emit_warning(work->emitter, "no work was counted: %s", complaint);
	if (work->spec.kind == WORK_FILE && !work->has_counted)
		emit_warning(work->emitter, "no work was counted: %s never held a number",
			     work->spec.subject);
}

const struct event_source work_source = {
	FEATURES(features), .open = open_state, .on_thread = on_thread, .on_process = on_process,
	.start = start,     .tick = tick,       .finish = finish,       .close = close_state,
};
