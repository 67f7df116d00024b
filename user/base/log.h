/* Warnings and debugging detail. Library code says them here; the command line prints them. */
#pragma once

#include "base/util.h"

enum log_level {
	LOG_WARNING,
	LOG_DEBUG,
	LOG_VERBOSE, /* too long even for a log file, unless it is asked for */
};

typedef void log_sink(enum log_level level, const char *message);

/* Until a sink is set, messages are dropped. */
void log_set_sink(log_sink *sink);
void log_message(enum log_level level, const char *format, ...) PRINTF_LIKE(2, 3);

#define log_warning(...) log_message(LOG_WARNING, __VA_ARGS__)
#define log_debug(...)   log_message(LOG_DEBUG, __VA_ARGS__)
