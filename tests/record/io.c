/* Block I/O: the figures are the kernel's, and the blame is right. */
#include <signal.h>

#include "support/cgroup.h"
#include "support/disk.h"

SCRATCH_SUITE(io);

Test(io, the_figures_agree_with_diskstats)
{
	const char *name = fast_disk();
	double reads = disk_statistic(name, 1), writes = disk_statistic(name, 5),
	       sectors = disk_statistic(name, 7);

	must(fmt("ebprof record sh -c 'disk write /dev/%s 300 16; disk read /dev/%s 2000'", name,
		 name));
	reads = disk_statistic(name, 1) - reads;
	writes = disk_statistic(name, 5) - writes;
	sectors = disk_statistic(name, 7) - sectors;

	json_t *report = report_json("--view io"), *disk = disk_in(report, name);
	json_t *timeline = parse_json(must("ebprof timeline --format json").out);
	double written = number_at(json_find(json_at(timeline, "series"), "name",
					     fmt("disk.%s.write", name)),
				   "mean") *
			 number_at(timeline, "duration_s");

	assert_between(number_at(disk, "requests.read"), 2000, reads);
	assert_near(number_at(disk, "requests.write"), writes, 2);
	cr_assert_eq(number_at(disk, "bytes.write"), sectors * 512);
	cr_assert_eq(number_at(disk, "errors") + number_at(disk, "limited.requests"), 0);
	assert_near(written, 300 * 16384, 30 * 16384);
	assert_stacks(report_folded("--view io"), fmt("^disk;.*\\[read %s\\]$", name), 99,
		      FROM_MAIN "load_records;");
	assert_stacks(report_folded("--view io"), fmt("^disk;.*\\[write %s\\]$", name), 99,
		      FROM_MAIN "save_records;");
}

/* Returns the disk's entry, once the target's wait is checked. */
static json_t *record_slow_reads(const char *name, const char *cgroup, double *blocked_s)
{
	*blocked_s = strtod(
		must(fmt("ebprof record %s", in_cgroup(cgroup, fmt("disk read /dev/%s 200", name))))
			.out,
		NULL);
	assert_between(*blocked_s, 1, 5);
	assert_near(weight_matching(report_folded("--view wait"),
				    FROM_MAIN "load_records;.*\\[disk\\]$") /
			    1e6,
		    *blocked_s, *blocked_s / 10);
	assert_near(weight_matching(report_folded("--view io"),
				    fmt(";main;load_records;.*\\[read %s\\]$", name)) /
			    1e6,
		    *blocked_s, *blocked_s / 10);
	assert_has(must("ebprof report").out, "--view io");
	return disk_in(report_json(""), name);
}

Test(io, a_limit_is_not_a_slow_device)
{
	const char *name = fast_disk();
	double blocked_s;
	json_t *disk = record_slow_reads(name, limit_disk(name, 100), &blocked_s);

	assert_near(number_at(disk, "limited.time_s"), blocked_s, blocked_s / 5);
	assert_between(number_at(disk, "device.total_s"), 0, blocked_s / 5);
	assert_has(must("ebprof report --view io").out, "the limit is the delay, not the device");
}

Test(io, a_slow_device_is_not_a_limit)
{
	const char *cgroup, *name = slow_disk(&cgroup);
	double blocked_s, waited_ms = disk_statistic(name, 4);
	json_t *disk = record_slow_reads(name, cgroup, &blocked_s);

	waited_ms = disk_statistic(name, 4) - waited_ms;
	assert_near(number_at(disk, "device.total_s"), blocked_s, blocked_s / 10);
	assert_near(number_at(disk, "device.total_s") + number_at(disk, "queue.total_s"),
		    waited_ms / 1000, blocked_s / 10);
	assert_between(number_at(disk, "device.p99_s"), 0.008, 0.2);
	cr_assert_eq(number_at(disk, "limited.requests"), 0);

	json_t *series = json_at(parse_json(must("ebprof timeline --format json").out), "series");

	assert_between(
		number_at(json_find(series, "name", fmt("disk.%s.utilisation", name)), "mean"), 50,
		100);
	assert_near(number_at(json_find(series, "name", fmt("disk.%s.requests", name)), "mean"),
		    100, 25);
	assert_between(number_at(json_find(series, "name", fmt("disk.%s.wait", name)), "peak"), 7,
		       30);
	assert_between(number_at(json_find(series, "name", "pressure.io"), "mean"), 20, 100);
}

Test(io, another_process_is_named_and_what_is_in_flight_is_listed)
{
	const char *cgroup, *name = slow_disk(&cgroup);
	struct job hog = start(in_cgroup(cgroup, fmt("disk write /dev/%s 20000", name)));

	start(in_cgroup(cgroup, fmt("disk write /dev/%s 20000", name)));
	must("ebprof record sleep 1");

	json_t *report = report_json("--view io"), *disk = disk_in(report, name);
	const char *folded = report_folded("--view io");

	assert_between(
		weight_matching(folded,
				fmt("^disk;\\[not the target\\];.*write.*\\[write %s\\]$", name)) /
			1e6,
		1.5, 2.5);
	assert_lacks(folded, "save_records");
	cr_assert_str_eq(json_string_value(json_at(disk, "in_flight.0.process")), "disk");
	assert_between(number_at(disk, "in_flight.0.age_s"), 0, 0.3);
	assert_has(must("ebprof report --view io").out, "disk, not the target");
	kill(hog.pid, SIGKILL);
}

Test(io, writeback_is_labelled_and_charged_to_the_writer)
{
	const char *name = fast_disk();

	must(fmt(
		"mkdir mounted && mkfs.ext4 -q -F -b 4096 /dev/%s 16384 && mount -t ext4 /dev/%s mounted && touch mounted/log",
		name, name));
	defer("umount mounted");
	must("ebprof record sh -c 'disk dirty mounted/log 2000; sync -f mounted'");

	json_t *cause = json_find(json_at(report_json(""), "io_causes"), "process", "disk");

	assert_stacks(report_folded("--view io"), fmt("^disk;.*\\[write %s\\]$", name), 100,
		      "^disk;\\[writeback\\];");
	for (size_t i = 0; cause && !json_is_true(json_at(cause, "writeback")); i++)
		cause = json_array_get(json_at(report_json(""), "io_causes"), i);
	assert_near(number_at(cause, "written_bytes"), 2000 * 4096, 100 * 4096);
}
