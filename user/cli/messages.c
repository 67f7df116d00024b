#include <stdarg.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"

#define MAX_MESSAGE_BYTES  8192
#define MAX_PROGRESS_BYTES 256

static bool verbose, is_hushed;
static int exhausted_status = EXIT_FAILURE;
static FILE *_Atomic copy;
static int progress_width; /* of the progress line that is showing */

void end_progress(void)
{
	if (progress_width)
		fprintf(stderr, "\r%*s\r", progress_width, "");
	progress_width = 0;
}

static PRINTF_LIKE(1, 0) char *format_printable(const char *format, va_list args)
{
	char text[MAX_MESSAGE_BYTES];

	vsnprintf(text, sizeof(text), format, args);
	return text_printable(text);
}

static void copy_line(const char *prefix, const char *printable)
{
	FILE *log = copy;

	if (!log)
		return;
	fprintf(log, "%s %s%s\n", utc_text(clock_ns(CLOCK_REALTIME)).text, prefix, printable);
	fflush(log);
}

void say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *text = format_printable(format, args);
	va_end(args);
	end_progress();
	fprintf(stderr, "ebprof: %s\n", text);
	copy_line("", text);
}

int say_error(const struct error *err)
{
	say("error: %s", err->message);
	return EXIT_FAILURE;
}

void show_progress(const char *format, ...)
{
	static char shown[MAX_PROGRESS_BYTES];
	pid_t foreground = tcgetpgrp(STDERR_FILENO);
	struct winsize window = {};
	va_list args;

	/* A job in the background that writes to its terminal can be stopped for it. */
	if (!isatty(STDERR_FILENO) || (foreground > 0 && foreground != getpgrp()))
		return;
	va_start(args, format);
	AUTO_FREE char *text = format_printable(format, args);
	va_end(args);
	if (progress_width && text_equal(text, shown))
		return;
	/* A line that wraps cannot be replaced. */
	ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
	snprintf(shown, sizeof(shown), "%s", text);
	progress_width = fprintf(stderr, "\r%-*.*s", progress_width - 1, window.ws_col - 1, text);
}

static void print_log(enum log_level level, const char *message)
{
	if (level == LOG_WARNING && !is_hushed) {
		say("warning: %s", message);
	} else if (verbose) {
		say("debug: %s", message);
	} else if (level != LOG_VERBOSE) {
		AUTO_FREE char *text = text_printable(message);

		copy_line("debug: ", text);
	}
}

static void out_of_memory(void)
{
	fputs("ebprof: error: out of memory\n", stderr);
	quick_exit(exhausted_status);
}

void messages_init(void)
{
	log_set_sink(print_log);
	alloc_on_exhaustion(out_of_memory);
}

void messages_be_verbose(void)
{
	verbose = true;
}

void messages_hush_warnings(bool hushes)
{
	is_hushed = hushes;
}

void messages_copy_to(FILE *log)
{
	copy = log;
}

void messages_set_failure_status(int status)
{
	exhausted_status = status;
}
