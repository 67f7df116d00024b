#include "capture/programs.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/utsname.h>

#include "base/buffer.h"
#include "base/log.h"
#include "base/text.h"
#include "capture/probe_links.h"
#include "capture/syscall_waits.h"
#include "ebprof.skel.h"
#include "symbols/debug_file.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
/* How many stacks of waits, or of requests, halve the chance of the next: see budget.bpf.h. */
#define MACHINE_STACK_STEP 1024
#define MAX_CPU_STACK_STEP 256
#define MAX_FUNCTIONS      16 /* in one program */
#define MAX_ENROL_PASSES   4

struct programs {
	struct ebprof_bpf *bpf;
};

static PRINTF_LIKE(2, 0) int log_libbpf(enum libbpf_print_level level, const char *format,
					va_list args)
{
	AUTO_FREE char *text = NULL;

	if (level == LIBBPF_DEBUG || vasprintf(&text, format, args) < 0)
		return 0;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (*line)
			log_debug("%s", line);
	return 0;
}

static int explain_refusal(int code, struct error *err)
{
	struct utsname system = {};

	uname(&system);
	if (code == EPERM && geteuid())
		return fail(
			err, code,
			"recording needs root to load its BPF programs; run the same command with sudo");
	if (code == EPERM)
		return fail(
			err, code,
			"the kernel does not let this process load BPF programs (%m). In a container, add CAP_BPF, CAP_PERFMON and CAP_SYS_PTRACE, or run ebprof on the host");
	if (access(KERNEL_BTF, R_OK))
		return fail(
			err, code,
			"this kernel does not describe its types in " KERNEL_BTF
			"; boot one built with CONFIG_DEBUG_INFO_BTF=y, as distributions' kernels are");
	return fail(
		err, code,
		"Linux %s refused ebprof's BPF programs (%m). ebprof needs Linux 6.1 or later; -v shows the kernel's reasons",
		system.release);
}

static bool kernel_has(const struct btf *kernel, const struct bpf_program *program)
{
	const char *section = bpf_program__section_name(program);
	AUTO_FREE char *tracepoint = alloc_printf("btf_trace_%s", path_name(section));

	return !text_starts(section, "tp_btf/") ||
	       btf__find_by_name_kind(kernel, tracepoint, BTF_KIND_TYPEDEF) > 0;
}

static bool is_needed(const struct ebprof_bpf *bpf, const struct bpf_program *program,
		      const struct programs_settings *settings, bool has_socket_hooks)
{
	const typeof(bpf->progs) *all = &bpf->progs;

	if (program == all->on_work_call)
		return settings->counts_work_calls;
	if (program == all->on_call)
		return settings->counts_calls;
	if (program == all->on_system_call)
		return !has_socket_hooks;
	if (program == all->on_receive || program == all->on_send)
		return has_socket_hooks;
	return settings->traces || program == all->on_sample || program == all->enrol_threads ||
	       program == all->on_fork || program == all->on_exec || program == all->on_exit ||
	       program == all->list_totals || program == all->count_reads;
}

/* A kernel built without memory cgroups, say, has no use for their hooks either. */
static void choose_programs(struct ebprof_bpf *bpf, const struct programs_settings *settings)
{
	struct btf *kernel = btf__load_vmlinux_btf();
	/* The variable lets a benchmark see what older kernels pay. */
	bool has_socket_hooks = kernel && kernel_has(kernel, bpf->progs.on_receive) &&
				!getenv("EBPROF_NO_SOCKET_HOOKS");
	struct bpf_program *program;

	bpf_object__for_each_program (program, bpf->obj)
		bpf_program__set_autoload(program,
					  is_needed(bpf, program, settings, has_socket_hooks) &&
						  (!kernel || kernel_has(kernel, program)));
	probe_links_prepare(bpf->progs.on_call, kernel);
	probe_links_prepare(bpf->progs.on_work_call, kernel);
	btf__free(kernel);
}

static void configure(struct ebprof_bpf *bpf, const struct target *target,
		      const struct programs_settings *settings)
{
	uint32_t cpus = (uint32_t)MAX(libbpf_num_possible_cpus(), 1);
	struct wire_settings wire = {
		.scope = target->scope,
		.cgroup_hierarchy = target->cgroup.hierarchy,
		.cgroup_id = target->cgroup.id,
		.ring_bytes = settings->ring_bytes,
		.period_ns = settings->period_ns,
		.traces = settings->traces,
		.has_probes = settings->counts_calls || settings->counts_work_calls,
		.cpu_stack_step = (uint32_t)CLAMP(
			MACHINE_STACK_STEP / sysconf(_SC_NPROCESSORS_ONLN), 8, MAX_CPU_STACK_STEP),
	};

	syscall_waits_fill(wire.syscall_waits);
	bpf->rodata->settings = wire;
	bpf_map__set_max_entries(bpf->maps.ring, (uint32_t)settings->ring_bytes);
	bpf_map__set_max_entries(bpf->maps.chosen, (uint32_t)MAX(target->tgids.count, 1));
	bpf_map__set_max_entries(bpf->maps.cpus, cpus);
	choose_programs(bpf, settings);
}

static int load(struct programs *programs, const struct target *target,
		const struct programs_settings *settings)
{
	struct ebprof_bpf *bpf = programs->bpf = ebprof_bpf__open();
	uint8_t present = 1;

	if (!bpf)
		return -errno;
	configure(bpf, target, settings);

	int result = ebprof_bpf__load(bpf);

	for (size_t i = 0; i < target->tgids.count && !result; i++)
		result = bpf_map_update_elem(bpf_map__fd(bpf->maps.chosen), &target->tgids.items[i],
					     &present, BPF_ANY);

	return result ?: ebprof_bpf__attach(bpf);
}

struct programs *programs_load(const struct target *target,
			       const struct programs_settings *settings, struct error *err)
{
	CLEANUP(programs_cleanup) struct programs *programs = alloc_zeroed(1, sizeof(*programs));

	libbpf_set_print(log_libbpf);

	int result = load(programs, target, settings);

	return result && explain_refusal(-result, err) ? NULL : TAKE(programs);
}

/* Runs an iterator over all tasks. The caller reads what it writes, and closes the stream. */
static FILE *open_iterator(struct bpf_link *link)
{
	int fd = bpf_iter_create(bpf_link__fd(link));

	return fd < 0 ? NULL : fdopen(fd, "r");
}

/* The kernel says EAGAIN after a million tasks that wrote nothing. */
static bool read_item(FILE *iterator, void *item, size_t size)
{
	while (fread(item, size, 1, iterator) != 1) {
		if (!ferror(iterator) || errno != EAGAIN)
			return false;
		clearerr(iterator);
	}
	return true;
}

int programs_enrol(struct programs *programs,
		   void (*added)(void *context, const struct wire_thread *thread), void *context,
		   struct error *err)
{
	bool found = true;

	/* A thread not yet enrolled may start another behind the iterator, so look again. */
	for (int pass = 0; found && pass < MAX_ENROL_PASSES; pass++) {
		AUTO_FCLOSE FILE *iterator = open_iterator(programs->bpf->links.enrol_threads);
		struct wire_thread thread;

		if (!iterator)
			return fail(err, errno, "cannot list the target's threads: %m");
		for (found = false; read_item(iterator, &thread, sizeof(thread)); found = true)
			added(context, &thread);
	}
	return 0;
}

static void run_iterator(struct bpf_link *link)
{
	AUTO_FCLOSE FILE *iterator = link ? open_iterator(link) : NULL;
	char nothing;

	if (iterator)
		read_item(iterator, &nothing, sizeof(nothing));
}

void programs_list_totals(struct programs *programs)
{
	run_iterator(programs->bpf->links.list_totals);
}

bool programs_catch_waits(struct programs *programs, struct wire_catch order)
{
	programs->bpf->bss->catch_order = order;
	run_iterator(programs->bpf->links.catch_waits);
	return programs->bpf->bss->catch_order.room > 0;
}

struct wire_work programs_work(struct programs *programs)
{
	size_t cpus = (size_t)MAX(libbpf_num_possible_cpus(), 1);
	AUTO_FREE struct wire_work *parts = alloc_zeroed(cpus, sizeof(*parts));
	struct wire_work sum = {};

	run_iterator(programs->bpf->links.count_reads);
	bpf_map_lookup_elem(bpf_map__fd(programs->bpf->maps.work), &(uint32_t){ 0 }, parts);
	for (size_t cpu = 0; cpu < cpus; cpu++)
		for (size_t i = 0; i < sizeof(sum) / sizeof(__u64); i++)
			((__u64 *)&sum)[i] += ((const __u64 *)&parts[cpu])[i];
	return sum;
}

struct bpf_program *programs_work_call(const struct programs *programs)
{
	return programs->bpf->progs.on_work_call;
}

struct bpf_program *programs_call(const struct programs *programs)
{
	return programs->bpf->progs.on_call;
}

const struct wire_probe *programs_probes(const struct programs *programs)
{
	return programs->bpf->bss->probes;
}

bool programs_has_left_probes(const struct programs *programs)
{
	return programs->bpf->bss->has_left_probes;
}

void programs_set_window(struct programs *programs, struct wire_window window)
{
	programs->bpf->data->window = window;
}

struct tables programs_tables(const struct programs *programs)
{
	const struct ebprof_bpf *bpf = programs->bpf;

	return (struct tables){
		.holders = bpf_map__fd(bpf->maps.holders),
		.disks = bpf_map__fd(bpf->maps.disks),
		.io_sums = bpf_map__fd(bpf->maps.io_sums),
		.in_flight = bpf_map__fd(bpf->maps.in_flight),
		.runtimes = bpf_map__fd(bpf->maps.runtimes),
		.calls = bpf_map__fd(bpf->maps.calls),
	};
}

char *programs_tags(const struct programs *programs)
{
	struct buffer names = {};
	struct bpf_program *program;

	bpf_object__for_each_program (program, programs->bpf->obj) {
		uint8_t tags[1 + MAX_FUNCTIONS][BPF_TAG_SIZE];
		struct bpf_prog_info info = { .prog_tags = (uintptr_t)(tags + 1),
					      .nr_prog_tags = MAX_FUNCTIONS };

		if (bpf_obj_get_info_by_fd(bpf_program__fd(program), &info,
					   &(uint32_t){ sizeof(info) }))
			continue;
		memcpy(tags[0], info.tag, BPF_TAG_SIZE);
		for (uint32_t i = 0; i <= MIN(info.nr_prog_tags, MAX_FUNCTIONS); i++) {
			buffer_put(&names, build_id_from(tags[i], BPF_TAG_SIZE).hex,
				   2 * BPF_TAG_SIZE);
			vec_push(&names, ',');
		}
	}
	vec_push(&names, 0);
	return (char *)names.items;
}

int programs_sample_fd(const struct programs *programs)
{
	return bpf_program__fd(programs->bpf->progs.on_sample);
}

int programs_ring_fd(const struct programs *programs)
{
	return bpf_map__fd(programs->bpf->maps.ring);
}

struct wire_losses programs_losses(const struct programs *programs)
{
	return programs->bpf->bss->losses;
}

void programs_free(struct programs *programs)
{
	if (!programs)
		return;
	ebprof_bpf__destroy(programs->bpf);
	free(programs);
}
