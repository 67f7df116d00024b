/*
 * A function that can fail returns a negative errno, or NULL, and fills in the caller's error with
 * a message for the user: what was tried, why it failed and, where there is one, the cure.
 */
#pragma once

#include "base/util.h"

struct error {
	int code; /* a positive errno; 0 while nothing has failed */
	char message[1024];
};

/* Fills in err. In the format, %m stands for the text of code. */
void error_set(struct error *err, int code, const char *format, ...) PRINTF_LIKE(3, 4);

/* The same, as an expression whose value is the negative errno to return. */
#define fail(err, ...) (error_set(err, __VA_ARGS__), error_result(err))

static inline int error_result(const struct error *err)
{
	return err->code > 0 ? -err->code : -1;
}
