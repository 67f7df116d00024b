#pragma once

#include "bpf/wire.h"
#include "host/cgroup.h"
#include "host/process.h"

/* Whose events the kernel is to send. It borrows all that it points to. */
struct scope {
	enum wire_scope kind;
	const char *description;
	struct pid_list tgids;
	struct cgroup cgroup;
	bool has_tree; /* the processes' descendants are among them */
};
