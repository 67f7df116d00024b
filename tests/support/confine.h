/* Running ebprof with less than root on a modern kernel: see tests/programs/confine.c. */
#pragma once

#include <linux/capability.h>

#include "support/report.h"

#define AS_NOBODY        "confine user -- "
#define CAPABILITY(name) (1UL << CAP_##name)

/* Lets nobody write in the test's folder, and run ebprof and these programs from it as ./NAME. */
void share_with_nobody(const char *programs);

/* The same, for a test that needs the kernel's default perf_event_paranoid. */
void share_at_paranoia_2(const char *programs);

/* Runs `COMMAND doctor`, which must end with that status, and returns what it found. */
json_t *doctor_json(const char *command, int status);

/* The check has that outcome. If `cure` is NULL it works; otherwise its cure holds those words. */
void assert_check(json_t *doctor, const char *name, const char *cure);

/* The last recording is of `shares`, for that long, and is true. */
void assert_profile_of_shares(double seconds);
