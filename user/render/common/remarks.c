#include "render/common/remarks.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"

/* With fewer, a share of one half is uncertain by more than ten points. */
#define ENOUGH_SAMPLES    100
#define MAX_BOUNDS        10
#define MAX_DEADLOCKS     10
#define MAX_STUCK_THREADS 6

void remark_on_losses(struct remarks *remarks, const struct record_progress *losses,
		      const uint64_t cuts[CUT_COUNT])
{
	if (losses->samples_lost)
		vec_push(
			remarks,
			alloc_printf(
				"%" PRIu64
				" lost sample%s: that time is missing. If the recorder could not keep up, lower -F.",
				losses->samples_lost, plural(losses->samples_lost)));
	if (losses->mappings_lost)
		vec_push(
			remarks,
			alloc_printf(
				"%" PRIu64
				" lost report%s of new processes or mappings: stacks from that time are truncated where their code is in doubt.",
				losses->mappings_lost, plural(losses->mappings_lost)));
	if (losses->threads_lost)
		vec_push(remarks,
			 alloc_printf("%" PRIu64
				      " thread%s not followed: the kernel had no room for more.",
				      losses->threads_lost, plural(losses->threads_lost)));
	if (losses->traces_lost)
		vec_push(
			remarks,
			alloc_printf(
				"%" PRIu64
				" lost event%s of waits, I/O or memory: the recorder could not keep up.",
				losses->traces_lost, plural(losses->traces_lost)));
	for (enum stack_cut cut = CUT_NONE + 1; cut < CUT_COUNT; cut++)
		if (cuts[cut])
			vec_push(remarks,
				 alloc_printf("%" PRIu64 " truncated stack%s: %s.", cuts[cut],
					      plural(cuts[cut]), stack_cut_phrase(cut)));
}

static bool is_blocked(const struct accounts *accounts)
{
	return accounts->deadlocks.count ||
	       (accounts->locks.count && accounts->locks.items->waited_ns > NS_PER_S / 10);
}

static void remark_on_count(struct remarks *remarks, const struct profile *profile)
{
	uint64_t count = profile->samples_kept;
	const char *cure =
		profile->is_filtered || profile->is_focused
			? "Widen the selection, record for longer, or sample faster with -F."
			: "Record for longer, or sample faster with -F.";

	if (!count && (profile->left_out || profile->unfocused))
		return;
	if (!count && is_blocked(&profile->accounts))
		vec_push(
			remarks,
			alloc_text("No samples: the target was blocked; --view wait shows where."));
	else if (!count)
		vec_push(
			remarks,
			alloc_printf(
				"No samples: the target was idle, or ran too briefly to be seen. %s",
				cure));
	else if (count < ENOUGH_SAMPLES)
		vec_push(remarks,
			 alloc_printf("Too few samples (%" PRIu64
				      ") to be precise: a share may be off by %.0f points. %s",
				      count, 100 / sqrt((double)count), cure));
}

void remark_on_steal(struct remarks *remarks, struct steal steal)
{
	if (steal_is_notable(steal))
		vec_push(
			remarks,
			alloc_printf(
				"The hypervisor took %.0f%% of the time that this machine's CPUs were busy (%s of steal). Threads count as running or ready meanwhile, so the wall times of cpu and runqueue include their share of it.",
				100 * steal.stolen_ns / steal.wanted_ns,
				seconds_text(steal.stolen_ns / 1e9).text));
}

/* Timers cannot fire on a stolen CPU, nor while interrupts are off, as in part of every wake-up. */
static void remark_on_shortfall(struct remarks *remarks, const struct profile *profile)
{
	double sampled = (double)profile_total(profile),
	       running = (double)profile->accounts.state_ns[STATE_CPU];
	double noise = 3 * sqrt(running * (double)profile->sample_weight);
	double stolen = profile->accounts.steal.stolen_ns / (running - sampled);

	if (!(profile->accounts.traces & TRACE_WAITS) || profile->is_filtered ||
	    profile->is_focused || profile->samples_lost ||
	    running - sampled <= MAX(running / 10, noise))
		return;
	vec_push(
		remarks,
		alloc_printf(
			"The samples cover %.0f%% of the time on a CPU: %s.",
			100 * sampled / running,
			stolen >= 0.75 ? "no sample is taken while the hypervisor steals the CPU"
			: stolen >= 0.25
				? "none is taken while the hypervisor steals the CPU, and very short bursts of work partly escape the timer"
				: "very short bursts of work partly escape the timer. --view wall has all of it"));
}

static void remark_on_calls(struct remarks *remarks, const struct profile *profile)
{
	size_t bounds = 0;

	vec_each (function, &profile->functions) {
		if (function->counting < CALLS_AT_LEAST || ++bounds > MAX_BOUNDS)
			continue;
		vec_push(remarks,
			 alloc_printf("%s: %s, at least %" PRIu64 " call%s.",
				      function->counting == CALLS_TOO_HOT ? "Too hot to count"
									  : "Counted only in part",
				      function->name, function->calls, plural(function->calls)));
	}
	if (bounds > MAX_BOUNDS)
		vec_push(
			remarks,
			alloc_printf(
				"%zu more functions have only a lower bound, which --format json gives.",
				bounds - MAX_BOUNDS));
	if (profile->counts_apply && !profile->calls.count)
		vec_push(remarks, alloc_text("No function that was counted was called."));
	if (profile->has_counts && (profile->is_filtered || profile->is_focused))
		vec_push(
			remarks,
			alloc_text(
				"Calls are counted for the whole recording, so a part of it has no counts."));
}

static void remark_on_focus(struct remarks *remarks, const struct profile *profile)
{
	double kept = (double)profile_total(profile), whole = kept + (double)profile->unfocused;

	if (!profile->is_focused || !whole)
		return;
	if (!kept)
		vec_push(
			remarks,
			alloc_text(
				"No stack is left by --focus and --ignore. They take extended regular expressions, in which case matters and ( [ . * + need a backslash."));
	else
		vec_push(
			remarks,
			alloc_printf(
				"The stacks that --focus and --ignore leave have %.1f%% of the %s. Functions' shares are of those stacks; the summaries are of all.",
				100 * kept / whole, profile_subject(profile)));
}

static char *cure_for_unnamed(const struct unnamed_module *module)
{
	if (!*module->build_id)
		return alloc_text(
			"It has no build ID by which to find its symbols, so record a build that is not stripped.");
	if (module->debug_package)
		return alloc_printf(
			"To name them, install %s and add --symbols /usr/lib/debug, or use --debuginfod.",
			module->debug_package);
	if (text_starts(module->path, "/usr/") || path_is_system(module->path))
		return alloc_text(
			"To name them, use --debuginfod, or put its package's -dbgsym or -debuginfo files in a folder and add --symbols DIR.");
	return alloc_text(
		"To name them, put its debug file or a copy that is not stripped in a folder, and add --symbols DIR.");
}

static void remark_on_unnamed(struct remarks *remarks, const struct profile *profile,
			      const struct unnamed_module *module)
{
	AUTO_FREE char *cure = cure_for_unnamed(module);

	vec_push(remarks,
		 alloc_printf("%.0f%% of the %s is in unnamed functions of %s. %s",
			      100 * (double)module->weight / (double)profile_total(profile),
			      profile_subject(profile), path_name(module->path), cure));
}

static void remark_on_deadlock(struct remarks *remarks, const struct deadlock *deadlock)
{
	char *text = NULL;
	size_t size, count = deadlock->threads.count;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		alloc_exhausted();
	fputs(deadlock->is_certain ? "Deadlock:" : "Possible deadlock:", out);
	for (size_t i = 0; i < MIN(count, MAX_STUCK_THREADS); i++) {
		const struct stuck_thread *thread = &deadlock->threads.items[i];

		fprintf(out, "%s %s (TID %" PRIu64 ") has waited %s in %s for a %s", i ? ";" : "",
			thread->name, thread->tid, duration_text(thread->waited_ns).text,
			thread->function ?: "[unknown]", thread->kind);
		if (thread->owner_tid)
			fprintf(out, " that TID %" PRIu64 " holds", thread->owner_tid);
	}
	if (count > MAX_STUCK_THREADS)
		fprintf(out, "; and %zu more, which --format json lists",
			count - MAX_STUCK_THREADS);
	fputs(deadlock->is_certain
		      ? "."
		      : ". Nobody released those locks, and they do not name their holders.",
	      out);
	fclose(out);
	vec_push(remarks, text);
}

void remark_on_profile(struct remarks *remarks, const struct profile *profile)
{
	struct record_progress losses = {
		.samples_lost = profile->samples_lost,
		.mappings_lost = profile->mappings_lost,
		.threads_lost = profile->threads_lost,
		.traces_lost = profile->traces_lost,
	};

	for (size_t i = 0; i < MIN(profile->accounts.deadlocks.count, MAX_DEADLOCKS); i++)
		remark_on_deadlock(remarks, &profile->accounts.deadlocks.items[i]);
	if (profile->left_out)
		vec_push(
			remarks,
			alloc_printf(
				"The target already had %" PRIu64
				" other process%s below it, which %s not recorded and may do the work. Record again with --tree.",
				profile->left_out, profile->left_out == 1 ? "" : "es",
				profile->left_out == 1 ? "was" : "were"));
	if (profile->view == VIEW_CPU) {
		remark_on_count(remarks, profile);
		remark_on_shortfall(remarks, profile);
	} else if (!profile_total(profile) && !profile->unfocused) {
		vec_push(remarks, alloc_printf("No %s %s recorded.", profile_subject(profile),
					       profile->event ? "were" : "was"));
	}
	if (profile->view != VIEW_IO && profile_unit(profile) == IN_NANOSECONDS)
		remark_on_steal(remarks, profile->accounts.steal);
	remark_on_focus(remarks, profile);
	vec_each (module, &profile->unnamed)
		remark_on_unnamed(remarks, profile, module);
	remark_on_calls(remarks, profile);
	remark_on_losses(remarks, &losses, profile->cuts);
	vec_each (note, &profile->notes)
		vec_push(remarks, alloc_printf("While recording: %s.", *note));
}

void remarks_release(struct remarks *remarks)
{
	vec_each (remark, remarks)
		free(*remark);
	vec_free(remarks);
}
