/* Recognises CPython in a program or library, and knows where each version keeps things. */
#pragma once

#include "bpf/runtimes/python.h"
#include "symbols/extension.h"
#include "symbols/lookup.h"

#define PYTHON_LANGUAGE "Python"

/* The addresses in it are link-time. */
struct python_build {
	struct extension extension;
	const char *need; /* what its frames need that it lacks; NULL if they can be read */
	struct wire_python layout;
	unsigned minor;                         /* of version 3 */
	uint16_t code_lines, code_instructions; /* in a code object */
	struct range runtime;                   /* _PyRuntime */
	struct range interpreter;               /* the function that runs frames */
};

struct extension *python_detect(Elf *elf);
