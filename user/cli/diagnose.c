/* ebprof diagnose */
#include "cli/diagnose.h"

#include <dirent.h>
#include <sys/stat.h>

#include "analysis/diagnose.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/window_options.h"
#include "fleet/folder.h"
#include "profile/periods/folder.h"
#include "profile/periods/history.h"
#include "recording/reader.h"

enum {
	OPTION_RULED_OUT = FIRST_OWN_OPTION,
};

/* clang-format off */
static const struct argp_option options[] = {
	WINDOW_OPTIONS,
	RESULT_OPTIONS("text (the default), json or html"),
	{ "ruled-out", OPTION_RULED_OUT, NULL, 0, "Give the reason for each cause that is ruled out", 0 },
	{},
};
/* clang-format on */

static const char help[] =
	"Name the nodes that stand out from the rest, and the cause, from one recording of each.\v"
	"Example, with the first line run on every node:\n"
	"  sudo ebprof record --comm java -d 30 --probe -o $(hostname).data\n"
	"  ebprof diagnose recordings/\n"
	"To judge a node against its own earlier hours, name the folder of its 'record --rotate':\n"
	"  ebprof diagnose /var/lib/ebprof --from 03:00 --to 03:05";

struct arguments {
	struct text_list paths;
	struct results results;
	struct window_arguments window;
	bool explains_rule_outs;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct arguments *args = state->input;

	if (key == ARGP_KEY_ARG)
		vec_push(&args->paths, text);
	else if (key == OPTION_RULED_OUT)
		args->explains_rule_outs = true;
	else if (key == ARGP_KEY_NO_ARGS)
		usage_error(state, "name the recordings of two or more nodes, or a folder of them");
	else if (key == OPTION_FROM || key == OPTION_TO)
		return parse_window(key, text, state, &args->window);
	else
		return parse_results(key, text, state, &args->results);
	return 0;
}

/* A file that is named twice, by whatever path, is still one node. */
static void add_once(struct text_list *files, struct intern *seen, const char *path)
{
	struct stat status;
	bool is_new = true;

	if (!stat(path, &status))
		intern_add(seen, (uint64_t[]){ status.st_dev, status.st_ino }, 2 * sizeof(uint64_t),
			   &is_new);
	if (is_new)
		vec_push(files, intern_text(seen, path));
}

/* A file called .data counts even if it is no recording, so that its damage is reported. */
static bool add_folder(struct text_list *files, struct intern *seen, const char *folder)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, NULL, versionsort);

	for (int i = 0; i < count; i++) {
		AUTO_FREE struct dirent *entry = entries[i];
		AUTO_FREE char *path = path_joined(folder, entry->d_name);

		if (*entry->d_name != '.' && !text_ends(path, ".old") &&
		    !text_ends(path, PARTIAL_SUFFIX) &&
		    (text_ends(path, ".data") || is_recording(path) || has_periods(path)))
			add_once(files, seen, path);
	}
	if (count >= 0)
		free(entries);
	return count >= 0;
}

int diagnose_files(const struct text_list *files, const struct diagnosis_format *format,
		   bool explains_rule_outs, const char *output, struct error *err)
{
	CLEANUP(diagnosis_cleanup) struct diagnosis *diagnosis = diagnosis_new();

	for (size_t i = 0; i < files->count; i++) {
		show_progress("reading %zu of %zu recordings ", i + 1, files->count);
		diagnosis_add(diagnosis, files->items[i]);
	}
	end_progress();
	vec_each (reason, &diagnosis->skipped)
		log_warning("skipped a file: %s", *reason);

	FILE *out = diagnosis_finish(diagnosis, err) ? NULL : output_open(output, err);

	if (!out)
		return error_result(err);
	diagnosis->explains_rule_outs = explains_rule_outs;
	format->render(out, diagnosis);
	return output_close(out, output, err);
}

int diagnose_main(int argc, char **argv)
{
	const struct argp parser = { options, parse_option, "FILE|DIR...", help,
				     .children = common_options };
	struct arguments args = { .results = RESULTS_IN(diagnosis_formats) };
	CLEANUP(intern_free) struct intern seen = {};
	struct text_list files = {};
	struct error err = {};

	parse_arguments(&parser, argc, argv, &args);
	vec_each (path, &args.paths)
		if (has_periods(*path) || !add_folder(&files, &seen, *path))
			add_once(&files, &seen, *path);
	if (files.count > 1 && !args.window.from && !args.window.to && has_periods(files.items[0]))
		args.window.from = USUAL_WINDOW;
	vec_each (file, &files)
		*file = window_path(&args.window, *file);

	bool is_alone = files.count == 1;
	int result = is_alone ? history_list(&files, &seen, &err) : 0;

	if (is_alone && files.count > 1)
		say("judging %s against %zu earlier time%s; each is shown as a node",
		    files.items[0], files.count - 1, plural(files.count - 1));

	int status = result || diagnose_files(&files, args.results.format, args.explains_rule_outs,
					      args.results.path, &err)
			     ? say_error(&err)
			     : EXIT_SUCCESS;

	window_arguments_release(&args.window);
	vec_free(&files);
	vec_free(&args.paths);
	return status;
}
