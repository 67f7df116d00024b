/* The device is slower, and not because more is asked of it. */
#include "analysis/inquiry.h"

/* A disk that others keep this busy is slow for a reason of its own. */
#define MAX_RIVAL_SHARE 0.4
/* So is one that is asked for this much more than the peers' are. */
#define MAX_TRAFFIC 1.5

static bool is_asked_more(const struct inquiry *inquiry)
{
	const struct standing *of = inquiry->of;
	double load = of[METRIC_LOAD].is_known ? of[METRIC_LOAD].ratio : 1;

	return fmax(of[METRIC_REQUESTS].ratio, of[METRIC_DISK_BYTES].ratio) * fmax(load, 1) >=
	       MAX_TRAFFIC;
}

/* A request's time includes some of the CPU's, in the driver and in the kernel's threads. */
static bool is_held_by_cpu(const struct inquiry *inquiry)
{
	const struct standing *of = inquiry->of;
	double strain = of[METRIC_CPU].ratio / inquiry->cpu_left;

	return (has_found(inquiry, VERDICT_CPU_CONTENDED) &&
		excess(inquiry, METRIC_NEIGHBOURS) > excess(inquiry, METRIC_DISK) / 2) ||
	       of[METRIC_DEVICE].ratio < metric_meanings[METRIC_DEVICE].min_effect * strain;
}

static bool has_slow_probe(const struct inquiry *inquiry)
{
	return inquiry->of[METRIC_OF_PROBE(PROBE_SYNC)].is_high ||
	       inquiry->of[METRIC_OF_PROBE(PROBE_READ)].is_high;
}

static void cite_disk(struct inquiry *inquiry)
{
	const struct main_disk *disk = &inquiry->summary->disk;

	cite(inquiry, METRIC_DISK, mostly_in(inquiry, &inquiry->summary->disk_site));
	cite(inquiry, METRIC_DEVICE,
	     phrase(inquiry, "on %s%s%s", disk->name,
		    *disk->slow_member ? ", whose slow member is " : "", disk->slow_member));
	cite(inquiry, METRIC_OF_PROBE(PROBE_SYNC), NULL);
	cite(inquiry, METRIC_OF_PROBE(PROBE_READ), NULL);
}

void rule_disk_slow(struct inquiry *inquiry)
{
	const struct standing *device = &inquiry->of[METRIC_DEVICE];
	const struct main_disk *disk = &inquiry->summary->disk;
	/* A file system on the network has no device to watch, and then the probes speak alone. */
	bool is_slower = device->is_known ? device->is_high : has_slow_probe(inquiry);

	if (!inquiry->of[METRIC_DISK].is_known)
		return;
	if (!is_dearer(inquiry, METRIC_DISK) && !is_dearer(inquiry, METRIC_MEMORY)) {
		rule_out(inquiry, phrase(inquiry, "it waits for the disk for %s",
					 contrast(inquiry, METRIC_DISK)));
	} else if (has_found(inquiry, VERDICT_IO_THROTTLED) ||
		   has_found(inquiry, VERDICT_MEMORY_PRESSURE)) {
		rule_out(inquiry, "a limit accounts for its waits for the disk");
	} else if (!is_slower) {
		if (device->is_known)
			rule_out(inquiry, phrase(inquiry, "the device takes %s for a request",
						 contrast(inquiry, METRIC_DEVICE)));
	} else if (is_held_by_cpu(inquiry)) {
		rule_out(inquiry, "a CPU that is slow or busy accounts for its waits for the disk");
	} else if (disk->rival_share > MAX_RIVAL_SHARE) {
		cite_disk(inquiry);
		cite_text(inquiry, "disk_rival",
			  phrase(inquiry, "other processes have %s of the time on %s, above all %s",
				 value_text(disk->rival_share, "share").text, disk->name,
				 disk->rival.name));
		inquiry->obstacle = phrase(
			inquiry, "stop %s, or move its I/O to another disk, and record again",
			disk->rival.name);
	} else if (is_asked_more(inquiry)) {
		cite_disk(inquiry);
		inquiry->obstacle =
			"it asks more of its disk: run `ebprof probe --dir DIR` on it and on a peer while the targets are stopped";
	} else {
		blame(inquiry,
		      (struct cause){
			      .size = excess(inquiry, METRIC_DISK) + excess(inquiry, METRIC_MEMORY),
			      .summary = phrase(inquiry, "%s is slower",
						*disk->slow_member ? disk->slow_member
						: *disk->name      ? disk->name
								   : "its file system"),
			      .next_step =
				      "replace the disk, or if it is a cloud volume check its class and burst balance; reproduce with `ebprof probe --dir DIR`",
		      });
		cite_disk(inquiry);
	}
}
