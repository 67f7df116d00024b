/*
 * Block devices for tests. A guest has real ones; elsewhere they are loop devices, removed at the
 * end.
 */
#pragma once

#include "support/report.h"

/* Each has at least 128 MiB, and is named as in /dev. */
const char *fast_disk(void);

/* One that does about 100 requests a second for the commands that are run in *cgroup. */
const char *slow_disk(const char **cgroup);

/* A new cgroup whose reads and writes on the disk are limited to so many a second. */
const char *limit_disk(const char *disk, int per_second);

/* A column of the disk's line in /proc/diskstats, counting from its reads as 1. */
double disk_statistic(const char *disk, int column);

/* The disk's entry in a report. */
json_t *disk_in(json_t *report, const char *disk);
