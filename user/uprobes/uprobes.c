#include "uprobes/uprobes.h"

#include <errno.h>

#include "arch/arch.h"
#include "base/demangle.h"
#include "base/text.h"
#include "process/mapped_file.h"
#include "runtimes/runtimes.h"
#include "uprobes/needed.h"
#include "uprobes/patterns.h"

#define MAX_LINKS 4096

/* Its functions are those from `first` up to `end`. */
struct file {
	size_t first, end;
	bool is_read, is_everywhere;
};

struct uprobes {
	VEC(struct pattern) patterns;
	VEC(bool) reaches_system; /* by pattern */
	struct bpf_program *program;
	struct map shared; /* the inodes that other processes had mapped at the start */
	struct intern texts, file_keys;
	VEC(struct file) files; /* in step with file_keys */
	VEC(struct probed_function) functions;
	struct intern visits; /* pairs of a process and a file */
	size_t link_count;
	struct removals removals;
	bool has_begun, is_full;
	int error;
	bool reads_system; /* not until it is known which patterns reach its libraries */
};

struct reading {
	struct uprobes *uprobes;
	int fd;
	const char *path;
	bool is_system;
	struct intern bypassed; /* the symbols of functions whose probes would miss some calls */
};

static bool is_system_library(const char *path)
{
	return path_is_system(path) && strstr(path_name(path), ".so");
}

static bool is_sought(const struct reading *reading, size_t index)
{
	const struct uprobes *uprobes = reading->uprobes;

	return (!reading->is_system || uprobes->reaches_system.items[index]) &&
	       pattern_covers(&uprobes->patterns.items[index], reading->path);
}

/* Returns where its probe goes, or 0 if no pattern wants it or it cannot be counted. */
static uint64_t choose(struct reading *reading, const struct function_entry *function,
		       const char *symbol)
{
	AUTO_FREE char *name = name_demangled(symbol);
	const char *obstacle =
		"only picks a version for the CPU, once; name the version that a report shows";
	uint64_t place = 0;

	for (size_t i = 0; i < reading->uprobes->patterns.count; i++) {
		struct pattern *pattern = &reading->uprobes->patterns.items[i];

		if (!is_sought(reading, i))
			continue;
		if (!pattern_matches(pattern, symbol, name)) {
			if (!pattern->matches)
				pattern_consider(pattern, name);
		} else if (!function->is_resolver &&
			   (place = arch_probe_offset(reading->fd, function->offset,
						      function->size_bytes, &obstacle))) {
			pattern->matches++;
		} else {
			pattern_refuse(pattern, name, obstacle);
			intern_text(&reading->bypassed, symbol);
		}
	}
	return place;
}

static void consider(void *context, const struct function_entry *function)
{
	struct reading *reading = context;
	struct uprobes *uprobes = reading->uprobes;
	const char *suffix = function->symbol + symbol_base_length(function->symbol);
	AUTO_FREE char *symbol =
		alloc_printf("%.*s", (int)(suffix - function->symbol), function->symbol);

	/*
	 * Where the compiler has split a function, callers may hold its start and call only the
	 * rest.
	 */
	if (strstr(suffix, ".part"))
		intern_text(&reading->bypassed, symbol);
	if (strstr(suffix, ".part") || strstr(suffix, ".cold") || text_ends(symbol, "@plt") ||
	    text_equal(symbol, "_start"))
		return;

	uint64_t place = choose(reading, function, symbol);

	uprobes->is_full |= place && uprobes->functions.count == WIRE_MAX_PROBES;
	if (place && !uprobes->is_full)
		vec_push(&uprobes->functions,
			 { intern_text(&uprobes->texts, reading->path),
			   intern_text(&uprobes->texts, symbol), .offset = place });
}

static void read_file(struct reading *reading, struct file *file)
{
	struct uprobes *uprobes = reading->uprobes;
	bool is_wanted = false, lacks_any = false;
	struct error ignored;

	for (size_t i = 0; i < uprobes->patterns.count; i++)
		is_wanted |= is_sought(reading, i);

	CLEANUP(binary_cleanup)
	struct binary *binary =
		is_wanted ? binary_open(reading->fd,
					&(struct debug_search){ open_regular, NULL, reading->path },
					&runtimes_inspector, &ignored)
			  : NULL;

	file->first = uprobes->functions.count;
	if (binary)
		binary_each_function(binary, consider, reading);
	file->end = uprobes->functions.count;
	file->is_read = true;
	for (size_t i = file->first; i < file->end; i++) {
		struct probed_function *function = &uprobes->functions.items[i];

		function->has_gaps =
			intern_find(&reading->bypassed, function->symbol, strlen(function->symbol));
	}
	intern_free(&reading->bypassed);
	vec_each (pattern, &uprobes->patterns)
		lacks_any |= !pattern->matches;
	if (binary && lacks_any && !reading->is_system && !uprobes->has_begun)
		patterns_consider_inlined(uprobes->patterns.items, uprobes->patterns.count, binary);
}

static void attach(struct uprobes *uprobes, const struct file *file, int fd, pid_t tgid)
{
	AUTO_FREE char *path = alloc_printf("/proc/self/fd/%d", fd);

	for (size_t i = file->first; i < file->end; i++) {
		struct probed_function *function = &uprobes->functions.items[i];
		struct probe_link *link =
			function->is_detached || uprobes->link_count == MAX_LINKS
				? NULL
				: probe_link_new(uprobes->program, path, function->offset,
						 file->is_everywhere ? -1 : tgid, i);

		function->is_everywhere = file->is_everywhere;
		function->has_gaps |= !link || uprobes->has_begun;
		if (link)
			vec_push(&function->links, link);
		else
			uprobes->error = errno;
		uprobes->link_count += link != NULL;
	}
}

static void probe_file(struct uprobes *uprobes, int fd, const char *path, pid_t tgid)
{
	struct reading reading = { uprobes, fd, path, .is_system = is_system_library(path) };
	struct stat status;

	if (fd < 0 || fstat(fd, &status) || (reading.is_system && !uprobes->reads_system))
		return;

	struct file *file =
		intern_row(&uprobes->file_keys, &uprobes->files, status.st_dev, status.st_ino);
	bool is_new = true;

	if (!file->is_read) {
		read_file(&reading, file);
		file->is_everywhere =
			!reading.is_system && !map_get(&uprobes->shared, status.st_ino);
	}
	if (file->first == file->end)
		return;
	intern_add(&uprobes->visits,
		   (uint64_t[]){ file->is_everywhere ? 0 : (uint64_t)tgid, file->first },
		   2 * sizeof(uint64_t), &is_new);
	if (is_new)
		attach(uprobes, file, fd, tgid);
}

struct visit {
	struct uprobes *uprobes;
	pid_t tgid;
};

static void probe_mapping(void *context, const struct mapped_code *code)
{
	const struct visit *visit = context;
	struct stat status;
	AUTO_CLOSE int fd = code->inode ? mapped_file_open(&(struct space){ .tgid = visit->tgid },
							   visit->tgid, code, &status)
					: -1;
	AUTO_FREE char *path = mapped_file_path(code);

	probe_file(visit->uprobes, fd, path, visit->tgid);
}

void uprobes_visit(struct uprobes *uprobes, pid_t tgid)
{
	process_each_code("", tgid, probe_mapping, &(struct visit){ uprobes, tgid });
}

static void note_shared(void *context, const struct mapped_code *code)
{
	map_set(context, code->inode, true);
}

static void find_shared(struct uprobes *uprobes, const struct target *target)
{
	struct pid_list all = {};

	process_find_named("", NULL, &all);
	vec_each (tgid, &all) {
		bool is_target = false;

		vec_each (own, &target->tgids)
			is_target |= *own == *tgid;
		if (!is_target)
			process_each_code("", *tgid, note_shared, &uprobes->shared);
	}
	vec_free(&all);
}

static void probe_target(struct uprobes *uprobes, const struct target *target,
			 const struct intern *paths)
{
	for (uint32_t id = 1; id <= paths->members.count; id++) {
		AUTO_CLOSE int fd = open_regular(NULL, intern_get(paths, id));

		probe_file(uprobes, fd, intern_get(paths, id), target->tgids.items[0]);
	}
	if (target->scope == SCOPE_PROCESSES)
		vec_each (tgid, &target->tgids)
			uprobes_visit(uprobes, *tgid);
}

struct uprobes *uprobes_new(const struct text_list *patterns, struct bpf_program *program,
			    const struct target *target, char *const *command)
{
	struct uprobes *uprobes = alloc_zeroed(1, sizeof(*uprobes));
	CLEANUP(intern_free) struct intern paths = {};

	uprobes->program = program;
	vec_each (text, patterns)
		vec_push(&uprobes->patterns, pattern_parse(*text));
	if (command)
		needed_by_command(command, &paths);
	vec_each (pattern, &uprobes->patterns)
		if (pattern->module && *pattern->module == '/' && target->tgids.count)
			intern_text(&paths, pattern->module);
	find_shared(uprobes, target);
	probe_target(uprobes, target, &paths);
	/* So that * means the program's own functions, and malloc the C library's. */
	vec_each (pattern, &uprobes->patterns)
		vec_push(&uprobes->reaches_system,
			 pattern->module || (!pattern->matches && !strchr("*?", *pattern->glob)));
	uprobes->reads_system = true;
	probe_target(uprobes, target, &paths);
	return uprobes;
}

void uprobes_begin(struct uprobes *uprobes)
{
	uprobes->has_begun = true;
}

size_t uprobes_count(const struct uprobes *uprobes)
{
	return uprobes->functions.count;
}

struct probed_function *uprobes_function(struct uprobes *uprobes, size_t index)
{
	return &uprobes->functions.items[index];
}

void uprobes_detach(struct uprobes *uprobes, size_t index)
{
	struct probed_function *function = uprobes_function(uprobes, index);

	probe_links_remove(&function->links, &uprobes->removals);
	function->is_detached = true;
}

char *uprobes_complaint(const struct uprobes *uprobes, size_t pattern)
{
	const struct pattern *chosen = &uprobes->patterns.items[pattern];

	if (!chosen->matches || (chosen->refusal && !strpbrk(chosen->glob, "*?")))
		return pattern_excuse(chosen);
	if (!pattern && uprobes->is_full)
		return alloc_printf(
			"more than %d functions match, and only that many are counted; use narrower patterns",
			WIRE_MAX_PROBES);
	if (!pattern && !uprobes->link_count)
		return alloc_printf("the kernel would set no probe: %s", strerror(uprobes->error));
	return NULL;
}

void uprobes_free(struct uprobes *uprobes)
{
	if (!uprobes)
		return;
	for (size_t i = 0; i < uprobes->functions.count; i++)
		uprobes_detach(uprobes, i);
	removals_finish(&uprobes->removals);
	vec_each (pattern, &uprobes->patterns)
		pattern_release(pattern);
	vec_free(&uprobes->patterns);
	vec_free(&uprobes->reaches_system);
	vec_free(&uprobes->files);
	vec_free(&uprobes->functions);
	map_free(&uprobes->shared);
	intern_free(&uprobes->texts);
	intern_free(&uprobes->file_keys);
	intern_free(&uprobes->visits);
	free(uprobes);
}
