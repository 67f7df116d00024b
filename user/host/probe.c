/*
 * Times the loops. A slice of the processor's work takes microseconds, so a neighbour, a quota or
 * an interrupt spoils only a few, and a round's figure is that of its faster slices.
 */
#include "host/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/statistics.h"
#include "host/probe_loops.h"

#define ROUNDS     5
#define MIN_ROUNDS 3
/* No further round begins after the first of these, and the child is killed after the second. */
#define LATE_NS    (3 * NS_PER_S)
#define TIMEOUT_MS 20000

#define MAX_SLICES   16384
#define MIN_SLICES   16
#define MAX_REQUESTS 32

/* What one round may spend on a probe; for those of each core, on all cores together. */
static const uint64_t round_ms[PROBE_KIND_COUNT] = {
	[PROBE_INTEGER] = 80, [PROBE_FLOATING] = 80, [PROBE_LATENCY] = 40, [PROBE_BANDWIDTH] = 40,
	[PROBE_SYSCALL] = 20, [PROBE_SYNC] = 60,     [PROBE_READ] = 30,
};

/* One figure in the making, in memory that the child shares. */
struct trial {
	enum probe_kind kind;
	unsigned cpu;
	uint64_t budget_ns;
	int error;
	size_t rounds;
	double unit_ns[ROUNDS];
};

static double clock_cost_ns(void)
{
	uint64_t least_ns = UINT64_MAX;

	for (int i = 0; i < MIN_SLICES; i++) {
		uint64_t before_ns = monotonic_ns(), took_ns = monotonic_ns() - before_ns;

		least_ns = MIN(least_ns, took_ns);
	}
	return (double)least_ns;
}

static int run_round(struct trial *trial, struct bench *bench)
{
	static double slice_ns[MAX_SLICES];
	const struct probe_loop *loop = &probe_loops[trial->kind];
	bool is_disk = probe_is_of_disk(trial->kind);
	int code = cpu_pin(trial->cpu) ?: loop->prepare ? loop->prepare(bench) : 0;
	uint64_t now_ns = monotonic_ns(), end_ns = now_ns + trial->budget_ns;
	size_t count = 0;

	while (!code && count < (is_disk ? MAX_REQUESTS : MAX_SLICES) &&
	       (now_ns < end_ns || count < (is_disk ? 1 : MIN_SLICES))) {
		uint64_t before_ns = now_ns;

		code = loop->slice(bench);
		now_ns = monotonic_ns();
		slice_ns[count++] = (double)(now_ns - before_ns);
	}
	if (code)
		return code;
	sort_numbers(slice_ns, count);
	/* A disk that is rationed serves a few requests at full speed, so it gets the median. */
	trial->unit_ns[trial->rounds] =
		fmax(quantile_of(slice_ns, count, is_disk ? 0.5 : 0.25) - clock_cost_ns(), 1) /
		loop->units;
	trial->rounds++;
	return 0;
}

/* It keeps only the two descriptors, so that if a disk holds it for ever, it holds nothing else. */
static _Noreturn void run_child(struct trial *trials, size_t count, const struct probe_site *site,
				int alive_fd)
{
	struct bench bench = { .root_fd = STDIN_FILENO, .folder = site->folder ?: "/" };
	uint64_t late_ns = monotonic_ns() + LATE_NS;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setpriority(PRIO_PROCESS, 0, MAX(getpriority(PRIO_PROCESS, 0), 0));
	dup2(site->root_fd, STDIN_FILENO);
	dup2(alive_fd, STDOUT_FILENO);
	closefrom(STDERR_FILENO);

	int score = open("/proc/self/oom_score_adj", O_WRONLY);

	/* If memory runs out after all, the kernel is to end this process and no other. */
	if (score >= 0)
		write_all(score, "1000", 4);
	for (int round = 0; round < ROUNDS && (round < MIN_ROUNDS || monotonic_ns() < late_ns);
	     round++)
		for (size_t i = 0; i < count; i++)
			trials[i].error = trials[i].error ?: run_round(&trials[i], &bench);
	_exit(0);
}

static size_t plan(struct trial *trials, const struct cpu_list *cpus)
{
	size_t count = 0;

	for (enum probe_kind kind = 0; kind < PROBE_KIND_COUNT; kind++) {
		size_t cores = probe_is_per_core(kind) ? cpus->count : 1;

		for (size_t i = 0; i < cores; i++)
			trials[count++] =
				(struct trial){ kind, cpus->items[i],
						.budget_ns = round_ms[kind] * NS_PER_MS / cores };
	}
	return count;
}

static const char *why_not(const struct trial *trial)
{
	switch (trial->error) {
	case 0:
		return "it did not finish in time";
	case ENOTBLK:
		return "the folder is in memory, not on a disk";
	case ENOMEM:
		return "too little memory is free";
	case EOPNOTSUPP:
		return "the file system cannot bypass the page cache";
	case EINVAL:
		return "this process may not run on that core";
	default:
		return strerror(trial->error);
	}
}

static struct record_probe conclude(struct trial *trial, const struct probe_site *site)
{
	struct record_probe result = { PROBE_VERSION, trial->kind, trial->cpu, .detail = "" };
	size_t rounds = trial->rounds;

	if (trial->error || !rounds) {
		result.detail = why_not(trial);
		return result;
	}

	double median_ns = median_of(trial->unit_ns, rounds);
	/* One round in five may meet a disturbance without casting doubt on the rest. */
	double range_ns = trial->unit_ns[rounds - 1 - (rounds > MIN_ROUNDS)] - trial->unit_ns[0];

	result.time_ps = (uint64_t)fmax(round(median_ns * 1000), 1);
	result.spread_permille =
		rounds < MIN_ROUNDS ? 1000 : (uint64_t)ceil(500 * range_ns / median_ns);
	if (probe_is_of_disk(trial->kind))
		result.detail = site->folder;
	return result;
}

static int run_trials(struct trial *trials, size_t count, const struct probe_site *site)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return errno;

	AUTO_CLOSE int alive = ends[0];
	pid_t child = fork();
	int code = child < 0 ? errno : 0;

	if (!child)
		run_child(trials, count, site, ends[1]);
	close(ends[1]);
	if (code)
		return code;

	bool has_ended = poll(&(struct pollfd){ alive, POLLIN, 0 }, 1, TIMEOUT_MS) > 0;

	if (!has_ended)
		kill(child, SIGKILL);
	waitpid(child, NULL, has_ended ? 0 : WNOHANG);
	return 0;
}

int probe_run(const struct probe_site *site, struct probe_list *results, struct error *err)
{
	size_t size = PROBE_KIND_COUNT * MAX(site->cpus.count, 1) * sizeof(struct trial);

	if (!site->cpus.count)
		return fail(err, ESRCH,
			    "cannot probe: the process is gone, or is another user's; try sudo");

	struct trial *trials =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (trials == MAP_FAILED)
		return fail(err, errno, "cannot start the probes: %m");

	size_t count = plan(trials, &site->cpus);
	int code = run_trials(trials, count, site);

	for (size_t i = 0; !code && i < count; i++)
		vec_push(results, conclude(&trials[i], site));
	munmap(trials, size);
	return code ? fail(err, code, "cannot start the probes: %m") : 0;
}
