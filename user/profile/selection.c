#include "profile/selection.h"

#include <errno.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/text.h"

#define THREAD_NAME_MAX_LENGTH 15
#define MAX_NAMES_SUGGESTED    12

static bool selects_workload(const struct profile_options *options,
			     const struct catalog_thread *thread, enum workload_label label)
{
	return !options->workload[label] ||
	       workload_is_named(label, thread->workload.names[label], options->workload[label]);
}

static bool selects_process(const struct profile_options *options,
			    const struct catalog_thread *thread)
{
	uint64_t pid;

	return !options->process || (text_to_u64(options->process, &pid) && pid == thread->tgid) ||
	       strncmp(options->process, thread->process_name, THREAD_NAME_MAX_LENGTH) == 0;
}

bool selects_thread(const struct profile_options *options, const struct catalog_thread *thread)
{
	uint64_t tid;

	for (enum workload_label label = 0; label < WORKLOAD_LABELS; label++)
		if (!selects_workload(options, thread, label))
			return false;
	if (!selects_process(options, thread))
		return false;
	if (!options->thread || (text_to_u64(options->thread, &tid) && tid == thread->tid) ||
	    text_equal(options->thread, thread->name) ||
	    text_equal(options->thread, thread->short_name))
		return true;
	/* The kernel keeps only the start of a name. */
	return (thread->name == thread->short_name ||
		strlen(options->thread) == THREAD_NAME_MAX_LENGTH) &&
	       strncmp(options->thread, thread->name, THREAD_NAME_MAX_LENGTH) == 0;
}

bool selects_time(const struct profile_options *options, uint64_t time_ns)
{
	return time_ns >= options->from_ns && (!options->to_ns || time_ns < options->to_ns);
}

uint64_t selected_ns(const struct profile_options *options, uint64_t begin_ns, uint64_t end_ns)
{
	begin_ns = MAX(begin_ns, options->from_ns);
	end_ns = MIN(end_ns, options->to_ns ? options->to_ns : UINT64_MAX);
	return end_ns > begin_ns ? end_ns - begin_ns : 0;
}

double selected_share(const struct profile_options *options, uint64_t end_ns, uint64_t span_ns)
{
	span_ns = MIN(span_ns, end_ns);
	if (!span_ns)
		return selects_time(options, end_ns);
	return (double)selected_ns(options, end_ns - span_ns, end_ns) / (double)span_ns;
}

static void add_filter(struct profile *profile, const char *flag, const char *value)
{
	AUTO_FREE char *quoted = value ? shell_quoted(value) : NULL;
	AUTO_FREE char *text = quoted ? alloc_printf("%s %s", flag, quoted) : NULL;

	if (text)
		vec_push(&profile->filters, intern_printable(&profile->texts, text));
}

static void add_time(struct profile *profile, const char *flag, uint64_t time_ns)
{
	if (time_ns)
		vec_push(&profile->filters,
			 intern_printf(&profile->texts, "%s %.9g", flag, seconds(time_ns)));
}

void selection_describe(struct profile *profile, const struct profile_options *options)
{
	static const char *const groupings[] = { [BY_MODULE] = "module", [BY_PACKAGE] = "package" };

	profile->is_by_workload = options->by_workload;
	for (enum workload_label label = WORKLOAD_LABELS; label--;) {
		AUTO_FREE char *flag = alloc_printf("--%s", workload_label_names[label]);

		add_filter(profile, flag, options->workload[label]);
	}
	add_filter(profile, "--process", options->process);
	add_filter(profile, "--thread", options->thread);
	add_time(profile, "--from", options->from_ns);
	add_time(profile, "--to", options->to_ns);
	add_filter(profile, "--focus", options->focus ? options->focus->text : NULL);
	add_filter(profile, "--ignore", options->ignore ? options->ignore->text : NULL);
	add_filter(profile, "--group", groupings[options->grouping]);
	if (options->only_mine)
		vec_push(&profile->filters, "--only-mine");
	if (options->no_idle)
		vec_push(&profile->filters, "--no-idle");
	if (options->no_inline)
		vec_push(&profile->filters, "--no-inline");
}

static void suggest(struct intern *names, const char *name)
{
	if (names->members.count <= MAX_NAMES_SUGGESTED)
		intern_text(names, name);
}

void selection_note(struct selection_check *check, const struct profile_options *options,
		    const struct catalog *catalog, uint64_t duration_ns)
{
	check->longest_ns = MAX(check->longest_ns, duration_ns);
	for (size_t i = 1; i < catalog->threads.count; i++) {
		const struct catalog_thread *thread = &catalog->threads.items[i];

		if (!thread->tid) /* a process that only caused I/O */
			continue;
		for (enum workload_label label = 0; label < WORKLOAD_LABELS; label++) {
			if (*thread->workload.names[label])
				suggest(&check->workload_names[label],
					thread->workload.names[label]);
			check->workload_found[label] |= selects_workload(options, thread, label);
		}
		suggest(&check->process_names, thread->process_name);
		if (!selects_process(options, thread))
			continue;
		suggest(&check->thread_names, thread->name);
		check->process_found = true;
		check->thread_found |= selects_thread(options, thread);
	}
}

static int no_such(const char *what, const char *wanted, const struct intern *known,
		   struct error *err)
{
	size_t count = known->members.count;
	struct buffer names = {};

	for (uint32_t id = 1; id <= count; id++) {
		const char *name = id > MAX_NAMES_SUGGESTED ? "..." : intern_get(known, id);

		buffer_put(&names, ", ", id > 1 ? 2 : 0);
		buffer_put(&names, name, strlen(name));
	}
	vec_push(&names, 0);
	error_set(err, ENOENT, "no recorded %s has the name or ID '%s'; %s%s", what, wanted,
		  count ? "the names are: " : "none was recorded", names.items);
	vec_free(&names);
	return error_result(err);
}

int selection_verify(const struct selection_check *check, const struct profile_options *options,
		     struct error *err)
{
	for (enum workload_label label = 0; label < WORKLOAD_LABELS; label++)
		if (options->workload[label] && !check->workload_found[label])
			return no_such(workload_label_names[label], options->workload[label],
				       &check->workload_names[label], err);
	if (options->process && !check->process_found)
		return no_such("process", options->process, &check->process_names, err);
	if (options->thread && !check->thread_found)
		return no_such(options->process ? "thread of that process" : "thread",
			       options->thread, &check->thread_names, err);
	if (options->from_ns > check->longest_ns)
		return fail(err, ERANGE,
			    "--from %g is past the end: the recording is %.3f seconds long",
			    seconds(options->from_ns), seconds(check->longest_ns));
	return 0;
}

void selection_release(struct selection_check *check)
{
	intern_free(&check->process_names);
	intern_free(&check->thread_names);
	for (size_t label = 0; label < WORKLOAD_LABELS; label++)
		intern_free(&check->workload_names[label]);
}
