#include "capture/uprobes.h"

#include <bpf/libbpf.h>
#include <errno.h>

#include "base/demangle.h"
#include "base/intern.h"
#include "base/text.h"
#include "capture/mapped_file.h"
#include "symbols/binary.h"

/* Each costs a descriptor, and some milliseconds to remove. */
#define MAX_PROBES 256

/* Where the function's entries are in one file. */
struct entries {
	bool is_read;
	VEC(uint64_t) offsets;
};

struct uprobes {
	const char *name;
	struct bpf_program *program;
	struct intern file_keys;
	VEC(struct entries) files; /* in step with file_keys */
	struct intern probed;      /* pairs of a process and a file */
	VEC(struct bpf_link *) links;
	int error;
	pid_t visited;
};

struct uprobes *uprobes_new(const char *name, struct bpf_program *program)
{
	struct uprobes *uprobes = alloc_zeroed(1, sizeof(*uprobes));

	uprobes->name = name;
	uprobes->program = program;
	return uprobes;
}

static bool is_wanted(const char *symbol, const char *name)
{
	AUTO_FREE char *entry = symbol_entry_name(symbol);
	AUTO_FREE char *plain = entry ? name_demangled(entry) : NULL;

	return entry && (text_equal(entry, name) ||
			 (text_starts(plain, name) && strchr("(", plain[strlen(name)])));
}

struct search {
	const char *name;
	struct entries *entries;
};

static void consider(void *context, const char *symbol, uint64_t offset)
{
	struct search *search = context;

	if (is_wanted(symbol, search->name))
		vec_push(&search->entries->offsets, offset);
}

static void find_entries(struct entries *entries, const char *name, int fd, const char *path)
{
	struct error ignored;
	CLEANUP(binary_cleanup)
	struct binary *binary =
		binary_open(fd, &(struct debug_search){ open_regular, NULL, path }, &ignored);

	entries->is_read = true;
	if (binary)
		binary_each_function(binary, consider, &(struct search){ name, entries });
}

static void probe_file(void *context, const struct mapped_code *code)
{
	struct uprobes *uprobes = context;
	const uint64_t pair[] = { (uint64_t)uprobes->visited, code->device, code->inode };
	struct stat status;
	bool is_new;
	struct entries *entries =
		intern_row(&uprobes->file_keys, &uprobes->files, code->device, code->inode);

	if (!code->inode || (entries->is_read && !entries->offsets.count))
		return;
	intern_add(&uprobes->probed, pair, sizeof(pair), &is_new);
	if (!is_new)
		return;

	AUTO_CLOSE int fd = mapped_file_open(&(struct space){ .tgid = uprobes->visited },
					     uprobes->visited, code, &status);
	AUTO_FREE char *path = alloc_printf("/proc/self/fd/%d", fd);

	if (fd < 0)
		return;
	if (!entries->is_read)
		find_entries(entries, uprobes->name, fd, code->path);
	for (size_t i = 0; i < entries->offsets.count && uprobes->links.count < MAX_PROBES; i++) {
		struct bpf_link *link = bpf_program__attach_uprobe(
			uprobes->program, false, uprobes->visited, path, entries->offsets.items[i]);

		if (link)
			vec_push(&uprobes->links, link);
		else
			uprobes->error = errno;
	}
}

void uprobes_visit(struct uprobes *uprobes, pid_t tgid)
{
	uprobes->visited = tgid;
	if (uprobes->links.count < MAX_PROBES)
		process_each_code("", tgid, probe_file, uprobes);
}

size_t uprobes_count(const struct uprobes *uprobes)
{
	return uprobes->links.count;
}

int uprobes_check(const struct uprobes *uprobes, struct error *err)
{
	if (uprobes->links.count)
		return 0;
	if (uprobes->error)
		return fail(err, uprobes->error, "the kernel would not set a probe on %s: %m",
			    uprobes->name);
	return fail(
		err, ENOENT,
		"the target has no function '%s'. Name a native one that 'ebprof report --no-inline' shows",
		uprobes->name);
}

void uprobes_free(struct uprobes *uprobes)
{
	if (!uprobes)
		return;
	vec_each (link, &uprobes->links)
		bpf_link__destroy(*link);
	vec_each (entries, &uprobes->files)
		vec_free(&entries->offsets);
	vec_free(&uprobes->links);
	vec_free(&uprobes->files);
	intern_free(&uprobes->file_keys);
	intern_free(&uprobes->probed);
	free(uprobes);
}
