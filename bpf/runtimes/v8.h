/* What crosses between BPF and user space about V8, which runs Node's JavaScript. */
#pragma once

#include "bpf/wire.h"

/* A pointer to an object has this added to it. Any other value is an integer, in the high half. */
#define V8_TAG 1

/* In every version. */
#define V8_MAP_TYPE          12
#define V8_SCRIPT_ID         64
#define V8_DEBUG_INFO_SCRIPT 24

/* Offsets in bytes, and the types of objects. `shared` is what all closures of a function share. */
struct wire_v8 {
	__u8 function_shared;
	__u8 shared_script, shared_literal;
	__u16 shared_type, script_type;
};

#define WIRE_MAX_V8_FRAMES 2048

/* They follow a struct wire_frames, innermost first. Some may be what is left of earlier calls. */
struct wire_v8_frame {
	__u64 frame_pointer;
	__u64 shared;
	/* These never change as it moves. Each isolate counts its own scripts, and a builtin has
	 * none. */
	__u32 script_id, literal_id;
};
