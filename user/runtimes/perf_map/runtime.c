/*
 * Names for generated code, from each process's perf map. An address that the map does not cover
 * yet gets a frame with no name, which is defined again if the name turns up.
 */
#include <errno.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"
#include "process/mapped_file.h"
#include "runtimes/perf_map/perf_map.h"
#include "runtimes/runtime.h"

#define MAX_MAP_BYTES (64U << 20)
#define MAX_UNNAMED   65536 /* addresses in one process that wait for a name */
#define READ_EVERY_NS (10 * NS_PER_MS)
/* Reading maps may take one part in this many of the recorder's time. */
#define READ_FRACTION 20
#define TAIL_BYTES    64

struct unnamed {
	uint64_t address;
	uint32_t frame;
};

struct process {
	pid_t tgid;
	uint64_t life;
	struct process_identity identity;
	struct perf_map map;
	int map_fd;
	off_t read_bytes;
	char tail[TAIL_BYTES]; /* the last that were read, to notice a file that is rewritten */
	bool is_node;
	bool is_refused; /* its map is not to be used */
	uint64_t next_read_ns;
	struct map unnamed_frames; /* by address */
	VEC(struct unnamed) unnamed;
};

struct jit {
	struct emitter *emitter;
	struct frames *frames;
	struct modules *modules;
	VEC(struct process) processes;
	struct map by_life;       /* to an index in processes, plus one */
	struct map named;         /* a function's ID to its one frame */
	bool has_noted_no_map[2]; /* of other programs, and of Node */
};

static void *open_state(const struct runtime_context *context)
{
	struct jit *jit = alloc_zeroed(1, sizeof(*jit));

	*jit = (struct jit){ context->emitter, context->frames, .modules = context->modules };
	return jit;
}

static struct process *process_of(struct jit *jit, const struct space *space)
{
	uint32_t number = map_get(&jit->by_life, space->life);

	if (number)
		return &jit->processes.items[number - 1];
	vec_push(&jit->processes,
		 { space->tgid, space->life, process_identify("", space->tgid), .map_fd = -1 });
	map_set(&jit->by_life, space->life, (uint32_t)jit->processes.count);

	struct process *process = vec_last(&jit->processes);

	vec_each (mapping, &space->mappings) {
		AUTO_FREE char *path = mapped_file_path(&mapping->code);
		const char *file = path_name(path);

		process->is_node |=
			text_list_has("node,nodejs", file) || text_starts(file, "libnode.so");
	}
	return process;
}

static void refuse(struct jit *jit, struct process *process, const char *reason)
{
	emit_warning(jit->emitter, "no names from /tmp/perf-%d.map of process %d: %s",
		     process->identity.inner_pid, process->tgid, reason);
	process->is_refused = true;
}

static void forget_map(struct process *process)
{
	perf_map_free(&process->map);
	process->read_bytes = 0;
	memset(process->tail, 0, sizeof(process->tail));
}

/* Keeps the file that was open if there is none now, as when the process has gone. */
static void open_map(struct jit *jit, struct process *process)
{
	AUTO_FREE char *path = alloc_printf("/tmp/perf-%d.map", process->identity.inner_pid);
	AUTO_CLOSE int fd = process_open("", process->tgid, path, PROCESS_NO_LINKS);
	struct stat status;

	if (fd < 0 && errno == EINVAL)
		refuse(jit, process, "it is not a regular file");
	/* An older file was left by an earlier process of that ID, and may yet be written anew. */
	if (fd < 0 || fstat(fd, &status) || status.st_mtime < process->identity.start_unix_s)
		return;
	if (status.st_uid && status.st_uid != process->identity.uid)
		refuse(jit, process, "it belongs to another user");
	else if (status.st_size > MAX_MAP_BYTES)
		refuse(jit, process, "it is larger than 64 MiB");
	cleanup_fd(&process->map_fd);
	process->map_fd = take_fd(&fd);
}

/* Returns whether the bytes before the point that has been read to are as they were. */
static bool check_tail(struct process *process)
{
	off_t size = MIN(process->read_bytes, TAIL_BYTES);
	char tail[TAIL_BYTES] = "";
	bool is_same =
		pread(process->map_fd, tail, (size_t)size, process->read_bytes - size) == size &&
		memcmp(tail, process->tail, sizeof(tail)) == 0;

	memcpy(process->tail, tail, sizeof(tail));
	return is_same;
}

static void read_map(struct jit *jit, struct process *process)
{
	uint64_t began_ns = monotonic_ns();
	struct stat status;

	if (!process->is_refused)
		open_map(jit, process);
	process->next_read_ns = began_ns + READ_EVERY_NS;
	if (process->is_refused || !check_tail(process))
		forget_map(process);
	if (process->is_refused || fstat(process->map_fd, &status) ||
	    status.st_size <= process->read_bytes)
		return;

	size_t size = (size_t)(MIN(status.st_size, MAX_MAP_BYTES) - process->read_bytes);
	AUTO_FREE char *text = alloc_resized(NULL, size, 1);
	ssize_t got = pread(process->map_fd, text, size, process->read_bytes);

	process->read_bytes += (off_t)perf_map_add(&process->map, text, (size_t)MAX(got, 0));
	check_tail(process);
	process->next_read_ns += READ_FRACTION * (monotonic_ns() - began_ns);
}

static uint32_t function_named(struct jit *jit, const char *name)
{
	return frames_function(jit->frames, modules_named(jit->modules, MODULE_GENERATED, "[jit]"),
			       name, 0);
}

static uint32_t symbolize(void *state, const struct space *space, struct module *module,
			  uint64_t address)
{
	struct jit *jit = state;
	struct process *process = process_of(jit, space);

	if (monotonic_ns() >= process->next_read_ns)
		read_map(jit, process);

	const char *name = perf_map_find(&process->map, address);
	uint32_t function = name ? function_named(jit, name) : 0;
	struct map *known = name ? &jit->named : &process->unnamed_frames;
	uint32_t frame = map_get(known, name ? function : address);

	if (frame)
		return frame;
	if (!name && process->unnamed.count == MAX_UNNAMED)
		return 0;
	frame = frames_define(jit->frames, 0,
			      function ?: frames_function(jit->frames, module, "", 0));
	map_set(known, name ? function : address, frame);
	if (!name)
		vec_push(&process->unnamed, { address, frame });
	return frame;
}

static void name_unnamed(struct jit *jit, struct process *process)
{
	size_t kept = 0;

	read_map(jit, process);
	vec_each (unnamed, &process->unnamed) {
		const char *name = perf_map_find(&process->map, unnamed->address);

		if (!name) {
			process->unnamed.items[kept++] = *unnamed;
			continue;
		}
		frames_define(jit->frames, unnamed->frame, function_named(jit, name));
		map_set(&process->unnamed_frames, unnamed->address, 0);
	}
	process->unnamed.count = kept;
}

static void note_missing_map(struct jit *jit, const struct process *process)
{
	bool *has_noted = &jit->has_noted_no_map[process->is_node];

	if (*has_noted || !process->unnamed.count || process->map_fd >= 0 || process->is_refused)
		return;
	emit_warning(
		jit->emitter, "generated code is [anonymous] where its program wrote no perf map%s",
		process->is_node ? "; for WebAssembly, start Node with --perf-basic-prof" : "");
	*has_noted = true;
}

static void release(struct process *process)
{
	cleanup_fd(&process->map_fd);
	perf_map_free(&process->map);
	map_free(&process->unnamed_frames);
	vec_free(&process->unnamed);
}

/* Forgets the processes that have ended or executed another program. */
static void sweep(struct jit *jit, struct spaces *spaces)
{
	size_t kept = 0;

	map_free(&jit->by_life);
	vec_each (process, &jit->processes) {
		if (spaces_life_of(spaces, process->tgid) != process->life) {
			note_missing_map(jit, process);
			release(process);
			continue;
		}
		jit->processes.items[kept++] = *process;
		map_set(&jit->by_life, process->life, (uint32_t)kept);
	}
	jit->processes.count = kept;
}

static uint64_t poll_processes(void *state, struct spaces *spaces, bool is_end)
{
	struct jit *jit = state;

	vec_each (process, &jit->processes) {
		if (process->unnamed.count && (is_end || monotonic_ns() >= process->next_read_ns))
			name_unnamed(jit, process);
		if (is_end)
			note_missing_map(jit, process);
	}
	sweep(jit, spaces);
	return UINT64_MAX;
}

static void close_state(void *state)
{
	struct jit *jit = state;

	vec_each (process, &jit->processes)
		release(process);
	vec_free(&jit->processes);
	map_free(&jit->by_life);
	map_free(&jit->named);
	free(jit);
}

const struct runtime perf_map_runtime = {
	.open = open_state,
	.close = close_state,
	.symbolize = symbolize,
	.poll = poll_processes,
};
