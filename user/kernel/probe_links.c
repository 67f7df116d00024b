/*
 * The kind of link that Linux 6.6 added is used where it works, because the waits of many overlap
 * as they go. Perf events, the older kind, go one after another.
 */
#include "kernel/probe_links.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "bpf/wire.h"
#include "kernel/perf_event.h"

/* Newer than libbpf 1.1 and its headers. */
#define TRACE_UPROBE_MULTI ((enum bpf_attach_type)48)

struct multi_request {
	uint32_t program_fd, target_fd, attach_type, flags;
	uint64_t path, offsets, counter_offsets, cookies;
	uint32_t count, probe_flags, pid, padding;
};

/*
 * Before Linux 6.10 such a link for a process saw only its first thread, and until 6.11.2 failing
 * to make one left freed memory in use (CVE-2024-47675).
 */
#define FIRST_SOUND_RELEASE "6.12"
#define REMOVER_STACK_BYTES (128U << 10)

struct probe_link {
	struct bpf_link *perf;
	int fd;
};

void probe_links_prefer_new(struct bpf_program *program)
{
	struct utsname system = {};

	uname(&system);
	if (strverscmp(system.release, FIRST_SOUND_RELEASE) >= 0)
		bpf_program__set_expected_attach_type(program, TRACE_UPROBE_MULTI);
}

/* Of the instruction where the legacy build wants its cookie, or 0 if it is not such a program. */
static size_t cookie_index(const struct bpf_program *program)
{
	const struct bpf_insn *code = bpf_program__insns(program);

	for (size_t i = 0; i < bpf_program__insn_cnt(program); i++)
		if (code[i].imm == WIRE_COOKIE_MARK)
			return i;
	return 0;
}

/* Returns the descriptor of a copy of the program with the cookie built in, or -1 with errno set.
 */
static int copy_with_cookie(struct program_copies *copies, const struct bpf_program *program,
			    uint64_t cookie)
{
	vec_each (copy, copies)
		if (copy->program == program && copy->cookie == cookie)
			return copy->fd;

	size_t count = bpf_program__insn_cnt(program);
	AUTO_FREE struct bpf_insn *code =
		alloc_copy(bpf_program__insns(program), count * sizeof(*code));

	code[cookie_index(program)].imm = (int32_t)cookie;

	int fd = bpf_prog_load(BPF_PROG_TYPE_KPROBE, bpf_program__name(program), "Dual BSD/GPL",
			       code, count, NULL);

	if (fd >= 0)
		vec_push(copies, { program, cookie, fd });
	return MAX(fd, -1);
}

void program_copies_release(struct program_copies *copies)
{
	vec_each (copy, copies)
		close(copy->fd);
	vec_free(copies);
}

/* libbpf attaches only programs of its own. The event keeps the program. Returns it, or -1. */
static int open_uprobe(int program_fd, const char *path, uint64_t offset, pid_t pid)
{
	AUTO_FREE char *type =
		program_fd < 0 ? NULL : file_text("/sys/bus/event_source/devices/uprobe/type");

	if (!type)
		return -1;

	struct perf_event_attr attr = { (uint32_t)strtoul(type, NULL, 10),
					.uprobe_path = (uintptr_t)path, .probe_offset = offset };
	int fd = perf_event_open(&attr, pid, pid < 0 ? 0 : -1, 0);

	if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_BPF, program_fd))
		cleanup_fd(&fd);
	return fd;
}

bool probe_links_are_new(const struct bpf_program *program)
{
	return bpf_program__expected_attach_type(program) == TRACE_UPROBE_MULTI;
}

static bool share_link(const struct probe *a, const struct probe *b)
{
	return a == b || (probe_links_are_new(a->program) && a->program == b->program &&
			  a->path == b->path && a->is_return == b->is_return);
}

/* For the first probe, and those of the rest that can share its link. */
static int open_multi(const struct probe *probes, size_t count, pid_t pid)
{
	AUTO_FREE uint64_t *offsets = alloc_zeroed(2 * count, sizeof(*offsets));
	uint64_t *cookies = offsets + count;
	struct multi_request request = {
		.program_fd = (uint32_t)bpf_program__fd(probes->program),
		.attach_type = TRACE_UPROBE_MULTI,
		.path = (uintptr_t)probes->path,
		.offsets = (uintptr_t)offsets,
		.cookies = (uintptr_t)cookies,
		.probe_flags = probes->is_return,
		.pid = (uint32_t)MAX(pid, 0),
	};

	for (size_t i = 0; i < count; i++) {
		offsets[request.count] = probes[i].offset;
		cookies[request.count] = probes[i].cookie;
		request.count += share_link(probes, &probes[i]);
	}
	return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));
}

static struct probe_link *open_link(const struct probe *probe, size_t count, pid_t pid,
				    struct program_copies *copies)
{
	struct bpf_uprobe_opts options = { .sz = sizeof(options),
					   .bpf_cookie = probe->cookie,
					   .retprobe = probe->is_return };
	struct probe_link link = { NULL, -1 };

	if (probe_links_are_new(probe->program))
		link.fd = open_multi(probe, count, pid);
	else if (cookie_index(probe->program))
		link.fd = open_uprobe(copy_with_cookie(copies, probe->program, probe->cookie),
				      probe->path, probe->offset, pid);
	else
		link.perf = bpf_program__attach_uprobe_opts(probe->program, pid, probe->path,
							    probe->offset, &options);
	return link.perf || link.fd >= 0 ? alloc_copy(&link, sizeof(link)) : NULL;
}

struct probe_link *probe_link_new(struct bpf_program *program, const char *path, uint64_t offset,
				  pid_t pid, uint64_t cookie)
{
	CLEANUP(program_copies_release) struct program_copies copies = {};

	return open_link(&(struct probe){ program, path, offset, .cookie = cookie }, 1, pid,
			 &copies);
}

bool probe_links_add(struct probe_links *links, const struct probe *probes, size_t count, pid_t pid,
		     struct program_copies *copies)
{
	for (size_t i = 0; i < count; i++) {
		size_t first = 0;

		while (!share_link(&probes[first], &probes[i]))
			first++;
		if (first < i)
			continue;

		struct probe_link *link = open_link(&probes[i], count - i, pid, copies);

		if (!link)
			return false;
		vec_push(links, link);
	}
	return true;
}

static void *remove_now(void *context)
{
	AUTO_FREE struct probe_link *link = context;

	bpf_link__destroy(link->perf);
	cleanup_fd(&link->fd);
	return NULL;
}

void probe_link_remove(struct probe_link *link, struct removals *removals)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, REMOVER_STACK_BYTES);
	if (pthread_create(&thread, &attributes, remove_now, link))
		remove_now(link);
	else
		vec_push(&removals->threads, thread);
	pthread_attr_destroy(&attributes);
}

void probe_links_remove(struct probe_links *links, struct removals *removals)
{
	vec_each (link, links)
		probe_link_remove(*link, removals);
	vec_free(links);
}

bool removals_are_done(struct removals *removals)
{
	size_t kept = 0;

	vec_each (thread, &removals->threads)
		if (pthread_tryjoin_np(*thread, NULL))
			removals->threads.items[kept++] = *thread;
	removals->threads.count = kept;
	return !kept;
}

void removals_finish(struct removals *removals)
{
	vec_each (thread, &removals->threads)
		pthread_join(*thread, NULL);
	vec_free(&removals->threads);
}
