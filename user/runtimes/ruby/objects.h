/* Reading the strings, symbols and classes of a Ruby process. Texts are the caller's to free. */
#pragma once

#include "runtimes/ruby/build.h"

struct ruby_heap {
	pid_t pid;
	const struct ruby_version *version;
	struct range data; /* the run-time place of Ruby's global variables */
	uint64_t vm;
	uint64_t symbols, shapes; /* the addresses of pointers to them, once they have been found */
};

/* These return NULL if the object is not of that kind, or has no name. */
char *ruby_string(const struct ruby_heap *heap, uint64_t string, uint32_t *hash);
char *ruby_id_name(struct ruby_heap *heap, uint64_t id);

/* What goes before the name of one of its methods: `Class#`, or for a singleton class, `Class.`. */
char *ruby_method_prefix(struct ruby_heap *heap, uint64_t class);
