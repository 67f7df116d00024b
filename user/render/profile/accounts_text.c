#include "render/profile/accounts_text.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "render/common/paragraph.h"
#include "render/profile/disks_text.h"
#include "render/profile/memory_text.h"
#include "render/profile/peers_text.h"
#include "render/profile/waits_text.h"

#define MAX_THREADS     12
#define MAX_PROCESSES   8
#define MAX_TITLE_BYTES 100
#define MAX_HOLDERS     4
#define MAX_FILES       12
/* Of waiting: in the default report, and in the views of waits. */
#define FEW_CAUSES  3
#define MANY_CAUSES 10
/* A state with less than this of the time with work to do is not worth a pointer. */
#define NOTABLE_PERCENT 5

/* clang-format off */
static const char *const explanations[STATE_COUNT] = {
	[STATE_CPU] = "running; --view cpu shows where",
	[STATE_RUNQUEUE] = "ready, but waiting for a CPU",
	[STATE_THROTTLED] = "stopped by its cgroup's CPU quota",
	[STATE_DISK] = "waiting for storage; --view io shows who keeps it busy",
	[STATE_MEMORY] = "major faults and reclaim; --view wait and --view memory show where",
	[STATE_LOCK] = "waiting for other threads; --view holders and --view wakers show which",
	[STATE_NETWORK] = "waiting on sockets; --view network shows for whom",
	[STATE_POLL] = "waiting for events, with work to do; --view wait shows where",
	[STATE_SLEEP] = "timed sleeps; --view wait shows where",
	[STATE_OTHER] = "pipes, children and the rest; --view wait shows where",
};
/* clang-format on */

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100 * (double)part / (double)whole : 0;
}

static void print_holders(FILE *out, const struct accounts *accounts)
{
	uint64_t held_ns = 0;

	vec_each (holder, &accounts->holders)
		held_ns += holder->held_ns;
	for (size_t i = 0; i < MIN(accounts->holders.count, MAX_HOLDERS); i++) {
		const struct holder *holder = &accounts->holders.items[i];
		double share =
			percent(holder->held_ns, MAX(held_ns, accounts->state_ns[STATE_RUNQUEUE]));

		if (share < 1)
			return;
		fprintf(out, "%s%s%s", i ? ", " : ", held by ",
			holder->is_own ? "own threads of " : "", holder->name);
		if (holder->tgid && !holder->is_own)
			fprintf(out, " (PID %" PRIu64 ")", holder->tgid);
		fprintf(out, " %.0f%%", share);
	}
}

static uint64_t busy_ns(const uint64_t state_ns[STATE_COUNT], const uint64_t idle_ns[STATE_COUNT],
			enum state state)
{
	return state_ns[state] - MIN(state_ns[state], idle_ns[state]);
}

static void print_idle(FILE *out, const struct accounts *accounts)
{
	double share = percent(SUM(accounts->idle_ns), SUM(accounts->state_ns));
	size_t count = 0;

	if (share < 0.5)
		return;
	vec_each (thread, &accounts->threads)
		count += percent(SUM(thread->idle_ns), thread->lifetime_ns) >= 99;
	fprintf(out, "  %-9s %3.0f%% %8s  waiting for work", "idle", share,
		duration_text(SUM(accounts->idle_ns)).text);
	if (count)
		fprintf(out, "; %zu thread%s did next to nothing else", count, plural(count));
	fputc('\n', out);
}

/* Idle time is taken out of the states, and comes last. */
static void print_states(FILE *out, const struct profile *profile)
{
	const struct accounts *accounts = &profile->accounts;
	uint64_t total_ns = SUM(accounts->state_ns), left_ns[STATE_COUNT];

	fprintf(out, "\nWall time of %zu thread%s: %s\n", accounts->threads.count,
		plural(accounts->threads.count), duration_text(total_ns).text);
	for (enum state state = STATE_CPU; state < STATE_COUNT; state++)
		left_ns[state] = busy_ns(accounts->state_ns, accounts->idle_ns, state);
	for (uint64_t all_busy_ns = SUM(left_ns);;) {
		enum state state = STATE_CPU;

		for (enum state other = STATE_CPU; other < STATE_COUNT; other++)
			state = left_ns[other] > left_ns[state] ? other : state;

		double share = percent(left_ns[state], all_busy_ns);

		if (share < 0.5 || percent(left_ns[state], total_ns) < 0.05)
			break;
		fprintf(out, "  %-9s %3.0f%% %8s", state_names[state],
			percent(left_ns[state], total_ns), duration_text(left_ns[state]).text);
		if (share >= NOTABLE_PERCENT && !(state == STATE_CPU && profile->view == VIEW_CPU))
			fprintf(out, "  %s", explanations[state]);
		if (share >= NOTABLE_PERCENT && state == STATE_RUNQUEUE)
			print_holders(out, accounts);
		if (state == STATE_CPU && steal_is_notable(accounts->steal))
			fputs("  (with steal)", out);
		fputc('\n', out);
		left_ns[state] = 0;
	}
	print_idle(out, accounts);
	print_causes(out, accounts,
		     profile->view == VIEW_WAIT || profile->view == VIEW_WALL ? MANY_CAUSES
									      : FEW_CAUSES);
}

static bool has_several_processes(const struct accounts *accounts)
{
	vec_each (process, &accounts->processes)
		if (process->tgid != accounts->processes.items->tgid)
			return true;
	return false;
}

/* Ends the line. */
static void print_title(FILE *out, const char *title, const char *name)
{
	AUTO_FREE char *brief = text_abridged(*title ? title : name, MAX_TITLE_BYTES);

	fprintf(out, "%s\n", brief);
}

void print_arguments(FILE *out, const struct profile *profile)
{
	const struct process_account *process = profile->accounts.processes.items;

	if (!process || !*process->title || has_several_processes(&profile->accounts) ||
	    strstr(profile->sources.items->target, path_name(process->title)))
		return;
	fputs("Process: ", out);
	print_title(out, process->title, process->name);
}

static void print_workload(FILE *out, const struct workload *workload)
{
	const char *separator = "";

	for (size_t i = 1; i <= WORKLOAD_LABELS; i++) {
		size_t label = i % WORKLOAD_LABELS; /* the unit comes last */

		if (!*workload->names[label])
			continue;
		fprintf(out, "%s%s %s", separator, workload_label_names[label],
			workload->names[label]);
		separator = ", ";
	}
}

/* A terminal's session is a unit too, and says nothing. */
static void print_workloads(FILE *out, const struct accounts *accounts)
{
	const struct workload_account *rows = accounts->workloads.items;
	size_t count = accounts->workloads.count;

	if (count == 1 && (*rows->workload.names[WORKLOAD_CONTAINER] ||
			   text_ends(rows->workload.names[WORKLOAD_UNIT], ".service"))) {
		fputs(rows->processes < accounts->processes.count ? "\nPart of it runs in "
								  : "\nIt runs in ",
		      out);
		print_workload(out, &rows->workload);
		fputs(".\n", out);
	}
	if (count < 2)
		return;
	fprintf(out, "\n  %8s %9s  in\n", "CPU time", "processes");
	for (size_t i = 0; i < MIN(count, MAX_PROCESSES); i++) {
		fprintf(out, "  %8s %9" PRIu64 "  ", duration_text(rows[i].cpu_ns).text,
			rows[i].processes);
		print_workload(out, &rows[i].workload);
		fputc('\n', out);
	}
	print_more(out, MAX_PROCESSES, count, "containers and units");
}

static void print_processes(FILE *out, const struct accounts *accounts)
{
	print_workloads(out, accounts);
	if (!has_several_processes(accounts))
		return;
	fprintf(out, "\n  %8s %7s  process\n", "CPU time", "PID");
	for (size_t i = 0; i < MIN(accounts->processes.count, MAX_PROCESSES); i++) {
		const struct process_account *process = &accounts->processes.items[i];

		fprintf(out, "  %8s %7" PRIu64 "  ", duration_text(process->cpu_ns).text,
			process->tgid);
		print_title(out, process->title, process->name);
	}
	print_more(out, MAX_PROCESSES, accounts->processes.count, "processes");
}

static void print_threads(FILE *out, const struct accounts *accounts)
{
	bool has_titles = has_several_processes(accounts);

	fprintf(out, "\n  %-15s %7s %9s", "thread", "TID", "lifetime");
	for (enum state state = STATE_CPU; state < STATE_COUNT; state++)
		if (busy_ns(accounts->state_ns, accounts->idle_ns, state))
			fprintf(out, " %9s", state_names[state]);
	fprintf(out, " %9s%s\n", "idle", has_titles ? "  process" : "");
	for (size_t i = 0; i < MIN(accounts->threads.count, MAX_THREADS); i++) {
		const struct thread_account *thread = &accounts->threads.items[i];

		fprintf(out, "  %-15s %7" PRIu64 " %9s", thread->name, thread->tid,
			duration_text(thread->lifetime_ns).text);
		for (enum state state = STATE_CPU; state < STATE_COUNT; state++)
			if (busy_ns(accounts->state_ns, accounts->idle_ns, state))
				fprintf(out, " %8.1f%%",
					percent(busy_ns(thread->state_ns, thread->idle_ns, state),
						thread->lifetime_ns));
		fprintf(out, " %8.1f%%%s", percent(SUM(thread->idle_ns), thread->lifetime_ns),
			has_titles ? "  " : "\n");
		if (has_titles)
			print_title(out, thread->title, thread->process);
	}
	print_more(out, MAX_THREADS, accounts->threads.count, "threads");
}

static void print_files(FILE *out, const struct accounts *accounts)
{
	if (accounts->files.count)
		fprintf(out, "\n  %8s %8s  file, by the time of its requests\n", "reading",
			"writing");
	for (size_t i = 0; i < MIN(accounts->files.count, MAX_FILES); i++) {
		const struct file_account *file = &accounts->files.items[i];

		fprintf(out, "  %8s %8s  %s\n", duration_text(file->time_ns[IO_READ]).text,
			duration_text(file->time_ns[IO_WRITE]).text, file->path);
	}
	print_more(out, MAX_FILES, accounts->files.count, "files");
}

void print_accounts(FILE *out, const struct profile *profile)
{
	const struct accounts *accounts = &profile->accounts;

	if (profile->view == VIEW_IO)
		print_disks(out, accounts);
	else if (profile->view == VIEW_MEMORY)
		print_memory(out, accounts);
	else if (profile->view == VIEW_ALLOC || profile->view == VIEW_LEAKS)
		print_heap(out, profile);
	else if (profile->view == VIEW_NETWORK)
		print_peers(out, accounts);
	else if (accounts->traces & TRACE_WAITS)
		print_states(out, profile);
	else
		fprintf(out, "Wall time: not measured%s.\n",
			accounts->refused & TRACE_WAITS
				? ""
				: "; record without --cpu-only to see waits");
	if (profile->view == VIEW_CPU)
		print_processes(out, accounts);
	else if (profile->view == VIEW_WALL || profile->view == VIEW_WAIT)
		print_threads(out, accounts);
	else if (profile->view == VIEW_WAKERS)
		print_wakeups(out, profile);
	else if (profile->view == VIEW_HOLDERS)
		print_locks(out, accounts);
	else if (profile->view == VIEW_IO)
		print_files(out, accounts);
}
