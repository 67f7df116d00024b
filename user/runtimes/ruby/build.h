/* Recognises Ruby in a program or library, and knows where each version keeps things. */
#pragma once

#include "bpf/runtimes/ruby.h"
#include "symbols/extension.h"
#include "symbols/lookup.h"

#define RUBY_LANGUAGE "Ruby"

/* Offsets are in bytes. */
struct ruby_version {
	unsigned number; /* such as 301 */
	struct wire_ruby layout;
	uint8_t body_lines;
	uint8_t class_path, class_attached; /* 0 where they are instance variables */
	uint16_t singleton_flag;
	uint16_t last_operator; /* the IDs up to this one are their own serial numbers */
};

/* The addresses in it are link-time. */
struct ruby_build {
	struct extension extension;
	const struct ruby_version *version; /* NULL if it is unknown */
	struct wire_ruby layout;
	struct range data;
	uint64_t thread_local_bytes;
	struct range run, core; /* vm_exec and vm_exec_core, unless their names were stripped */
	struct range main;      /* runs the main script */
};

struct extension *ruby_detect(Elf *elf);

/* NULL if it is unknown. */
const struct ruby_version *ruby_version_numbered(unsigned number);
