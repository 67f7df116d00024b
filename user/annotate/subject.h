/* One function while it is annotated. Only this folder uses it. */
#pragma once

#include "annotate/annotation.h"
#include "symbols/binary.h"
#include "symbols/source.h"

/* One of the profile's functions: a line of the subject, and in native code one instruction. */
struct member {
	uint32_t function;
	struct code_address code;
	const char *file; /* "" if unknown */
	unsigned line;
};

struct subject {
	const struct profile *profile;
	const struct annotation_request *request;
	struct annotation *annotation;
	struct intern *texts;
	VEC(struct member) members;

	/* Only files with the recorded build ID are opened. Each is NULL or -1 if there is none. */
	int code_fd;
	struct binary *binary;
	struct source *source;
	uint64_t built_unix_ns; /* when the oldest of those files was written; 0 if there is none */
};

#define subject_note(subject, ...)                                                                 \
	vec_push(&(subject)->annotation->notes, intern_printf((subject)->texts, __VA_ARGS__))

/* Opens the files of its build, and notes what is missing. */
void subject_open(struct subject *subject);

/* Where an instruction lies in the subject's source. Returns false if it is not of the subject. */
bool subject_place(const struct subject *subject, uint64_t address, bool is_inlined,
		   struct place *place);

void subject_release(struct subject *subject);
