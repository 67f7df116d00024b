/* What needs disks that only a guest has: a RAID volume, and one that fails. */
#include "support/disk.h"

SCRATCH_SUITE(volumes);

static void make_raid(const char *level)
{
	defer("echo clear >/sys/block/md0/md/array_state");
	must(fmt(
		"set -e; test -e /sys/block/md0 || echo md0 >/sys/module/md_mod/parameters/new_array; cd /sys/block/md0/md\n"
		"echo none >metadata_version; echo %s >level; echo 2 >raid_disks; echo 65536 >component_size; echo 65536 >chunk_size; echo none >resync_start; slot=0\n"
		"for disk in $TEST_FAST_DISK $TEST_SLOW_DISK; do\n"
		"  cat /sys/block/$disk/dev >new_dev; echo 65536 >dev-$disk/size; echo $slot >dev-$disk/slot; slot=1\n"
		"done\n"
		"echo active >array_state",
		level));
}

static void check_raid(const char *level)
{
	make_raid(level);

	double blocked_s = strtod(must("ebprof record disk write /dev/md0 200 64").out, NULL);
	json_t *volume = disk_in(report_json(""), "md0");

	cr_assert_eq(number_at(volume, "requests.write"), 200);
	cr_assert_eq(number_at(volume, "bytes.write"), 200 * 65536);
	assert_near(number_at(volume, "device.total_s"), blocked_s, blocked_s / 5);
	cr_assert_str_eq(json_string_value(json_at(volume, "slow_member")) ?: "",
			 getenv("TEST_SLOW_DISK"));
	assert_has(must("ebprof report --view io").out,
		   fmt("The slow member is %s", getenv("TEST_SLOW_DISK")));
	assert_stacks(report_folded("--view io"), "\\[write ", 99,
		      FROM_MAIN "save_records;.*\\[write md0\\]$");
	assert_has(report_folded("--view wall"), "md_"); /* the code of a module */
}

Test(volumes, a_mirror_names_its_slow_member)
{
	check_raid("raid1");
}

Test(volumes, so_does_a_stripe)
{
	check_raid("raid0");
}

Test(volumes, errors_are_counted)
{
	cr_assert_eq(run("ebprof record disk write /dev/$TEST_BROKEN_DISK 1").status, 1);
	cr_assert_eq(number_at(disk_in(report_json(""), getenv("TEST_BROKEN_DISK")), "errors"), 1);
}

Test(volumes, a_request_older_than_the_recording_is_shown)
{
	const char *disk = getenv("TEST_STUCK_DISK");

	/* The first request uses up the disk's allowance for many seconds. */
	start(fmt("disk write /dev/%s 2 128", disk));
	await(fmt(
		"awk '$3 == \"%s\" && $8 && $12 { found = 1 } END { exit !found }' /proc/diskstats",
		disk));
	must("ebprof record sleep 0.5");
	cr_assert_str_eq(
		json_string_value(json_at(disk_in(report_json(""), disk), "in_flight.0.stage")),
		"inherited");
}
