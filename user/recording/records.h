/*
 * The records of a recording, as docs/file-format.md specifies them. Every number in this file is
 * stored on disk: add to the ends of enums and structs, and never change what is there.
 */
#pragma once

#include "base/util.h"

#define RECORD_MAX_TEXT_BYTES 16384 /* the writer cuts longer texts */
#define RECORD_MAX_LIST       4096  /* also the greatest depth of a stack */

enum record_type {
	RECORD_START = 1,
	RECORD_PROGRESS = 2,
	RECORD_END = 3,
	RECORD_NOTE = 4,
	RECORD_MODULE = 5,
	RECORD_FUNCTION = 6,
	RECORD_FRAME = 7,
	RECORD_STACK = 8,
	RECORD_THREAD = 9,
	RECORD_SAMPLE = 10,
	RECORD_TYPE_LIMIT,
};

enum module_kind {
	MODULE_UNKNOWN = 0, /* memory with no file, or a file that could not be read */
	MODULE_PROGRAM = 1,
	MODULE_LIBRARY = 2,
	MODULE_VDSO = 3,
	MODULE_KERNEL = 4,
};

/* Why a stack does not reach its root. */
enum stack_cut {
	CUT_NONE = 0,
	CUT_FRAME_LIMIT = 1,
	CUT_BYTE_LIMIT = 2,
	CUT_NO_RULE = 3,
	CUT_NO_MAPPING = 4,
	CUT_UNREADABLE = 5,
	CUT_NOT_64_BIT = 6,
	CUT_OTHER,   /* not stored: stands for reasons that a later version adds */
	CUT_DAMAGED, /* not stored: the stack was defined in a damaged chunk */
	CUT_COUNT,
};

struct number_list {
	const uint64_t *items;
	size_t count;
};

struct record_start {
	const char *recorder; /* name and version */
	const char *node;
	const char *target;
	uint64_t unix_time_ns;
	uint64_t rate_hz;
};

/* Totals since the start, so that any one of these records stands for all before it. */
struct record_progress {
	uint64_t samples_kept;
	uint64_t samples_lost;
	uint64_t mappings_lost;
	uint64_t threads_lost;
};

struct record_end {
	const char *reason;
};

/* Something that the recorder found and a reader of the report should know. */
struct record_note {
	const char *text;
};

struct record_module {
	uint64_t id;
	uint64_t kind;
	const char *path;
	const char *build_id; /* hexadecimal, or "" */
};

struct record_function {
	uint64_t id;
	uint64_t module;
	const char *name; /* as in the symbol table; "" if it has no symbol */
	const char *file; /* tells apart local functions of one name */
	uint64_t start;
	uint64_t size_bytes; /* 0 if the function's bounds are unknown */
};

struct record_frame {
	uint64_t id;
	uint64_t function;
	uint64_t offset; /* from the function's start */
};

/* Defines one stack for each frame: `id` is parent + frames[0], `id + 1` is that + frames[1]... */
struct record_stack {
	uint64_t id;
	uint64_t parent;
	struct number_list frames;
};

/* A thread under one pair of names. After a rename or an exec it gets another ID. */
struct record_thread {
	uint64_t id;
	uint64_t tgid;
	uint64_t tid;
	uint64_t birth_ns; /* since boot; tells apart the threads that reuse a TID */
	const char *process_name;
	const char *name;
};

struct record_sample {
	uint64_t thread;
	uint64_t stack;
	uint64_t cut;
	uint64_t cpu;
	uint64_t weight_ns;
};

/* A record borrows its texts and lists. When it is written, a NULL text stands for "". */
struct record {
	enum record_type type;
	uint64_t time_ns; /* since the start of the recording; 0 in definitions */
	union {
		struct record_start start;
		struct record_progress progress;
		struct record_end end;
		struct record_note note;
		struct record_module module;
		struct record_function function;
		struct record_frame frame;
		struct record_stack stack;
		struct record_thread thread;
		struct record_sample sample;
	};
};

/* A key for JSON, and a phrase that follows a count of stacks. */
const char *stack_cut_key(enum stack_cut cut);
const char *stack_cut_phrase(enum stack_cut cut);
