/* What the BPF programs share. They are linked into one object; threads.bpf.c defines the data. */
#pragma once

#include "vmlinux/vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "bpf/wire.h"

#define MAX_HIERARCHIES  16
#define MAX_CGROUP_DEPTH 32

/* Kept with each thread that is followed, and freed with it by the kernel. */
struct thread {
	__u32 tgid, tid;
	__u64 stack_base;   /* its first stack pointer, if it was born while we watched */
	__u64 cgroups_seen; /* the set of cgroups that in_scope was worked out for */
	bool in_scope;
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct thread);
} threads SEC(".maps") __weak;

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, PAGE_BYTES); /* the loader sets the real size */
} ring SEC(".maps") __weak;

extern const volatile struct wire_settings settings;
extern struct wire_losses losses;

/* Walks the task's list of cgroups, since a v1 hierarchy need not have a controller to index by. */
static inline struct cgroup *cgroup_in_hierarchy(struct css_set *set, int hierarchy)
{
	struct list_head *head = &set->cgrp_links, *entry = BPF_CORE_READ(head, next);

	for (int i = 0; i < MAX_HIERARCHIES && entry != head; i++) {
		struct cgrp_cset_link *link =
			(void *)entry - bpf_core_field_offset(struct cgrp_cset_link, cgrp_link);
		struct cgroup *cgroup = BPF_CORE_READ(link, cgrp);

		if (BPF_CORE_READ(cgroup, root, hierarchy_id) == hierarchy)
			return cgroup;
		entry = BPF_CORE_READ(entry, next);
	}
	return NULL;
}

/* A global function, which the verifier checks once and not at every call. */
__weak int is_under_chosen_cgroup(__u64 css_set)
{
	struct cgroup *cgroup =
		cgroup_in_hierarchy((void *)css_set, (int)settings.cgroup_hierarchy);

	for (int depth = 0; cgroup && depth < MAX_CGROUP_DEPTH; depth++) {
		if (BPF_CORE_READ(cgroup, kn, id) == settings.cgroup_id)
			return true;
		cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
	}
	return false;
}

/* The task's entry if it is being recorded now, or NULL. */
static __always_inline struct thread *target_thread(struct task_struct *task)
{
	struct thread *thread = bpf_task_storage_get(&threads, task, NULL, 0);

	if (!thread)
		return NULL;
	if (settings.scope == SCOPE_CGROUP) {
		__u64 set = (__u64)BPF_CORE_READ(task, cgroups);

		if (set != thread->cgroups_seen) {
			thread->cgroups_seen = set;
			thread->in_scope = is_under_chosen_cgroup(set);
		}
	}
	return thread->in_scope ? thread : NULL;
}

static __always_inline void describe_thread(struct wire_thread *out, struct task_struct *task,
					    const struct thread *thread)
{
	out->tgid = thread->tgid;
	out->tid = thread->tid;
	out->birth_ns = task->start_time;
	BPF_CORE_READ_INTO(&out->process_name, task, group_leader, comm);
	BPF_CORE_READ_INTO(&out->name, task, comm);
}

/* The recorder polls. Waking it for every event would cost the target more than the event does. */
static __always_inline __u64 wakeup_flag(void)
{
	return bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) >= settings.wakeup_bytes
		       ? BPF_RB_FORCE_WAKEUP
		       : BPF_RB_NO_WAKEUP;
}
