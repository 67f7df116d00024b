/* The device is slower, and not because more is asked of it. */
#include "analysis/inquiry.h"

/*
 * A disk that others keep this busy, or that is asked for this much more than the peers' are, has a
 * reason to be slow.
 */
#define MAX_RIVAL_SHARE 0.6
#define MAX_TRAFFIC     1.5
/* Another process is named if it has this much of the disk's time. */
#define MIN_RIVAL_SHARE 0.1

static bool is_busier(const struct inquiry *inquiry)
{
	const struct standing *of = inquiry->of;

	return inquiry->summary->disk.rival_share > MAX_RIVAL_SHARE ||
	       fmax(of[METRIC_DEVICE_REQUESTS].ratio, of[METRIC_DEVICE_BYTES].ratio) >=
		       MAX_TRAFFIC ||
	       fmax(of[METRIC_REQUESTS].ratio, of[METRIC_DISK_BYTES].ratio) >= MAX_TRAFFIC;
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

static void explain_traffic(struct inquiry *inquiry)
{
	const struct main_disk *disk = &inquiry->summary->disk;

	cite_disk(inquiry);
	cite(inquiry, METRIC_DEVICE_REQUESTS, NULL);
	cite(inquiry, METRIC_DEVICE_BYTES, NULL);
	if (disk->rival_share < MIN_RIVAL_SHARE) {
		inquiry->suspicion = "its disk is slower, but also busier";
		inquiry->obstacle =
			"run `ebprof probe --dir DIR` on it and on a peer while their disks are quiet";
		return;
	}
	inquiry->suspicion =
		phrase(inquiry, "its disk is slower, but %s keeps it busy", disk->rival.name);
	inquiry->obstacle = phrase(
		inquiry,
		"stop %s, or move its I/O off %s, and record again; `ebprof report --view io` shows what it does",
		disk->rival.name, disk->name);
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
		rule_out(inquiry, phrase(inquiry, "time waiting for the disk is %s",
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
	} else if (is_busier(inquiry)) {
		explain_traffic(inquiry);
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
