/* What the commands share. Only this folder prints messages and chooses exit statuses. */
#pragma once

#include <argp.h>
#include <signal.h>

#include "recording/create.h"

#define DEFAULT_RECORDING "ebprof.data"
#define EXIT_USAGE        2

/* Each takes the arguments from the command's name on, and returns the exit status. */
int record_main(int argc, char **argv);
int top_main(int argc, char **argv);
int report_main(int argc, char **argv);
int annotate_main(int argc, char **argv);
int timeline_main(int argc, char **argv);
int compare_main(int argc, char **argv);
int diagnose_main(int argc, char **argv);
int dump_main(int argc, char **argv);
int probe_main(int argc, char **argv);
int fleet_main(int argc, char **argv);
int agent_main(int argc, char **argv);
int doctor_main(int argc, char **argv);

/* messages.c: everything goes to standard error, made printable. */

void messages_init(void);
void messages_be_verbose(void);
/* What to exit with if memory runs out. */
void messages_set_failure_status(int status);
/* Warnings become detail for -v. */
void messages_hush_warnings(bool hushes);
/* Every message, even most of those for -v, is also written there with its time. NULL ends that. */
void messages_copy_to(FILE *log);
void say(const char *format, ...) PRINTF_LIKE(1, 2);
/* Returns EXIT_FAILURE. */
int say_error(const struct error *err);
/* A line that the next message replaces. It appears only on a terminal. */
void show_progress(const char *format, ...) PRINTF_LIKE(1, 2);
void end_progress(void);

/* options.c: each parser ends the program with EXIT_USAGE if the text is wrong. */

/* -v, for the `children` of every command's parser. */
extern const struct argp_child common_options[];

void parse_arguments(const struct argp *parser, int argc, char **argv, void *arguments);
_Noreturn void usage_error(const struct argp_state *state, const char *format, ...)
	PRINTF_LIKE(2, 3);
uint64_t parse_count(const struct argp_state *state, const char *flag, const char *text,
		     uint64_t low, uint64_t high);
/* Takes 30, 0.5, 200ms, 30s, 2m or 1h. */
uint64_t parse_time_ns(const struct argp_state *state, const char *flag, const char *text);
/* Finds a row in a table whose rows begin with a name and whose last has none. */
const void *parse_choice(const struct argp_state *state, const char *flag, const char *text,
			 const void *table, size_t row_size);

/*
 * The row of such a table that was chosen; if none was, the one that the output's name suggests, or
 * the first.
 */
const void *choose_format(const struct argp_state *state, const void *chosen, const char *path,
			  const void *table, size_t row_size);

/* The keys of options that have no letter. */
enum {
	OPTION_FORMAT = 256,
	OPTION_FROM,
	OPTION_TO,
	FIRST_OWN_OPTION,
};

/* --format and -o: the rows for a command's options, what they fill in, and their parser. */
/* clang-format off */
#define RESULT_OPTIONS(choices) \
	{ "format", OPTION_FORMAT, "FORMAT", 0, choices, 0 }, \
	{ "output", 'o', "FILE", 0, "Write to FILE, in the format that its name suggests", 0 }
/* clang-format on */

struct results {
	const void *table;
	size_t row_size;
	const void *format; /* a row of the table, once the arguments are parsed */
	const char *path;
};

#define RESULTS_IN(formats) ((struct results){ .table = (formats), .row_size = sizeof(*(formats)) })

error_t parse_results(int key, const char *text, const struct argp_state *state,
		      struct results *results);

/* output.c: where a command's results go. A path of NULL or "-" is standard output. */

bool is_standard_output(const char *path);
FILE *output_open(const char *path, struct error *err);
int output_close(FILE *out, const char *path, struct error *err);

/* process.c */

/*
 * Returns a signalfd for SIGCHLD and the signals that ask us to end, and gives the mask as it was.
 */
int signals_take(sigset_t *original_mask, struct error *err);
/* From now on a write to a pipe that no one reads fails, and does not end this process. */
void outlive_closed_pipes(void);
/* Keeps a file of ours from getting the number of a closed stream, and with it our messages. */
void reserve_standard_streams(void);
/* There are a few descriptors for each CPU, process or host. */
void allow_more_files(void);
/* Large blocks go back to the kernel as they are freed. */
void return_freed_memory(void);
/* Whom the files that we make are for: under sudo, not root. */
struct file_owner invoking_user(void);
