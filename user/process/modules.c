#include "process/modules.h"

#include <errno.h>
#include <inttypes.h>

#include "base/intern.h"
#include "base/pool.h"
#include "base/text.h"
#include "process/mapped_file.h"

/*
 * Idle modules are kept up to these sizes of their files, the most recently used first. One that
 * has been needed again, as a compiler is in a build, has a larger allowance than one that ran
 * once.
 */
#define IDLE_BYTES_ONCE  (2U << 20)
#define IDLE_BYTES_AGAIN (256U << 20)
#define MODULE_BYTES     (32U << 10) /* what each counts for, besides its file */
#define MAX_FREED_KEYS   4096

struct entry {
	struct module module;
	VEC(char *) keys; /* texts that identify it */
	uint64_t weight_bytes;
	uint64_t last_use; /* the number of a sweep */
	bool was_idle, is_recurring;
};

struct modules {
	struct module_observer observer;
	struct binary_inspector inspect;
	VEC(struct entry *) files, named;
	struct pool by_key; /* the hash of a key to an entry */
	struct map freed;   /* the hashes of the keys of some that were freed */
	uint64_t sweeps;
};

struct modules *modules_new(struct module_observer observer, struct binary_inspector inspect)
{
	const struct modules modules = { observer, inspect,
					 .by_key.item_size = sizeof(struct entry *) };

	return alloc_copy(&modules, sizeof(modules));
}

static uint64_t hash_of(const char *key)
{
	return hash_bytes(key, strlen(key));
}

static struct entry *recall(const struct modules *modules, const char *key)
{
	struct entry **entry = pool_find(&modules->by_key, hash_of(key));

	for (size_t i = 0; entry && i < (*entry)->keys.count; i++)
		if (text_equal((*entry)->keys.items[i], key))
			return *entry;
	return NULL;
}

static struct entry *remember(struct modules *modules, const char *key, struct entry *entry)
{
	if (recall(modules, key) != entry)
		vec_push(&entry->keys, alloc_text(key));
	*(struct entry **)pool_get(&modules->by_key, hash_of(key)) = entry;
	return entry;
}

/* Takes ownership of the binary, which may be NULL. */
static struct entry *load(struct modules *modules, enum module_kind kind, const char *path,
			  struct binary *binary, const char *flaw)
{
	struct entry *entry = alloc_zeroed(1, sizeof(*entry));

	entry->module = (struct module){ kind, alloc_text(path), binary,
					 .rules = binary ? rule_table_new(binary) : NULL };
	modules->observer.on_load(modules->observer.context, &entry->module, flaw);
	return entry;
}

static void unload(struct modules *modules, struct entry *entry)
{
	modules->observer.on_unload(modules->observer.context, &entry->module);
	if (modules->freed.count > MAX_FREED_KEYS)
		map_free(&modules->freed);
	vec_each (key, &entry->keys) {
		if (recall(modules, *key) == entry)
			pool_remove(&modules->by_key, hash_of(*key));
		map_set(&modules->freed, hash_of(*key), true);
	}
	vec_each (key, &entry->keys)
		free(*key);
	vec_free(&entry->keys);
	rule_table_free(entry->module.rules);
	binary_free(entry->module.binary);
	free(entry->module.path);
	free(entry);
}

struct module *modules_named(struct modules *modules, enum module_kind kind, const char *name)
{
	AUTO_FREE char *key = alloc_printf("kind %d %s", kind, name);
	struct entry *entry = recall(modules, key);
	struct error ignored;

	if (!entry) {
		entry = load(modules, kind, name,
			     kind == MODULE_VDSO ? binary_open_vdso(&ignored) : NULL, NULL);
		vec_push(&modules->named, remember(modules, key, entry));
	}
	return &entry->module;
}

/* Debug files may be installed beside the target, or only where the recorder runs. */
static int open_debug_file(void *tid, const char *path)
{
	int fd = process_open("", *(pid_t *)tid, path, PROCESS_FILE);

	return fd >= 0 ? fd : open_regular(NULL, path);
}

/* `fd` is what mapped_file_open gave. */
static struct entry *load_file(struct modules *modules, pid_t tid, const struct mapped_code *code,
			       int fd)
{
	struct error err = { .message = "it was removed or replaced before it could be read" };
	AUTO_FREE char *path = mapped_file_path(code);
	const struct debug_search search = { open_debug_file, &tid, path };
	struct binary *binary = fd < 0 ? NULL : binary_open(fd, &search, &modules->inspect, &err);
	struct entry *entry;

	/* Some compilers generate their code in shared memory. */
	if (!binary && (text_starts(path, "/memfd:") || text_equal(path, "/dev/zero")))
		entry = load(modules, MODULE_UNKNOWN, "[anonymous]", NULL, NULL);
	else if (!binary)
		entry = load(modules, MODULE_UNKNOWN, path, NULL, err.message);
	else
		entry = load(modules, binary_is_program(binary) ? MODULE_PROGRAM : MODULE_LIBRARY,
			     path, binary,
			     binary_is_mute(binary) ? "its sections are missing or malformed"
						    : NULL);
	entry->weight_bytes = MODULE_BYTES;
	vec_push(&modules->files, entry);
	return entry;
}

static struct entry *find_file(struct modules *modules, const struct space *space, pid_t tid,
			       const struct mapped_code *code)
{
	struct stat status;
	AUTO_CLOSE int fd = mapped_file_open(space, tid, code, &status);
	AUTO_FREE char *mapped =
		alloc_printf("%s %ju %" PRIu64 " %" PRIu64, fd == -ESTALE ? "stale" : "mapped",
			     (uintmax_t)code->device, code->inode, code->generation);

	if (fd == -ESTALE)
		return recall(modules, mapped)
			       ?: remember(modules, mapped, load_file(modules, tid, code, fd));
	/* The process and the file are both gone, but an earlier process may have run the same. */
	if (fd < 0)
		return recall(modules, mapped) ?: load_file(modules, tid, code, fd);

	/* A file can be rewritten in place, so its inode alone does not identify what it holds. */
	AUTO_FREE char *contents =
		alloc_printf("file %ju %ju %jd %jd.%ld %s", (uintmax_t)status.st_dev,
			     (uintmax_t)status.st_ino, (intmax_t)status.st_size,
			     (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec, code->path);
	struct entry *entry = recall(modules, contents);

	if (!entry) {
		entry = remember(modules, contents, load_file(modules, tid, code, fd));
		entry->weight_bytes += (uint64_t)status.st_size;
		entry->is_recurring = map_get(&modules->freed, hash_of(contents));
	}
	return remember(modules, mapped, entry);
}

struct module *modules_find(struct modules *modules, const struct space *space, pid_t tid,
			    const struct mapped_code *code)
{
	/* A 32-bit process has another vDSO, below 4 GiB. */
	if (!code->inode && text_equal(code->path, "[vdso]") && code->start > UINT32_MAX)
		return modules_named(modules, MODULE_VDSO, "[vdso]");
	if (!code->inode)
		return modules_named(modules, MODULE_UNKNOWN, "[anonymous]");

	struct entry *entry = find_file(modules, space, tid, code);

	entry->is_recurring |= entry->was_idle;
	entry->last_use = modules->sweeps;
	return &entry->module;
}

static int latest_first(const void *left, const void *right)
{
	const struct entry *const *a = left, *const *b = right;

	return COMPARE((*b)->last_use, (*a)->last_use);
}

void modules_sweep(struct modules *modules)
{
	uint64_t idle_bytes[2] = {};
	size_t kept = 0;

	modules->sweeps++;
	vec_each (entry, &modules->files)
		if ((*entry)->module.references)
			(*entry)->last_use = modules->sweeps;
	vec_sort(&modules->files, latest_first);
	vec_each (each, &modules->files) {
		struct entry *entry = *each;
		uint64_t *bytes = &idle_bytes[entry->is_recurring];

		/* The last of each kind stays whatever its size, for events that come late. */
		if (!entry->module.references &&
		    *bytes > (entry->is_recurring ? IDLE_BYTES_AGAIN : IDLE_BYTES_ONCE)) {
			unload(modules, entry);
			continue;
		}
		entry->was_idle = !entry->module.references;
		*bytes += entry->was_idle ? entry->weight_bytes : 0;
		modules->files.items[kept++] = entry;
	}
	modules->files.count = kept;
}

void modules_free(struct modules *modules)
{
	if (!modules)
		return;
	vec_each (entry, &modules->files)
		unload(modules, *entry);
	vec_each (entry, &modules->named)
		unload(modules, *entry);
	vec_free(&modules->files);
	vec_free(&modules->named);
	pool_free(&modules->by_key);
	map_free(&modules->freed);
	free(modules);
}
