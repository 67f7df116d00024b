/* Which threads are followed: those chosen at the start, and all that descend from them. */
#include "bpf/arch/arch.bpf.h"
#include "bpf/resident.bpf.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

const volatile struct wire_settings settings = {};
struct wire_losses losses = {};
struct wire_window window = { ~0ULL, ~0ULL };
__u64 own_namespace = 0;
__u32 own_level = 0;
bool has_left_probes = false;
bool needs_snapshot = false;
__u64 registers_offset = 0;

/* The processes that the user named. The loader sets the size. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u8);
} chosen SEC(".maps");

static __always_inline void learn_own_namespace(void)
{
	struct task_struct *recorder = current_task();
	struct pid *pid = BPF_CORE_READ(recorder, thread_pid);

	own_level = BPF_CORE_READ(pid, level);

	struct upid *upid = at_own_level(pid);

	own_namespace = (__u64)BPF_CORE_READ(upid, ns);
}

/*
 * A task's registers are saved at the top of its kernel stack, whose size and padding depend on how
 * the kernel was built. The recorder is in read(2) now, so its own can be told from anything else.
 */
static __always_inline __u64 find_registers(void)
{
	const void *stack = BPF_CORE_READ(current_task(), stack);

	for (__u64 size = MIN_KERNEL_STACK_BYTES; size <= MAX_KERNEL_STACK_BYTES; size *= 2)
		for (__u64 padding = 0; padding <= MAX_STACK_PADDING;
		     padding += MAX_STACK_PADDING) {
			__u64 offset = size - padding - bpf_core_type_size(struct pt_regs);

			if (is_in_read(stack + offset))
				return offset;
		}
	return 0;
}

static __always_inline struct thread *follow(struct task_struct *task, bool in_scope)
{
	__u32 tid = visible_id(task);

	if (!tid)
		return NULL;

	struct thread *thread = add_thread(task);

	if (!thread) {
		count_loss(&losses.threads);
		return NULL;
	}
	thread->tid = tid;
	thread->tgid = visible_id(leader_of(task));
	thread->serial = random_id();
	thread->state = WIRE_OTHER;
	thread->phase = PHASE_ABSENT;
	mark_resident(thread, task);
	/* Whether it is in a cgroup is worked out when it is first looked at. */
	set_scope(thread, in_scope && settings.scope != SCOPE_CGROUP);
	return thread;
}

/* The recorder has listed the descendants, but more may have been born since. */
#define MAX_NEW_GENERATIONS 8

static __always_inline bool is_chosen(struct task_struct *task)
{
	for (int generation = 0; generation <= MAX_NEW_GENERATIONS; generation++) {
		__u32 tgid = visible_id(leader_of(task));

		if (bpf_map_lookup_elem(&chosen, &tgid))
			return true;
		if (!settings.has_tree || tgid == settings.own_tgid)
			return false;
		task = BPF_CORE_READ(task, real_parent);
	}
	return false;
}

/* Writes a struct wire_thread for each thread that it adds to the recording. */
SEC("iter/task")
int enrol_threads(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;

	if (!own_namespace) {
		registers_offset = find_registers();
		learn_own_namespace();
	}
	if (!task || task->flags & PF_EXITING || thread_of(task))
		return 0;

	bool by_id = settings.scope == SCOPE_PROCESSES || settings.scope == SCOPE_COMMAND;

	if (by_id && !is_chosen(task))
		return 0;

	struct thread *thread = follow(task, settings.scope != SCOPE_COMMAND);
	struct wire_thread added;

	if (thread && (by_id || target_thread(task))) {
		describe_thread(&added, task, thread);
		bpf_seq_write(ctx->meta->seq, &added, sizeof(added));
	}
	return 0;
}

static __always_inline void set_runtime(__u32 tgid, const struct wire_runtime *runtime)
{
	if (runtime)
		bpf_map_update_elem(&runtimes, &tgid, runtime, BPF_ANY);
	else
		bpf_map_delete_elem(&runtimes, &tgid);
}

/* A process that is not followed has a runtime if it has woken a target. */
static __always_inline int forget_runtime(struct task_struct *task)
{
	set_runtime(visible_id(task), NULL);
	return 0;
}

/* sched_process_fork misses the threads that the kernel adds to a process, such as io_uring's. */
SEC("tp_btf/task_newtask")
int BPF_PROG(on_fork, struct task_struct *child)
{
	struct task_struct *parent = current_task();
	struct thread *from = thread_of(parent);

	forget_thread(child); /* in case an earlier task at its address was missed */
	/* A parent outside the namespace can start a child inside it. */
	if (!from && settings.scope != SCOPE_CGROUP && settings.scope != SCOPE_MACHINE)
		return forget_runtime(child);

	struct thread *thread = follow(child, true);
	const struct pt_regs *parent_regs = user_registers(parent),
			     *child_regs = user_registers(child);
	__u64 parent_sp = STACK_POINTER(parent_regs), child_sp = STACK_POINTER(child_regs);

	if (!thread)
		return 0;
	thread->stack_base = child_sp != parent_sp ? child_sp : from ? from->stack_base : 0;

	if (thread->tid == thread->tgid)
		set_runtime(thread->tgid, from ? runtime_of(from) : NULL);
	if (!target_thread(child))
		return 0;
	thread->woken_ns = thread->since_ns;
	if (thread->tid == thread->tgid)
		has_left_probes = true;
	return 0;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task)
{
	struct thread *thread = thread_of(task);

	if (!thread)
		return forget_runtime(task);
	thread->tid = thread->tgid; /* whichever thread it was, it is the only one now */
	thread->stack_base = 0;
	thread->old_thread_pointer = THREAD_POINTER(task);
	set_runtime(thread->tgid, NULL);
	mark_resident(thread, task);
	if (settings.scope == SCOPE_COMMAND)
		set_scope(thread, true);

	struct wire_exec event;

	fill_header(&event.header, WIRE_EXEC, bpf_ktime_get_ns());
	if (!target_thread(task) || !is_recording(event.header.time_ns))
		return 0;
	describe_thread(&event.thread, task, thread);
	bpf_ringbuf_output(&ring, &event, sizeof(event), BPF_RB_FORCE_WAKEUP);
	return 0;
}

/* Only the legacy build needs this. It comes after the task's last switch. */
SEC("tp_btf/sched_process_free")
int BPF_PROG(on_free, struct task_struct *task)
{
	forget_thread(task);
	return 0;
}
