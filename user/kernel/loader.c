#include "kernel/loader.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <math.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <time.h>

#include "arch/arch.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "host/kernel_bugs.h"
#include "host/rights.h"
#include "kernel/kernel_types.h"
#include "kernel/parallel_load.h"
#include "kernel/probe_links.h"
#include "kernel/skeleton.h"
#include "recording/terms.h"

/* How many stacks of waits, or of requests, halve the chance of the next: see budget.bpf.h. */
#define MACHINE_STACK_STEP    1024
#define CONTINUOUS_STEP_SHIFT 7
#define MAX_CPU_STACK_STEP    256

DEFINE_CLEANUP_WITH(ebprof_bpf, ebprof_bpf__destroy)

/* The legacy build has a table of threads, with room for twice the machine's and this many more. */
#define SPARE_THREADS 16384
/* Room for interpreters and JVMs that a command or a process starts, and that run at once. */
#define SPARE_RUNTIMES 4096
/* For programs that interrupt others. */
#define SPARE_EVENT_BUFFERS 4

#define CORE_PROGRAMS "on_sample,enrol_threads,on_fork,on_exec,on_exit,list_totals,count_reads"

/* Follows threads and samples them. Nothing works without it. */
static const struct feature cores[] = {
	[BUILD_MODERN] = { USE_ALWAYS, CORE_PROGRAMS, .gives = "recording with BPF" },
	[BUILD_LEGACY] = { USE_ALWAYS, CORE_PROGRAMS ",on_free", .gives = "recording with BPF" },
};

struct attempt {
	const struct load_order *order;
	enum bpf_build build;
	const struct bpf_object *object; /* never loaded: it only lists the programs */
	const struct kernel_types *kernel;
	struct feature_list features;
	const char *only; /* one program to load, or NULL for all of the features' */
};

static PRINTF_LIKE(2, 0) int log_libbpf(enum libbpf_print_level level, const char *format,
					va_list args)
{
	AUTO_FREE char *text = NULL;

	if (level == LIBBPF_DEBUG || vasprintf(&text, format, args) < 0)
		return 0;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (*line)
			log_message(LOG_VERBOSE, "%s", line);
	return 0;
}

static bool has_capabilities(void)
{
	return rights_has_capability("", CAP_SYS_ADMIN) ||
	       (rights_has_capability("", CAP_BPF) && rights_has_capability("", CAP_PERFMON));
}

/* Where the limit applies, libbpf lifts it if it may. */
static bool is_locking_limited(void)
{
	struct utsname system = {};
	struct rlimit limit;

	uname(&system);
	return strverscmp(system.release, "5.11") < 0 && !getrlimit(RLIMIT_MEMLOCK, &limit) &&
	       limit.rlim_cur != RLIM_INFINITY;
}

static const char *obstacle(int code)
{
	if (code == EMFILE)
		return "BPF needs about 100 open files; raise the limit with 'ulimit -n 1024'";
	if (code == EFBIG)
		return "BPF needs a file of 100 KiB in memory; raise the limit with 'ulimit -f unlimited'";
	if (code == ENOMEM)
		return "there is not enough memory for BPF's buffers; lower -F, or raise the limit of this cgroup or of 'ulimit -v'";
	if (!has_capabilities() && geteuid())
		return "BPF needs root, or CAP_BPF and CAP_PERFMON; run the same command with sudo";
	if (!has_capabilities())
		return "this container lacks the capabilities for BPF; give it CAP_BPF, CAP_PERFMON and CAP_SYS_PTRACE, or run ebprof on the host";
	if ((code == EPERM || code == ENOSYS) && rights_are_filtered())
		return "a seccomp filter forbids the bpf system call; allow it in the container's profile, or run ebprof on the host";
	if (code == EPERM && is_locking_limited())
		return "before Linux 5.11 BPF's buffers count as locked memory; raise the limit with 'ulimit -l unlimited', or give ebprof CAP_SYS_RESOURCE";
	if (text_equal(rights_lockdown("") ?: "", "confidentiality"))
		return "the kernel is locked down, and lets no BPF program read its memory; boot with lockdown=integrity";
	if (access(KERNEL_BTF, R_OK))
		return "this kernel does not describe its types in " KERNEL_BTF
		       "; boot one built with CONFIG_DEBUG_INFO_BTF=y, as distributions' kernels are";
	return NULL;
}

static int explain_refusal(int code, struct error *err)
{
	struct utsname system = {};
	const char *known = obstacle(code);

	uname(&system);
	if (known)
		return fail(err, code, "%s", known);
	return fail(
		err, code,
		"Linux %s refused ebprof's BPF programs (%m); they need Linux 5.10 or later, and -v shows the kernel's reasons",
		system.release);
}

static const struct feature *feature_of_program(const struct feature_list *features,
						const char *name)
{
	for (size_t i = 0; i < features->count; i++)
		if (text_list_has(features->items[i]->programs, name))
			return features->items[i];
	return NULL;
}

/* The kernel sets aside a hash table's memory whether or not any program fills it. */
static void shrink_unused_maps(struct ebprof_bpf *bpf, const struct attempt *attempt)
{
	const struct feature_list *all = &attempt->order->features;
	struct bpf_map *map;

	bpf_object__for_each_map (map, bpf->obj)
		for (size_t i = 0; i < all->count; i++)
			if (!features_have(&attempt->features, all->items[i]) &&
			    text_list_has(all->items[i]->maps ?: "", bpf_map__name(map)))
				bpf_map__set_max_entries(map, 1);
}

static void size_legacy_maps(struct ebprof_bpf *bpf)
{
	AUTO_FREE char *load = file_text("/proc/loadavg"); /* as in "0.2 0.1 0.1 RUNNING/ALL 77" */
	const char *all = load ? strchr(load, '/') : NULL;
	uint32_t threads = all ? (uint32_t)strtoul(all + 1, NULL, 10) : 0;

	bpf_map__set_max_entries(bpf->maps.threads, 2 * threads + SPARE_THREADS);
	bpf_map__set_max_entries(bpf_object__find_map_by_name(bpf->obj, "event_buffers"),
				 bpf->rodata->settings.event_buffers);
}

/* As this kernel names it, or NULL if the program is not for a tracepoint. */
static const char *tracepoint_of(const struct bpf_program *program,
				 const struct kernel_types *kernel)
{
	const char *section = bpf_program__section_name(program);

	if (!text_starts(section, "tp_btf/"))
		return NULL;
	/* It was renamed in Linux 5.16. */
	if (text_equal(path_name(section), "writeback_dirty_folio") &&
	    kernel_types_has_tracepoint(kernel, "writeback_dirty_page"))
		return "writeback_dirty_page";
	return path_name(section);
}

static uint32_t jiffy_ns(void)
{
	struct timespec resolution = {};

	clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
	return (uint32_t)resolution.tv_nsec;
}

static void configure(struct ebprof_bpf *bpf, const struct attempt *attempt)
{
	const struct load_order *order = attempt->order;
	unsigned traces = order->uses & USE_TRACES ? features_traces(&attempt->features) : 0;
	struct wire_settings wire = {
		.scope = order->scope.kind,
		.cgroup_hierarchy = order->scope.cgroup.hierarchy,
		.cgroup_id = order->scope.cgroup.id,
		.ring_bytes = order->ring_bytes,
		.period_ns = order->period_ns,
		.page_bytes = (uint32_t)page_bytes(),
		.traces = !!(traces & TRACE_WAITS),
		.tracks_sockets = !!(traces & TRACE_NETWORK),
		.jiffy_ns = jiffy_ns(),
		.own_tgid = (uint32_t)getpid(),
		.has_probes = !!(order->uses & USES_OF_PROBES),
		.has_tree = order->scope.has_tree,
		.event_buffers = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN) + SPARE_EVENT_BUFFERS,
		.peer_stripes = (uint32_t)ceil(sqrt((double)sysconf(_SC_NPROCESSORS_ONLN))),
		.bios_follow_queue = attempt->kernel->bios_follow_queue,
		.requests_follow_queue = attempt->kernel->requests_follow_queue,
		.step_shift = order->is_continuous ? CONTINUOUS_STEP_SHIFT : 0,
		.cpu_stack_step = (uint32_t)CLAMP(
			MACHINE_STACK_STEP / sysconf(_SC_NPROCESSORS_ONLN), 8, MAX_CPU_STACK_STEP),
	};
	struct bpf_program *program;

	arch_syscall_waits(wire.syscall_waits);
	bpf->rodata->settings = wire;
	bpf_map__set_max_entries(bpf->maps.ring, (uint32_t)wire.ring_bytes);
	bpf_map__set_max_entries(bpf->maps.chosen, (uint32_t)MAX(order->scope.tgids.count, 1));
	bpf_map__set_max_entries(bpf->maps.cpus, (uint32_t)MAX(libbpf_num_possible_cpus(), 1));
	bpf_map__set_max_entries(bpf->maps.peers,
				 wire.peer_stripes * bpf_map__max_entries(bpf->maps.peers));
	if (order->scope.kind == SCOPE_COMMAND || order->scope.tgids.count)
		bpf_map__set_max_entries(bpf->maps.runtimes,
					 (uint32_t)order->scope.tgids.count + SPARE_RUNTIMES);
	if (attempt->build == BUILD_LEGACY)
		size_legacy_maps(bpf);
	shrink_unused_maps(bpf, attempt);
	bpf_object__for_each_program (program, bpf->obj) {
		const char *name = bpf_program__name(program);
		const char *tracepoint = tracepoint_of(program, attempt->kernel);

		if (tracepoint && !strstr(bpf_program__section_name(program), tracepoint))
			bpf_program__set_attach_target(program, 0, tracepoint);
		bpf_program__set_autoload(
			program, attempt->only ? text_equal(name, attempt->only)
					       : !!feature_of_program(&attempt->features, name));
		if (attempt->build == BUILD_MODERN && attempt->kernel->has_uprobe_links &&
		    text_equal(bpf_program__section_name(program), "uprobe"))
			probe_links_prefer_new(program);
	}
}

static struct ebprof_bpf *open_configured(const void *context)
{
	const struct attempt *attempt = context;
	struct ebprof_bpf *bpf = build_open(attempt->build, attempt->kernel->path);

	if (bpf)
		configure(bpf, attempt);
	return bpf;
}

/* Returns 0 or an errno. With `loading` NULL it only finds out which. */
static int try_to_load(const struct attempt *attempt, struct loading *loading)
{
	const struct pid_list *tgids = &attempt->order->scope.tgids;
	CLEANUP(ebprof_bpf_cleanup) struct ebprof_bpf *bpf = open_configured(attempt);
	uint8_t present = 1;

	if (!bpf)
		return errno;
	if (!loading)
		return -(ebprof_bpf__load(bpf) ?: ebprof_bpf__attach(bpf));
	symtab_free(&loading->code);

	int result =
		parallel_load(bpf, open_configured, attempt, &attempt->features, &loading->code);

	for (size_t i = 0; i < tgids->count && !result; i++)
		result = bpf_map_update_elem(bpf_map__fd(bpf->maps.chosen), &tgids->items[i],
					     &present, BPF_ANY);
	if (!result)
		loading->bpf = TAKE(bpf);
	return -result;
}

/* By the kernel's types alone, or if that is not enough, `by_trial`. */
static struct hook examine(const struct bpf_program *program, const struct feature *feature,
			   struct attempt attempt, bool by_trial)
{
	const char *tracepoint = tracepoint_of(program, attempt.kernel),
		   *name = bpf_program__name(program);
	struct hook hook = { .is_tracepoint = tracepoint, .feature = feature };

	attempt.only = name;
	snprintf(hook.name, sizeof(hook.name), "%s", tracepoint ?: name);
	if (hook.is_tracepoint && !kernel_types_has_tracepoint(attempt.kernel, hook.name))
		hook.refusal = ENOENT;
	else if (by_trial)
		hook.refusal = try_to_load(&attempt, NULL);
	return hook;
}

/* Adds the feature's hooks, and returns whether they all work. */
static bool try_feature(struct loading *loading, const struct attempt *attempt,
			const struct feature *feature, bool by_trial)
{
	struct bpf_program *program;
	bool works = true;

	bpf_object__for_each_program (program, attempt->object) {
		if (!text_list_has(feature->programs, bpf_program__name(program)))
			continue;
		vec_push(&loading->hooks, examine(program, feature, *attempt, by_trial));
		works &= !vec_last(&loading->hooks)->refusal;
	}
	return works;
}

static int load_what_works(struct loading *loading, struct attempt attempt, bool by_trial)
{
	struct feature_list *working = &loading->features;

	loading->hooks.count = working->count = 0;
	for (size_t i = 0; i < attempt.features.count; i++) {
		const struct feature *feature = attempt.features.items[i];

		if ((feature->off_switch && getenv(feature->off_switch)) ||
		    features_have(working, feature->replaces))
			continue;
		if (try_feature(loading, &attempt, feature, by_trial) ||
		    feature == &cores[attempt.build])
			features_add(working, feature);
	}
	attempt.features = *working;
	return try_to_load(&attempt, loading);
}

/* Returns 0 or an errno. */
static int load_build(struct loading *loading, struct attempt least)
{
	const struct load_order *order = least.order;

	features_add(&least.features, &cores[least.build]);

	struct attempt all = least;

	for (size_t i = 0; i < order->features.count; i++)
		if (order->features.items[i]->use & order->uses)
			features_add(&all.features, order->features.items[i]);

	int code = load_what_works(loading, all, false);

	/* libbpf does not say which program was refused, so each is then tried alone. */
	if (code && code != EMFILE && !try_to_load(&least, NULL))
		code = load_what_works(loading, all, true);
	loading->build = least.build;
	if (!code && least.build == BUILD_LEGACY)
		loading->max_threads = bpf_map__max_entries(loading->bpf->maps.threads);
	return code;
}

int loader_load(struct loading *loading, const struct load_order *order, struct error *err)
{
	struct utsname system = {};

	libbpf_set_print(log_libbpf);
	uname(&system);
	if (!has_capabilities())
		return explain_refusal(EPERM, err);
	if (kernel_bugs_check("", &system, &loading->risk) && !order->is_forced)
		return fail(err, loading->risk.code, "%s", loading->risk.message);

	/* The legacy build uses all the kernel's types that the modern one does, and some more. */
	CLEANUP(ebprof_bpf_cleanup) struct ebprof_bpf *bpf = build_open(BUILD_LEGACY, NULL);
	CLEANUP(kernel_types_release) struct kernel_types kernel = { .fd = -1 };
	int code = bpf ? kernel_types_read(&kernel, bpf_object__btf(bpf->obj)) : errno;

	if (!bpf || code)
		return explain_refusal(code, err);

	struct attempt attempt = { order, BUILD_LEGACY, bpf->obj, .kernel = &kernel };

	if (kernel.has_dynptrs && !getenv("EBPROF_LEGACY_BPF")) {
		attempt.build = BUILD_MODERN;
		code = load_build(loading, attempt);
		attempt.build = BUILD_LEGACY;
		/* A vendor's kernel may have some of the newer helpers and not others. */
		if (!code || obstacle(code))
			return code ? explain_refusal(code, err) : 0;
	}
	code = load_build(loading, attempt);
	return code ? explain_refusal(code, err) : 0;
}

char *hook_complaint(const struct hook *hook)
{
	if (hook->refusal == ENOENT && hook->is_tracepoint)
		return alloc_printf("this kernel has no tracepoint %s", hook->name);
	return alloc_printf("the kernel refused the BPF program for %s (%s; -v shows why)",
			    hook->name, strerror(hook->refusal));
}
