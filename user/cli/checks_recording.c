#include <bpf/btf.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "capture/recorder.h"
#include "cli/checks.h"
#include "host/kernel_bugs.h"
#include "kernel/hit_cost.h"
#include "kernel/kernel_types.h"
#include "profile/load.h"
#include "sources/sources.h"

#define RING_BYTES (1U << 20)
#define RATE_HZ    499
/* It ends at that many samples, or on a machine that gives the child no CPU, after that long. */
#define ENOUGH_SAMPLES 100
#define MAX_TRIAL_NS   (5 * NS_PER_S)

#define NEWER_KERNEL "use a distribution's kernel, Linux 5.10 or later"

static void check_btf(struct checkup *checkup)
{
	struct btf *btf = btf__parse_raw(KERNEL_BTF);

	if (btf)
		add_check(checkup, "BTF", "recording with BPF", NULL, "%u types",
			  btf__type_cnt(btf));
	else
		add_check(checkup, "BTF", "recording with BPF",
			  "boot a kernel built with CONFIG_DEBUG_INFO_BTF=y",
			  "cannot read " KERNEL_BTF ": %m");
	btf__free(btf);
}

static void check_hook(struct checkup *checkup, const struct hook *hook)
{
	AUTO_FREE char *complaint = hook->refusal ? hook_complaint(hook) : NULL;
	const char *cure = hook->feature->cure ?: NEWER_KERNEL;

	if (hook->is_tracepoint || complaint)
		add_check(checkup, hook->name, hook->feature->gives, complaint ? cure : NULL, "%s",
			  complaint ?: "attached");
}

static void check_uprobes(struct checkup *checkup, const struct programs *programs)
{
	static const char gives[] = "--calls, and --work calls:";
	double hit_ns = hit_cost_measure_ns(programs_find(programs, "on_call"));

	if (isnan(hit_ns))
		add_check(checkup, "uprobes", gives,
			  errno == EACCES || errno == EPERM
				  ? "run ebprof with sudo, or give it CAP_SYS_ADMIN"
				  : "boot a kernel built with CONFIG_UPROBE_EVENTS=y",
			  "cannot set one: %m");
	else
		add_check(checkup, "uprobes", gives, NULL, "a call costs %.1f us", hit_ns / 1000);
}

static void check_kernel_bugs(struct checkup *checkup)
{
	static const char name[] = "kernel bugs", gives[] = "recording with BPF";
	struct utsname system = {};
	struct error err;

	uname(&system);

	struct kernel_version version = kernel_version("", &system);

	if (kernel_bugs_check("", &system, &err))
		add_failed_check(checkup, name, gives, &err, "; ", NEWER_KERNEL);
	else
		add_check(checkup, name, gives, NULL,
			  "Linux %u.%u.%u has none that is known to make ebprof unsafe",
			  version.major, version.minor, version.patch);
}

void check_bpf(struct checkup *checkup)
{
	static const char gives[] = "waits, disks, memory, interpreted frames and deep stacks";
	const struct load_order order = { { .kind = SCOPE_PROCESSES },
					  sources_features(),
					  ALL_USES,
					  RING_BYTES,
					  .period_ns = NS_PER_S / RATE_HZ };
	struct error err;
	CLEANUP(programs_cleanup)
	struct programs *programs = programs_load(&order, &err);

	check_btf(checkup);
	check_kernel_bugs(checkup);
	if (!programs) {
		add_failed_check(checkup, "BPF", gives, &err, "; ", NEWER_KERNEL);
		add_check(checkup, "tracepoints, uprobes", "waits, disks, memory and --calls",
			  "fix BPF first", "cannot be tried without BPF");
		return;
	}
	if (programs_loading(programs)->build == BUILD_LEGACY)
		add_check(
			checkup, "BPF", gives, NULL,
			"the programs load, in their legacy build: it follows up to %u threads, and needs CAP_SYS_PTRACE for long waits",
			programs_loading(programs)->max_threads);
	else
		add_check(checkup, "BPF", gives, NULL, "the programs load");
	vec_each (hook, &programs_loading(programs)->hooks)
		check_hook(checkup, hook);
	check_uprobes(checkup, programs);
}

static pid_t start_busy_child(void)
{
	pid_t parent = getpid(), child = fork();

	if (child)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(EXIT_SUCCESS);
	for (;;)
		__asm__ volatile("");
}

static int record_child(pid_t child, int fd, struct error *err)
{
	const struct recorder_options options = { .rate_hz = RATE_HZ,
						  .duration_ns = MAX_TRIAL_NS,
						  .sources.work = DEFAULT_WORK };
	CLEANUP(target_release) struct target target = {};
	CLEANUP(steps_release) struct steps steps = {};
	CLEANUP(writer_cleanup) struct writer *writer = writer_new(dup(fd), "memory", err);

	if (!writer || target_of_pids(&target, &(struct pid_list){ &child, 1, 1 }, false, err))
		return error_result(err);

	CLEANUP(recorder_cleanup)
	struct recorder *recorder = recorder_open(&target, &options, &steps, err);

	if (!recorder || recorder_prepare(recorder, file_sink(writer), err))
		return error_result(err);
	recorder_start(recorder);
	while (!recorder_step(recorder, -1))
		if (recorder_status(recorder).progress.samples_kept >= ENOUGH_SAMPLES)
			break;
	recorder_stop(recorder);
	recorder_finish(recorder, END_OF_TIME);
	return writer_finish(writer, err);
}

static struct profile *profile_child(struct error *err)
{
	AUTO_CLOSE int fd = memfd_create("recording", MFD_CLOEXEC);
	pid_t child = fd < 0 ? -1 : start_busy_child();

	if (child < 0) {
		error_set(err, errno, "cannot start a process to record: %m");
		return NULL;
	}

	AUTO_FREE char *path = alloc_printf("/proc/self/fd/%d", fd);
	int result = record_child(child, fd, err);

	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return result ? NULL
		      : profile_load(&(const char *){ path }, 1, &(struct profile_options){}, err);
}

void check_recording(struct checkup *checkup)
{
	static const char name[] = "a recording of itself", gives[] = "every profile";
	struct error err;
	CLEANUP(profile_cleanup) struct profile *profile = profile_child(&err);

	if (!profile) {
		add_check(checkup, name, gives, "as above", "%s", err.message);
		return;
	}

	uint64_t whole = profile->samples_kept - profile->samples_truncated;

	add_check(checkup, name, gives,
		  whole ? NULL : "run 'ebprof record -v -- COMMAND', whose warnings say more",
		  "%" PRIu64 " samples in %.2f s, %" PRIu64 " of them whole, and %" PRIu64 " lost",
		  profile->samples_kept, seconds(profile->duration_ns), whole,
		  profile->samples_lost);
	if (whole)
		checkup->backend =
			intern_text(&checkup->texts,
				    metadata_fact(&profile->sources.items->metadata, "backend"));
}
