#pragma once

#include "bpf/runtimes/go.h"
#include "bpf/runtimes/hotspot.h"
#include "bpf/runtimes/php.h"
#include "bpf/runtimes/python.h"
#include "bpf/runtimes/ruby.h"
#include "bpf/runtimes/v8.h"

/* What a process runs, as the recorder has found. */
struct wire_runtime {
	struct wire_python python;   /* if its interpreters is not 0 */
	struct wire_hotspot hotspot; /* if its thread_slot is not 0 */
	struct wire_go go;           /* likewise */
	struct wire_ruby ruby;       /* likewise */
	struct wire_php php;         /* if its current_frame is not 0 */
	struct wire_v8 v8;           /* if its shared_type is not 0 */
	struct wire_gil gil;         /* if its size is not 0 */
	struct wire_parking parking; /* if its thread_slot is not 0 */
};

/* What a runtime knows of where a thread's frames lie. */
struct runtime_stacks {
	__u64 own_end;             /* of those that begin at the stack pointer, or 0 */
	__u64 other_sp, other_end; /* of those that go on elsewhere, or 0 */
};
