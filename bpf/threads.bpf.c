/* Which threads are followed: those chosen at the start, and all that descend from them. */
#include "bpf/shared.bpf.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

const volatile struct wire_settings settings = {};
struct wire_losses losses = {};

/* The processes that the user named. The loader sets the size. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u8);
} chosen SEC(".maps");

/* The recorder's PID namespace, learned while it runs the iterator. */
static __u64 own_namespace;
static __u32 own_level;

static __always_inline struct upid *at_own_level(struct pid *pid)
{
	return (void *)&pid->numbers + (__u64)own_level * bpf_core_type_size(struct upid);
}

static __always_inline void learn_own_namespace(void)
{
	struct task_struct *recorder = bpf_get_current_task_btf();
	struct pid *pid = BPF_CORE_READ(recorder, thread_pid);

	own_level = BPF_CORE_READ(pid, level);

	struct upid *upid = at_own_level(pid);

	own_namespace = (__u64)BPF_CORE_READ(upid, ns);
}

/* The task's ID as the recorder sees it, or 0 if it is outside the recorder's namespace. */
static __always_inline __u32 visible_id(struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct upid *upid = at_own_level(pid);

	if (BPF_CORE_READ(pid, level) < own_level ||
	    (__u64)BPF_CORE_READ(upid, ns) != own_namespace)
		return 0;
	return BPF_CORE_READ(upid, nr);
}

static __always_inline struct thread *follow(struct task_struct *task, bool in_scope)
{
	__u32 tid = visible_id(task);

	if (!tid)
		return NULL;

	struct thread *thread =
		bpf_task_storage_get(&threads, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (!thread) {
		__sync_fetch_and_add(&losses.threads, 1);
		return NULL;
	}
	thread->tid = tid;
	thread->tgid = visible_id(task->group_leader);
	thread->in_scope = in_scope;
	return thread;
}

/* Writes a struct wire_thread for each thread that it adds to the recording. */
SEC("iter/task")
int enrol_threads(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;

	if (!own_namespace)
		learn_own_namespace();
	if (!task || task->flags & PF_EXITING || bpf_task_storage_get(&threads, task, NULL, 0))
		return 0;

	__u32 tgid = visible_id(task->group_leader);
	bool by_id = settings.scope == SCOPE_PROCESSES || settings.scope == SCOPE_COMMAND;

	if (by_id && !bpf_map_lookup_elem(&chosen, &tgid))
		return 0;

	struct thread *thread = follow(task, settings.scope != SCOPE_COMMAND);
	struct wire_thread added;

	if (thread && (by_id || target_thread(task))) {
		describe_thread(&added, task, thread);
		bpf_seq_write(ctx->meta->seq, &added, sizeof(added));
	}
	return 0;
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent, struct task_struct *child)
{
	struct thread *from = bpf_task_storage_get(&threads, parent, NULL, 0);

	/* A parent outside the namespace can start a child inside it. */
	if (!from && settings.scope != SCOPE_CGROUP && settings.scope != SCOPE_MACHINE)
		return 0;

	struct thread *thread = follow(child, true);
	__u64 parent_sp = ((struct pt_regs *)bpf_task_pt_regs(parent))->sp;
	__u64 child_sp = ((struct pt_regs *)bpf_task_pt_regs(child))->sp;

	if (thread)
		thread->stack_base = child_sp != parent_sp ? child_sp : from ? from->stack_base : 0;
	return 0;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task)
{
	struct thread *thread = bpf_task_storage_get(&threads, task, NULL, 0);

	if (!thread)
		return 0;
	thread->tid = thread->tgid; /* whichever thread it was, it is the only one now */
	thread->stack_base = 0;
	thread->in_scope |= settings.scope == SCOPE_COMMAND;
	return 0;
}
