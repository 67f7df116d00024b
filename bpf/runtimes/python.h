/* What crosses between BPF and user space about Python. */
#pragma once

#include "bpf/runtimes/text.h"

/* Where CPython keeps things: offsets in bytes, with 0 for what a version lacks. */
struct wire_python {
	__u64 interpreters; /* the address of the head of their list */
	__u16 next_interpreter, threads;
	__u16 thread_id, thread_frame, thread_c_frame;
	__u16 c_frame_current, c_frame_previous;
	__u16 frame_previous, frame_code, frame_instruction;
	__u16 frame_mark; /* a byte that says where one call of the interpreter from C begins */
	__u16 code_file, code_name, code_first_line;
	__u8 ascii_data, wide_data; /* in a string */
};

/* The runtime's global state. The only futexes in it are those that make up the GIL. */
struct wire_gil {
	__u64 start, size_bytes;
};

/* In every version. */
#define PYTHON_NEXT_THREAD  8
#define PYTHON_LENGTH       16
#define PYTHON_STRING_STATE 32

#define WIRE_MAX_PYTHON_FRAMES 1024

/* They follow a struct wire_frames, innermost first. */
struct wire_python_frame {
	__u64 code;
	__u64 instruction; /* an address; in 3.10, an index; in 3.9, an offset */
	__u64 c_stack; /* an address in the native frame of the interpreter's call that runs it */
	/*
	 * A freed code object's address is soon another's, and so are those of its strings. But the
	 * strings often outlive it. Each has the hash of its text, or 0 if that could not be read.
	 */
	__u64 name, file;
	__u32 name_hash, file_hash;
	__u64 first_line;
};

static inline __u64 python_character_bytes(__u64 state)
{
	return state >> 2 & 7;
}

static inline __u64 python_string_data(const struct wire_python *layout, __u64 state)
{
	return state >> 6 & 1 ? layout->ascii_data : layout->wide_data;
}
