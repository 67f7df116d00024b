#include "render/profile/waits_text.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "render/common/paragraph.h"

#define MAX_ROWS 12
/* A cause is left out if it is less than this part of the time in which threads had work. */
#define NOTABLE_SHARE 0.02

static const char *phrase_of(const char *cause)
{
	static const char *const phrases[][2] = {
		{ CAUSE_LOCK, "for a lock" },
		{ CAUSE_MONITOR, "for a monitor" },
		{ CAUSE_GIL, "for the GIL" },
		{ CAUSE_GVL, "for the GVL" },
		{ CAUSE_CONDITION, "for another thread" },
		{ CAUSE_PEER, "for a peer" },
		{ "runqueue", "for a CPU" },
		{ "throttled", "for its CPU quota" },
		{ "disk", "for storage" },
		{ "memory", "for memory" },
		{ "poll", "for an event" },
		{ "sleep", "asleep" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(phrases); i++)
		if (text_equal(cause, phrases[i][0]))
			return phrases[i][1];
	return "blocked";
}

static void print_slowest_peer(FILE *out, const struct accounts *accounts, uint64_t least_ns)
{
	const struct peer_account *peer = accounts->peers.items;

	if (!peer || traffic_awaited_ns(&peer->traffic) < least_ns)
		return;

	const struct traffic *traffic = &peer->traffic;

	fprintf(out, "Peer awaited most: %s, for %s", peer->name,
		duration_text(traffic_awaited_ns(traffic)).text);
	if (traffic->replies)
		fprintf(out, ", at %s a reply",
			duration_text((traffic->reply_ns + traffic->rest_ns) / traffic->replies)
				.text);
	/* Some request is always on its way as a recording ends. */
	if (traffic->unanswered_ns > traffic_awaited_ns(traffic) / 10)
		fprintf(out, ", with %" PRIu64 " request%s unanswered", traffic->unanswered,
			plural(traffic->unanswered));
	if (peer->asker)
		fprintf(out, ", asked by %s", peer->asker);
	fputs("; see --view network.\n", out);
}

void print_causes(FILE *out, const struct accounts *accounts, size_t most)
{
	uint64_t busy_ns =
		SUM(accounts->state_ns) - MIN(SUM(accounts->state_ns), SUM(accounts->idle_ns));
	uint64_t least_ns = MAX((uint64_t)(NOTABLE_SHARE * (double)busy_ns), 50 * NS_PER_MS);

	for (size_t i = 0; i < MIN(accounts->waits.count, most); i++) {
		const struct wait_cause *cause = &accounts->waits.items[i];

		if (cause->time_ns < least_ns)
			break;
		if (!i)
			fputs("Threads with work to do waited most here; --view wait has their stacks:\n",
			      out);
		fprintf(out, "  %8s  %s", duration_text(cause->time_ns).text,
			phrase_of(cause->name));
		if (cause->function)
			fprintf(out, " in %s", cause->function);
		if (cause->holder)
			fprintf(out, ", held mostly by %s", cause->holder);
		fputc('\n', out);
	}
	print_slowest_peer(out, accounts, least_ns);
}

void print_wakeups(FILE *out, const struct profile *profile)
{
	uint64_t idle_ns = 0;
	size_t count = 0;

	fprintf(out, "\n  %8s  who ended the wait\n", "waited");
	vec_each (wakeup, &profile->wakeups) {
		idle_ns += wakeup->is_idle ? wakeup->weight : 0;
		if (wakeup->is_idle || count++ >= MAX_ROWS)
			continue;
		fprintf(out, "  %8s  %s <- %s%s%s\n", duration_text(wakeup->weight).text,
			wakeup->function ?: "[unknown]", wakeup->waker,
			wakeup->waker_function ? ": " : "", wakeup->waker_function ?: "");
	}
	print_more(out, MAX_ROWS, count, "pairs");
	if (idle_ns)
		fprintf(out, "  %8s  idle; --format folded shows what brought the work\n",
			duration_text(idle_ns).text);
}

static void print_lock(FILE *out, const struct lock_account *lock)
{
	fprintf(out, "  %8s  %s", duration_text(lock->waited_ns).text, lock->kind);
	if (lock->address)
		fprintf(out, " 0x%" PRIx64, lock->address);
	fprintf(out, " of %s", lock->process);
	if (lock->waiter)
		fprintf(out, ", awaited in %s", lock->waiter);
	if (lock->holder)
		fprintf(out, ", held by %s for %.0f%%", lock->holder,
			100 * (double)lock->holder_ns / (double)lock->waited_ns);
	if (lock->holder && lock->holder_tid)
		fprintf(out, " (TID %" PRIu64 ")", lock->holder_tid);
	fputc('\n', out);
}

void print_locks(FILE *out, const struct accounts *accounts)
{
	struct lock_account others = {};

	if (accounts->locks.count)
		fprintf(out, "\n  %8s  lock\n", "waited");
	for (size_t i = 0; i < accounts->locks.count; i++) {
		const struct lock_account *lock = &accounts->locks.items[i];

		if (i < MAX_ROWS) {
			print_lock(out, lock);
			continue;
		}
		others.waited_ns += lock->waited_ns;
		others.count += lock->count;
	}
	if (others.count)
		fprintf(out, "  %8s  others: %" PRIu64 " lock%s\n",
			duration_text(others.waited_ns).text, others.count, plural(others.count));
}
