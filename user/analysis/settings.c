#include "analysis/settings.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/text.h"

#define COMM_BYTES 15 /* the kernel keeps no more of a name */
/* A recording ends a little after its time, and later still on a machine that is short of CPU. */
#define OVERRUN_S       0.4
#define OVERRUN_SHARE   0.1
#define SHORTFALL_SHARE 0.02

static int length_without_slashes(const char *path)
{
	size_t length = strlen(path);

	while (length && path[length - 1] == '/')
		length--;
	return (int)length;
}

/* The recording has the cgroup's folder, of which --cgroup may give only what follows the mount. */
static bool is_of_cgroup(const char *target, const char *cgroup)
{
	static const char *const mounts[] = { "", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/" };
	AUTO_FREE char *printable = text_printable(cgroup);
	AUTO_FREE char *recorded = alloc_printf("%.*s", length_without_slashes(target), target);
	bool is_same = false;

	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		AUTO_FREE char *asked = alloc_printf("cgroup %s%s", mounts[i],
						     printable + (i && *printable == '/'));

		asked[length_without_slashes(asked)] = 0;
		is_same |= text_equal(asked, recorded);
	}
	return is_same;
}

static bool is_of_processes(const char *target, const char *comm)
{
	AUTO_FREE char *beginning = alloc_printf("%.*s (PID ", COMM_BYTES, comm);
	AUTO_FREE char *printable = text_printable(beginning);

	return text_starts(target, printable);
}

static bool is_of_target(const char *target, const struct record_settings *settings)
{
	if (settings->comm || settings->cgroup)
		return settings->comm ? is_of_processes(target, settings->comm)
				      : is_of_cgroup(target, settings->cgroup);

	AUTO_FREE char *asked = alloc_printf("%s %s", settings->unit ? "unit" : "container",
					     settings->unit ?: settings->container);

	return text_equal(target, asked);
}

/* Where the kernel limits the rate, the recorder notes the one that it was asked for. */
static bool was_asked_for_rate(const struct summary *summary, uint64_t rate_hz)
{
	AUTO_FREE char *limited =
		alloc_printf("at %" PRIu64 " Hz, not %" PRIu64 ":", summary->rate_hz, rate_hz);

	vec_each (note, &summary->warnings.notes)
		if (strstr(*note, limited))
			return true;
	return summary->rate_hz == rate_hz;
}

char *settings_mismatch(const struct record_settings *settings, const struct summary *summary)
{
	const char *work = metadata_fact(&summary->metadata, "work");
	AUTO_FREE char *asked_work = text_printable(settings->work);
	double asked_s = seconds(settings->duration_ns), excess_s = summary->duration_s - asked_s;

	/* Damage may have taken its start, or any part of its length. */
	if (!summary->rate_hz)
		return NULL;
	if (!is_of_target(summary->target, settings))
		return alloc_printf("is of %s, not of %s", summary->target,
				    settings->comm ?: settings->cgroup ?: settings->container ?: settings->unit);
	if (excess_s > fmax(OVERRUN_S, OVERRUN_SHARE * asked_s) ||
	    (!summary->damage && -excess_s > SHORTFALL_SHARE * asked_s))
		return alloc_printf("is %.1f s long, not %g", summary->duration_s, asked_s);
	if (!was_asked_for_rate(summary, settings->rate_hz))
		return alloc_printf("was made at %" PRIu64 " Hz, not %" PRIu64, summary->rate_hz,
				    settings->rate_hz);
	if (*work && !text_equal(work, asked_work))
		return alloc_printf("was made with --work %s, not %s", work, asked_work);
	return summary->is_cpu_only ? alloc_text("was made with --cpu-only") : NULL;
}
