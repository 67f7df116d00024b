#include "base/log.h"

#include <stdarg.h>

static log_sink *current_sink;

void log_set_sink(log_sink *sink)
{
	current_sink = sink;
}

void log_message(enum log_level level, const char *format, ...)
{
	va_list args;
	char *message;

	if (!current_sink)
		return;
	va_start(args, format);
	int length = vasprintf(&message, format, args);
	va_end(args);
	if (length < 0)
		return;
	current_sink(level, message);
	free(message);
}
