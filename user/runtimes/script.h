/* Naming the functions of a program that is run from its source. */
#pragma once

#include "runtimes/runtime.h"

/* Stands for the file of a function that is written in C. Reports take it for the language's own.
 */
#define BUILT_IN_FILE "<built-in>"

/* A function that is known by its name, its file and its first line. */
struct script_function {
	uint32_t id; /* 0 if it could not be read */
	unsigned first_line;
	const char *file; /* lasts as long as the context */
};

struct script_function script_function(const struct runtime_context *context, const char *name,
				       const char *file, unsigned first_line);

/* The frame at a line, which is 0 if it is unknown. */
uint32_t script_frame(const struct runtime_context *context, struct script_function function,
		      unsigned line);

/* The frame of a label such as [GC], or of a function whose name is lost, such as [ruby]. */
uint32_t runtime_label(const struct runtime_context *context, const char *label);
