#include "fleet/fleet.h"

#include "base/clock.h"

#define STEP_MS 100
/*
 * By default sshd turns away some of the connections past ten that are logging in, and a jump host
 * sees them all.
 */
#define MAX_LOGINS 8
#define LOGIN_NS   (3 * NS_PER_S)
/*
 * One host probes at a time for every so many in the batch, so that a batch takes about a minute at
 * most.
 */
#define HOSTS_PER_PROBE 32

/* Returns how many are active. */
static size_t count_stages(struct fleet *fleet)
{
	size_t *counts = fleet->counts;

	memset(counts, 0, sizeof(fleet->counts));
	vec_each (visit, &fleet->visits)
		counts[visit->stage]++;
	return fleet->visits.count - counts[VISIT_PENDING] - counts[VISIT_DONE] -
	       counts[VISIT_FAILED];
}

/* Takes up to `most` visits on from a stage. */
static void advance(struct fleet *fleet, enum visit_stage stage, size_t most)
{
	vec_each (visit, &fleet->visits) {
		if (visit->stage != stage || !most)
			continue;
		most--;
		(stage == VISIT_PENDING ? visit_start : visit_go)(visit);
	}
}

/* One that has taken longer is probably down, and should not hold up the rest. */
static size_t free_logins(const struct fleet *fleet)
{
	uint64_t now_ns = monotonic_ns();
	size_t left = MAX_LOGINS;

	vec_each (visit, &fleet->visits)
		left -= left && visit->stage == VISIT_CONNECTING &&
			now_ns - visit->began_ns < LOGIN_NS;
	return left;
}

static void pace(struct fleet *fleet, size_t active)
{
	const size_t *counts = fleet->counts;
	size_t probes = 1 + (MIN(fleet->parallel, fleet->visits.count) - 1) / HOSTS_PER_PROBE;

	fleet->is_recording &= active != 0;
	if (fleet->is_recording) {
		if (!counts[VISIT_RECORDING])
			advance(fleet, VISIT_RECORDED, probes - counts[VISIT_PROBING]);
	} else if (counts[VISIT_PENDING] && active < fleet->parallel) {
		size_t logins = free_logins(fleet);

		advance(fleet, VISIT_PENDING, MIN(fleet->parallel - active, logins));
	} else if (active && counts[VISIT_READY] == active) {
		fleet->is_recording = true;
		fleet->started_ns = monotonic_ns();
		advance(fleet, VISIT_READY, active);
	}
}

static void wait_for_any(const struct fleet *fleet, int wake_fd)
{
	VEC(struct pollfd) fds = {};

	vec_push(&fds, { wake_fd, POLLIN, 0 });
	vec_each (visit, &fleet->visits) {
		if (!visit_is_active(visit))
			continue;

		size_t first = fds.count;

		vec_extend(&fds, first + VISIT_FDS);
		visit_watch(visit, fds.items + first);
	}
	poll(fds.items, fds.count, STEP_MS);
	vec_free(&fds);
}

bool fleet_step(struct fleet *fleet, int wake_fd)
{
	size_t active = count_stages(fleet);

	if (!active && (fleet->is_stopping || !fleet->counts[VISIT_PENDING]))
		return false;
	if (!fleet->is_stopping)
		pace(fleet, active);
	wait_for_any(fleet, wake_fd);
	vec_each (visit, &fleet->visits)
		if (visit_is_active(visit))
			visit_step(visit);
	count_stages(fleet);
	return true;
}

void fleet_stop(struct fleet *fleet)
{
	vec_each (visit, &fleet->visits) {
		if (fleet->is_stopping)
			visit_fail(visit, "interrupted");
		else
			visit_stop(visit);
	}
	fleet->is_stopping = true;
}

void fleet_release(struct fleet *fleet)
{
	vec_each (visit, &fleet->visits)
		visit_release(visit);
	vec_free(&fleet->visits);
}
