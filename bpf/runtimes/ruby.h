/* What crosses between BPF and user space about Ruby. The names in capitals are the same in 3.1
 * to 4.0. */
#pragma once

#include "bpf/runtimes/text.h"

/* In an execution context, which a thread has one of for each of its fibers. */
#define RUBY_STACK       0
#define RUBY_STACK_WORDS 8
#define RUBY_FRAME       16
#define RUBY_THREAD      48

#define RUBY_THREAD_RACTOR 24
#define RUBY_THREAD_VM     32

/* In an instruction sequence, and then in its body. */
#define RUBY_BODY       16
#define RUBY_PATH       64
#define RUBY_LABEL      80
#define RUBY_FIRST_LINE 88

/* In a method entry, and then in its definition. */
#define RUBY_DEFINITION 16
#define RUBY_C_FUNCTION 8
#define RUBY_SERIAL     40

/* Every object begins with its flags. */
#define RUBY_TYPE_MASK    0x1f
#define RUBY_ARRAY        0x07
#define RUBY_INTERNAL     0x1a
#define RUBY_EMBED_FLAG   (1 << 13) /* in a string it means the opposite */
#define RUBY_ARRAY_ITEMS  16
#define RUBY_OBJECT_WORDS 4

/* Where Ruby keeps things: offsets in bytes. */
struct wire_ruby {
	__s32 thread_slot; /* from the thread pointer to the execution context */
	__u8 frame_bytes;
	__u8 has_short_strings; /* an embedded one has its length in its flags */
	__u8 has_scheduler;     /* which wakes a thread only to give it the GVL */
	__u8 thread_context;
	__u8 thread_native; /* what holds its futexes; 0 if the thread itself does */
	__u8 thread_queue;  /* its node in the queue for the GVL */
	__u8 collecting_byte, collecting_mask; /* in the object space */
	__u16 vm_objects;                      /* 0 if that is unknown */
	__u16 ractor_context;                  /* the one that has the GVL */
};

#define WIRE_MAX_RUBY_FRAMES 1024

enum wire_ruby_flags {
	RUBY_IS_ENTRY = 1 << 0, /* the first that one call of vm_exec runs */
	RUBY_IS_IN_C = 1 << 1,
	RUBY_IS_METHOD = 1 << 2, /* and not a block in one */
};

/* They follow a struct wire_frames, innermost first. */
struct wire_ruby_frame {
	__u64 sequence;
	__u64 instruction; /* or the C function */
	__u64 method;      /* the entry of the one that it is, or is in; or 0 */
	/*
	 * Tells it from whatever is later at those addresses. It is the method's serial number, or
	 * else the sum of the first line and the hashes of the label and the path.
	 */
	__u32 mark;
	__u32 flags;
};

struct ruby_text {
	__u64 address, size_bytes;
};

/* `words` are the first of the string at that address. */
static inline struct ruby_text ruby_text_of(const struct wire_ruby *layout, __u64 string,
					    const __u64 words[RUBY_OBJECT_WORDS])
{
	if (words[0] & RUBY_EMBED_FLAG)
		return (struct ruby_text){ words[3], words[2] };
	if (layout->has_short_strings)
		return (struct ruby_text){ string + 16, words[0] >> 14 & 0x1f };
	return (struct ruby_text){ string + 24, words[2] };
}

/* Of an internal object; or 0, which is that of none that is of interest. */
static inline __u64 ruby_internal_type(__u64 flags)
{
	return (flags & RUBY_TYPE_MASK) == RUBY_INTERNAL ? flags >> 12 & 0xf : 0;
}

enum {
	RUBY_SPECIAL_VARIABLES = 2,
	RUBY_METHOD_ENTRY = 6,
	RUBY_SEQUENCE = 7,
};
