#include <inttypes.h>
#include <stdarg.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/spelling.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"

static _Noreturn void point_to_help(const struct argp_state *state)
{
	fprintf(stderr, "Try '%s --help'.\n", state->name);
	exit(EXIT_USAGE);
}

static void offer_flags(struct guess *guess, const struct argp *parser)
{
	for (const struct argp_option *row = parser->options;
	     row && (row->name || row->key || row->doc || row->group); row++)
		if (row->name && !(row->flags & OPTION_HIDDEN))
			guess_offer(guess, row->name);
	for (const struct argp_child *child = parser->children; child && child->argp; child++)
		offer_flags(guess, child->argp);
}

/* The long flag that an argument with so many dashes was meant to be, if it is a wrong one. */
static const char *flag_meant(const struct argp_state *state, const char *argument, size_t dashes)
{
	if (!argument || strspn(argument, "-") != dashes)
		return NULL;

	AUTO_FREE char *word = alloc_text(argument + dashes);
	struct guess guess = { .word = word };

	word[strcspn(word, "=")] = 0;
	offer_flags(&guess, state->root_argp);
	/* getopt takes the start of a name for the name, so the fault was another. */
	if (guess.meant && dashes == 2 && text_starts(guess.meant, word))
		return NULL;
	return guess.meant;
}

/* getopt has said what is wrong. It has moved past a long flag, but is still inside short ones. */
static _Noreturn void refuse_flag(const struct argp_state *state)
{
	const char *meant = flag_meant(state, state->argv[state->next - 1], 2)
				    ?: flag_meant(state, state->argv[state->next], 1);

	if (meant)
		say("did you mean --%s?", meant);
	point_to_help(state);
}

static error_t parse_common(int key, char *text, struct argp_state *state)
{
	switch (key) {
	case 'v':
		messages_be_verbose();
		return 0;
	case 'h':
		argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
		return 0;
	case ARGP_KEY_INIT:
		/*
		 * With nowhere to complain, argp leaves the ending to ARGP_KEY_ERROR. This also
		 * silences argp_error, so parsers call usage_error.
		 */
		state->err_stream = NULL;
		return 0;
	case ARGP_KEY_ARG: /* the command's own parser has declined it */
		usage_error(state, "'%s' is an argument too many", text);
	case ARGP_KEY_ERROR:
		refuse_flag(state);
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp common_parser = {
	.options =
		(const struct argp_option[]){
			{ "verbose", 'v', NULL, 0, "Show the details of each step", -1 },
			{ NULL, 'h', NULL, OPTION_HIDDEN, NULL, 0 },
			{},
		},
	.parser = parse_common,
};

const struct argp_child common_options[] = { { .argp = &common_parser }, {} };

void parse_arguments(const struct argp *parser, int argc, char **argv, void *arguments)
{
	argp_err_exit_status = EXIT_USAGE;
	argp_parse(parser, argc, argv, ARGP_IN_ORDER, NULL, arguments);
}

void usage_error(const struct argp_state *state, const char *format, ...)
{
	struct error err;
	va_list args;

	va_start(args, format);
	vsnprintf(err.message, sizeof(err.message), format, args);
	va_end(args);
	say_error(&err);
	point_to_help(state);
}

uint64_t parse_count(const struct argp_state *state, const char *flag, const char *text,
		     uint64_t low, uint64_t high)
{
	uint64_t value;

	if (!text_to_u64(text, &value) || value < low || value > high)
		usage_error(state,
			    "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
			    flag, low, high, text);
	return value;
}

uint64_t parse_time_ns(const struct argp_state *state, const char *flag, const char *text)
{
	uint64_t time_ns;

	if (duration_parse(text, &time_ns))
		return time_ns;
	usage_error(state, "%s takes a time such as 30, 0.5, 200ms, 30s or 2m, not '%s'", flag,
		    text);
}

const void *parse_choice(const struct argp_state *state, const char *flag, const char *text,
			 const void *table, size_t row_size)
{
	struct guess guess = { .word = text };
	struct buffer names = {};

	for (const char *row = table, *name; (name = *(const char *const *)row); row += row_size) {
		if (text_equal(name, text)) {
			vec_free(&names);
			return row;
		}
		buffer_put(&names, ", ", names.count ? 2 : 0);
		buffer_put(&names, name, strlen(name));
		guess_offer(&guess, name);
	}

	AUTO_FREE char *hint = guess.meant ? alloc_printf("; did you mean %s?", guess.meant) : NULL;

	/* scripts/packaging/describe learns the choices from this message. */
	usage_error(state, "%s takes one of %.*s, not '%s'%s", flag, (int)names.count, names.items,
		    text, hint ?: "");
}

const void *choose_format(const struct argp_state *state, const void *chosen, const char *path,
			  const void *table, size_t row_size)
{
	static const char *const endings[][2] = {
		{ ".html", "html" },    { ".htm", "html" },         { ".svg", "svg" },
		{ ".csv", "csv" },      { ".trace.json", "trace" }, { ".trace", "trace" },
		{ ".json", "json" },    { ".jsonl", "json" },       { ".folded", "folded" },
		{ ".pprof", "pprof" },  { ".pb.gz", "pprof" },      { ".gmon", "gmon" },
		{ "gmon.out", "gmon" },
	};
	const char *name = NULL;

	for (size_t i = 0; path && !name && i < ARRAY_SIZE(endings); i++)
		if (strlen(path) >= strlen(endings[i][0]) &&
		    !strcasecmp(strchr(path, 0) - strlen(endings[i][0]), endings[i][0]))
			name = endings[i][1];
	for (const char *row = table; !chosen && name && *(const char *const *)row; row += row_size)
		if (text_equal(*(const char *const *)row, name))
			return row;
	if (name && !chosen)
		usage_error(
			state,
			"this command cannot write %s, which the name %s suggests; choose with --format",
			name, path);
	return chosen ?: table;
}

error_t parse_results(int key, const char *text, const struct argp_state *state,
		      struct results *results)
{
	if (key == OPTION_FORMAT)
		results->format =
			parse_choice(state, "--format", text, results->table, results->row_size);
	else if (key == 'o')
		results->path = text;
	else if (key == ARGP_KEY_SUCCESS)
		results->format = choose_format(state, results->format, results->path,
						results->table, results->row_size);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}
