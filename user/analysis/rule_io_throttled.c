/* A cgroup's limit holds its requests back before the disk sees them. */
#include "analysis/inquiry.h"

/*
 * How much of the extra wait the limit must be seen to cause. With many threads, only part of it is
 * seen.
 */
#define MIN_SHARE 0.1

void rule_io_throttled(struct inquiry *inquiry)
{
	bool waits = is_dearer(inquiry, METRIC_DISK) || is_dearer(inquiry, METRIC_MEMORY);
	double size = excess(inquiry, METRIC_DISK) + excess(inquiry, METRIC_MEMORY);
	const char *limit = own_fact(inquiry, "limit.io");
	/*
	 * Requests that the kernel's threads send on its behalf are held without our seeing whose
	 * they are.
	 */
	bool is_only_suspect = other_fact(inquiry, "limit.io") && !text_equal(limit, "none") &&
			       !inquiry->of[METRIC_DEVICE].is_high &&
			       !has_found(inquiry, VERDICT_MEMORY_PRESSURE);

	if (!inquiry->of[METRIC_LIMITED].is_known)
		return;
	if (!waits || !(excess(inquiry, METRIC_LIMITED) >= MIN_SHARE * size || is_only_suspect)) {
		rule_out(inquiry, inquiry->of[METRIC_LIMITED].value
					  ? phrase(inquiry, "an I/O limit holds it for %s",
						   contrast(inquiry, METRIC_LIMITED))
					  : "no I/O limit held it");
		return;
	}
	blame(inquiry,
	      (struct cause){
		      .size = size,
		      .summary = "its cgroup's I/O limit holds its requests back",
		      .next_step = "raise or remove the limit (io.max or blkio.throttle.*)",
	      });
	cite(inquiry, METRIC_LIMITED, mostly_in(inquiry, &inquiry->summary->disk_site));
	cite(inquiry, METRIC_DEVICE, NULL);
	cite_fact(inquiry, "limit.io");
}
