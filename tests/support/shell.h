/*
 * Running programs as a user would. Each test has a folder of its own as its working directory,
 * and ebprof and the test programs are on PATH. All that these functions return, and every process
 * that they start, lasts until the test ends.
 */
#pragma once

#include <criterion/criterion.h>
#include <sys/types.h>

#include "base/text.h"

void scratch_enter(void);
void scratch_leave(void);

#define SCRATCH_SUITE(name)                                                                        \
	TestSuite(name, .init = scratch_enter, .fini = scratch_leave, .timeout = 300)

/* Frees the memory when the test ends, and returns it. */
void *keep(void *memory);
#define fmt(...) ((char *)keep(alloc_printf(__VA_ARGS__)))

/* Runs a shell command when the test ends, however it does. The last deferred runs first. */
void defer(const char *command);

struct result {
	int status; /* as a shell gives it */
	const char *out, *err;
};

struct job {
	pid_t pid;
	const char *command, *out_path, *err_path;
	double steal_before_s;
};

/* Starts one simple command, whose PID is the job's. */
struct job start(const char *command);
struct result finish(struct job job);
/* Starts a recorder, and waits until it says that it is recording. */
struct job start_recorder(const char *arguments);

struct result run(const char *command);
/* The same, but the test fails unless the command succeeds. */
struct result must(const char *command);

/* `release` is such as "6.2". */
bool is_kernel_before(const char *release);

/* Waits until the command succeeds; the test fails if it never does. */
void await(const char *command);

#define assert_has(text, part)   cr_assert(strstr(text, part), "no '%s' in:\n%s", part, text)
#define assert_lacks(text, part) cr_assert(!strstr(text, part), "'%s' is in:\n%s", part, text)

#define assert_between(value, low, high)                                                           \
	do {                                                                                       \
		double value_ = (value), low_ = (low), high_ = (high);                             \
		cr_assert(value_ >= low_ && value_ <= high_, "%s is %g, not %g to %g", #value,     \
			  value_, low_, high_);                                                    \
	} while (0)

#define assert_near(value, truth, margin)                                                          \
	assert_between(value, (truth) - (margin), (truth) + (margin))

/*
 * How long a hypervisor kept the CPUs from running during the last recording. The kernel leaves
 * that out of a thread's CPU time, but timers go on firing and waits grow longer, so a program's
 * true times are known only that well.
 */
double stolen_s(void);

#define assert_time_between(value_s, low_s, high_s)                                                \
	assert_between(value_s, (low_s)-stolen_s(), (high_s) + stolen_s())
#define assert_time_near(value_s, truth_s, margin_s)                                               \
	assert_near(value_s, truth_s, (margin_s) + stolen_s())

/* The command fails with that status, prints nothing on standard output, and says `cause`. */
void assert_fails(const char *command, int status, const char *cause);

/* Loops over the lines of a text. */
#define each_line(line, text)                                                                      \
	for (char *line##_rest = fmt("%s", text), *line;                                           \
	     (line = strtok_r(line##_rest, "\n", &line##_rest));)
