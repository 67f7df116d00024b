#include "capture/timers.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/random.h"
#include "capture/perf_event.h"

/* A draw lasts at least this long, and this many samples, on average. */
#define DRAW_SECONDS 0.5
#define DRAW_SAMPLES 50.0

struct timers {
	struct perf_events sets[2];
	uint64_t periods_ns[2];
	double rate_hz;
	uint64_t next_draw_ns;
	uint64_t random;
};

/* Returns how long the new periods are to last. */
static uint64_t draw(struct timers *timers)
{
	double mean_s = MAX(DRAW_SECONDS, DRAW_SAMPLES / timers->rate_hz);
	/* Setting a period restarts a timer, which on average costs each of the two half a tick. */
	double rate_hz = timers->rate_hz + 1 / mean_s;
	double share = random_between(&timers->random, 0.27, 0.47);

	timers->periods_ns[0] = (uint64_t)((double)NS_PER_S / (rate_hz * share));
	timers->periods_ns[1] = (uint64_t)((double)NS_PER_S / (rate_hz * (1 - share)));
	return (uint64_t)(random_between(&timers->random, 0.5, 1.5) * mean_s * (double)NS_PER_S);
}

static int open_set(struct perf_events *set, uint64_t period_ns, int program_fd, struct error *err)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = period_ns,
		.disabled = 1,
		.exclude_idle = 1,
	};

	if (perf_events_open(set, &attr, "open a sampling timer", err))
		return error_result(err);

	int result = perf_events_control(set, PERF_EVENT_IOC_SET_BPF, (uintptr_t)program_fd);

	return result ? fail(err, -result, "cannot attach to the sampling timers: %m") : 0;
}

struct timers *timers_open(uint32_t rate_hz, int program_fd, struct error *err)
{
	CLEANUP(timers_cleanup) struct timers *timers = alloc_zeroed(1, sizeof(*timers));
	int64_t limit_hz;

	/* Beyond its limit the kernel would skip samples, and nothing would count them. */
	if (file_number(&limit_hz, "/proc/sys/kernel/perf_event_max_sample_rate") &&
	    rate_hz > limit_hz) {
		error_set(
			err, ERANGE,
			"the kernel allows %" PRId64
			" samples a second, not %u; lower -F, or raise the sysctl kernel.perf_event_max_sample_rate",
			limit_hz, rate_hz);
		return NULL;
	}
	timers->rate_hz = rate_hz;
	timers->random = monotonic_ns();
	draw(timers);
	for (size_t i = 0; i < ARRAY_SIZE(timers->sets); i++)
		if (open_set(&timers->sets[i], timers->periods_ns[i], program_fd, err))
			return NULL;
	return TAKE(timers);
}

static void control(struct timers *timers, unsigned long request)
{
	for (size_t i = 0; i < ARRAY_SIZE(timers->sets); i++)
		perf_events_control(
			&timers->sets[i], request,
			request == PERF_EVENT_IOC_PERIOD ? (uintptr_t)&timers->periods_ns[i] : 0);
}

uint64_t timers_shuffle(struct timers *timers, uint64_t now_ns)
{
	if (now_ns >= timers->next_draw_ns) {
		timers->next_draw_ns = now_ns + draw(timers);
		control(timers, PERF_EVENT_IOC_PERIOD);
	}
	return timers->next_draw_ns;
}

void timers_start(struct timers *timers)
{
	timers_shuffle(timers, monotonic_ns());
	control(timers, PERF_EVENT_IOC_ENABLE);
}

void timers_stop(struct timers *timers)
{
	control(timers, PERF_EVENT_IOC_DISABLE);
}

void timers_free(struct timers *timers)
{
	if (!timers)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(timers->sets); i++)
		perf_events_close(&timers->sets[i]);
	free(timers);
}
