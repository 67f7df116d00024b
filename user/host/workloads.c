#include "host/workloads.h"

#include <errno.h>
#include <glob.h>

#include "base/buffer.h"
#include "base/file.h"
#include "base/text.h"
#include "host/containers.h"

#define ID_LENGTH       64
#define SHORT_ID_LENGTH 12
#define MIN_TYPED_ID    4
/* Past this many, cgroups are forgotten and looked up anew, so that memory stays bounded. */
#define MAX_REMEMBERED 1024
#define MAX_SUGGESTED  12

/* What one cgroup's path says. */
struct reading {
	struct workload workload;
	const char *id;                  /* of its container */
	size_t lengths[WORKLOAD_LABELS]; /* of the paths of the unit's and the container's own
					    cgroups */
};

struct workloads {
	char *root, *host_root, *usual;
	struct intern paths, texts;
	VEC(struct reading) readings; /* in step with the paths */
};

struct workloads *workloads_new(const char *root, const char *usual)
{
	const struct workloads workloads = { alloc_text(root), alloc_printf("%s/proc/1/root", root),
					     .usual = alloc_text(usual ?: "") };

	return alloc_copy(&workloads, sizeof(workloads));
}

/* The ID in a name such as docker-ID.scope. A container's monitor has one too. The caller frees it.
 */
static char *id_in(const char *name)
{
	for (const char *at = name; *at && !strstr(name, "conmon"); at++) {
		size_t length = strspn(at, "0123456789abcdef");

		if (length == ID_LENGTH)
			return alloc_printf("%.*s", ID_LENGTH, at);
		at += length - !!length;
	}
	return NULL;
}

/* From within a container that shares the host's PIDs, the host's files are those of process 1. */
static bool describe(struct workloads *workloads, const char *id, struct workload *workload)
{
	return container_describe(workloads->root, id, workload, &workloads->texts) ||
	       container_describe(workloads->host_root, id, workload, &workloads->texts);
}

/* By itself, containerd puts a container in /NAMESPACE/NAME. What is within a container is its own.
 */
static void read_component(struct workloads *workloads, struct reading *reading, const char *name,
			   size_t depth, size_t length)
{
	AUTO_FREE char *id = id_in(name);
	const char **names = reading->workload.names;

	if (((id || depth == 2) && describe(workloads, id ?: name, &reading->workload)) || id) {
		reading->id = intern_text(&workloads->texts, id ?: name);
		reading->lengths[WORKLOAD_CONTAINER] = length;
		if (!*names[WORKLOAD_CONTAINER])
			names[WORKLOAD_CONTAINER] =
				id ? intern_printf(&workloads->texts, "%.*s", SHORT_ID_LENGTH, id)
				   : reading->id;
	} else if ((text_ends(name, ".service") || text_ends(name, ".scope")) &&
		   !strchr(name, ' ')) {
		names[WORKLOAD_UNIT] = intern_text(&workloads->texts, name);
		reading->lengths[WORKLOAD_UNIT] = length;
	}
}

static const struct reading *read_path(struct workloads *workloads, const char *path)
{
	bool is_new;
	uint32_t number = intern_add(&workloads->paths, path, strlen(path), &is_new);

	if (is_new) {
		AUTO_FREE char *copy = alloc_text(path);
		struct reading reading = { NO_WORKLOAD, .id = "" };
		size_t depth = 0;

		for (char *rest = copy, *name; !*reading.id && (name = strsep(&rest, "/"));)
			if (*name)
				read_component(workloads, &reading, name, ++depth,
					       (size_t)(name - copy) + strlen(name));
		vec_push(&workloads->readings, reading);
	}
	return &workloads->readings.items[number - 1];
}

/*
 * Of a process's cgroups, the one that says most. Lines read "3:cpu,cpuacct:/path", and that of v2
 * is the last. Returns its folder under /sys/fs/cgroup, which the caller frees.
 */
static char *read_process(struct workloads *workloads, char *lines, struct reading *best)
{
	char *folder = NULL;

	*best = (struct reading){ NO_WORKLOAD, .id = "" };
	for (char *line; (line = next_line(&lines));) {
		strsep(&line, ":");

		const char *controllers = strsep(&line, ":");
		/* A zombie outlasts its cgroup. */
		const struct reading *reading =
			line && !text_ends(line, " (deleted)") ? read_path(workloads, line) : NULL;

		if (!reading || !(*reading->id || (!*best->id && reading->lengths[WORKLOAD_UNIT])))
			continue;
		*best = *reading;
		free(folder);
		folder = alloc_printf(
			"%s%s",
			controllers + (text_starts(controllers, "name=") ? strlen("name=") : 0),
			line);
		for (size_t label = 0; label < WORKLOAD_LABELS; label++)
			best->lengths[label] += strlen(folder) - strlen(line);
	}
	return folder;
}

static void forget(struct workloads *workloads)
{
	intern_free(&workloads->paths);
	intern_free(&workloads->texts);
	vec_free(&workloads->readings);
}

struct workload workloads_of(struct workloads *workloads, pid_t pid)
{
	if (!workloads)
		return NO_WORKLOAD;
	if (workloads->readings.count >= MAX_REMEMBERED)
		forget(workloads);

	AUTO_FREE char *lines = file_text("%s/proc/%d/cgroup", workloads->root, pid);
	struct reading reading;

	free(read_process(workloads, lines, &reading));
	/* One that is exiting has left its cgroups. */
	return *reading.id || *reading.workload.names[WORKLOAD_UNIT] || !pid
		       ? reading.workload
		       : read_path(workloads, workloads->usual)->workload;
}

void workloads_free(struct workloads *workloads)
{
	if (!workloads)
		return;
	forget(workloads);
	free(workloads->root);
	free(workloads->host_root);
	free(workloads->usual);
	free(workloads);
}

struct search {
	struct workloads *workloads;
	enum workload_label label;
	const char *typed;
	struct intern folders, matching, others; /* the last two are full names */
};

static bool is_match(const struct search *search, const struct reading *reading, const char *full)
{
	const char *tail = full + strlen(full) - MIN(strlen(search->typed), strlen(full));

	if (search->label == WORKLOAD_UNIT)
		return workload_is_named(WORKLOAD_UNIT, full, search->typed);
	return (text_equal(tail, search->typed) && (tail == full || tail[-1] == '/')) ||
	       (strlen(search->typed) >= MIN_TYPED_ID && strlen(reading->id) == ID_LENGTH &&
		text_starts(reading->id, search->typed));
}

static void consider(struct search *search, const char *file)
{
	AUTO_FREE char *lines = file_text("%s", file);
	struct reading reading;
	AUTO_FREE char *folder = read_process(search->workloads, lines, &reading);
	const char *const *names = reading.workload.names;
	AUTO_FREE char *full =
		search->label == WORKLOAD_CONTAINER && *names[WORKLOAD_POD]
			? alloc_printf("%s/%s/%s", names[WORKLOAD_NAMESPACE], names[WORKLOAD_POD],
				       names[WORKLOAD_CONTAINER])
			: alloc_text(names[search->label]);

	if (!folder || !*names[search->label])
		return;
	if (!is_match(search, &reading, full)) {
		intern_printable(&search->others, full);
		return;
	}
	folder[reading.lengths[search->label]] = 0;
	intern_text(&search->folders, folder);
	intern_printable(&search->matching, search->label == WORKLOAD_UNIT ? folder : full);
}

/* The caller frees it. */
static char *listed(const struct intern *names)
{
	struct buffer text = {};

	for (uint32_t id = 1; id <= MIN(names->members.count, MAX_SUGGESTED + 1); id++) {
		const char *name = id > MAX_SUGGESTED ? "..." : intern_get(names, id);

		buffer_put(&text, ", ", id > 1 ? 2 : 0);
		buffer_put(&text, name, strlen(name));
	}
	vec_push(&text, 0);
	return (char *)text.items;
}

static int conclude(const struct search *search, struct cgroup *cgroup, struct error *err)
{
	const char *what = workload_label_names[search->label];
	size_t count = search->folders.members.count;
	AUTO_FREE char *names = listed(count ? &search->matching : &search->others);

	if (!count)
		return fail(err, ESRCH, "no running %s is named '%s'; %s%s", what, search->typed,
			    *names ? "those that run are " : "none is running", names);
	if (count > 1)
		return fail(err, EINVAL, "%zu %ss are named '%s': %s. %s", count, what,
			    search->typed, names,
			    search->label == WORKLOAD_UNIT ? "Name one with --cgroup"
							   : "Give more of the name, or the ID");
	return cgroup_find(search->workloads->root, intern_get(&search->folders, 1), cgroup, err);
}

int workload_find(const char *root, enum workload_label label, const char *name,
		  struct cgroup *cgroup, struct error *err)
{
	CLEANUP(workloads_cleanup) struct workloads *workloads = workloads_new(root, NULL);
	AUTO_FREE char *pattern = alloc_printf("%s/proc/[0-9]*/cgroup", root);
	struct search search = { workloads, label, .typed = name };
	glob_t files = {};

	glob(pattern, GLOB_NOSORT, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++)
		consider(&search, files.gl_pathv[i]);
	globfree(&files);

	int result = conclude(&search, cgroup, err);

	intern_free(&search.folders);
	intern_free(&search.matching);
	intern_free(&search.others);
	return result;
}
