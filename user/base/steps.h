/*
 * The steps of a run, each with its outcome. A zeroed list is empty. Steps may overlap, so each is
 * ended by the number that its beginning returned.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct step {
	char *name, *parameters;
	char *command; /* for a shell: it takes the step again */
	char *failure; /* NULL unless it has failed */
	uint64_t unix_time_ns, began_ns, elapsed_ns;
	bool has_ended;
};

struct steps {
	VEC(struct step) list;
	/* If set, it is called as each step begins and as it ends. */
	void (*listen)(const struct step *step);
};

/* The format gives the parameters. */
size_t step_begin(struct steps *steps, const char *name, const char *command, const char *format,
		  ...) PRINTF_LIKE(4, 5);

/* `failure` is NULL for success. */
void step_end(struct steps *steps, size_t number, const char *failure);

/* Ends the step by the result of the function that took it, and returns that. */
int step_result(struct steps *steps, size_t number, int result, const struct error *err);

void steps_release(struct steps *steps);
