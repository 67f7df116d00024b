/*
 * Growth of resident memory. A stack is taken each time a process has grown by a granule, and
 * stands for all of that growth. Nothing is drawn at random, so a program gives the same answer
 * each time.
 */
#include "bpf/resident.bpf.h"
#include "bpf/sources/budget.bpf.h"
#include "bpf/stack.bpf.h"

#define GRANULE_BYTES (64U << 10)
/* The granule doubles after this many stacks in half a second. */
#define GROWTH_STACK_STEP 512

static __always_inline __s64 granule_pages(struct thread *process, __u64 now_ns)
{
	return (__s64)(GRANULE_BYTES / settings.page_bytes)
	       << sampling_shift(&process->growth_budget, GROWTH_STACK_STEP, now_ns);
}

/*
 * Whether enough has happened on this CPU to add up the parts of all: its own has moved by a
 * granule, or has just joined the shared count.
 */
static __always_inline bool is_worth_adding_up(struct pages_seen *seen, struct mm_struct *mm,
					       enum wire_memory kind, __s64 granule)
{
	struct pages_seen now = { (__s32)shared_count((__u64)mm, kind), own_cpu_part(mm, kind) };
	__s64 moved = (__s64)now.on_cpu - seen->on_cpu;

	if (moved < granule && moved > -granule && (now.on_cpu || now.shared == seen->shared))
		return false;
	*seen = now;
	return true;
}

/* The write to a page that is there but protected, that this CPU is handling. */
struct write_fault {
	__u64 task, faults; /* how many the task had had before */
	bool has_new_page;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct write_fault);
} write_faults SEC(".maps");

static __always_inline struct write_fault *write_fault_of(struct task_struct *task)
{
	struct write_fault *fault = bpf_map_lookup_elem(&write_faults, &(__u32){ 0 });

	return fault && fault->task == (__u64)task && fault->faults == FIELD(task, min_flt) ? fault
											    : NULL;
}

/* Only x86-64 has this tracepoint. */
SEC("tp_btf/page_fault_user")
int BPF_PROG(on_user_fault, unsigned long address, struct pt_regs *regs, unsigned long error)
{
	struct write_fault *fault = (error & FAULT_ON_PROTECTED_WRITE) == FAULT_ON_PROTECTED_WRITE
					    ? bpf_map_lookup_elem(&write_faults, &(__u32){ 0 })
					    : NULL;
	struct task_struct *task = current_task();

	if (fault)
		*fault = (struct write_fault){ (__u64)task, .faults = FIELD(task, min_flt) };
	return 0;
}

/* Such a fault takes a new page only if the old one is still shared. */
SEC("tp_btf/mm_page_alloc")
int BPF_PROG(on_new_page)
{
	struct task_struct *task = current_task();
	struct write_fault *fault = write_fault_of(task);
	struct thread *thread = fault && !fault->has_new_page ? target_thread(task) : NULL;
	struct thread *process = thread ? thread_of(FIELD(task, group_leader)) : NULL;

	if (!fault || !thread || !process)
		return 0;

	__u64 now_ns = bpf_ktime_get_ns();
	/* This page may yet turn out to be growth, so it waits for the next stack. */
	struct stack_order order = { WIRE_GROWTH, now_ns,
				     thread->copied_pages++ * settings.page_bytes,
				     .detail = WIRE_COPIED };

	fault->has_new_page = true;
	if (thread->copied_pages <= granule_pages(process, now_ns))
		return 0;
	thread->copied_pages = 1;
	process->growth_budget.count++;
	if (is_recording(now_ns))
		send_traced_stack(ctx, task, thread, CURRENT_USER_STACK, order);
	return 0;
}

SEC("tp_btf/rss_stat")
int BPF_PROG(on_resident, struct mm_struct *mm, int member)
{
	struct task_struct *task = current_task();
	struct thread *thread = FIELD(task, mm) == mm ? target_thread(task) : NULL;
	struct thread *process = thread ? thread_of(FIELD(task, group_leader)) : NULL;
	enum wire_memory kind = WIRE_ANONYMOUS;

	if (!process)
		return 0;
	if (member == MM_FILEPAGES)
		kind = WIRE_FILE_BACKED;
	else if (member == MM_SHMEMPAGES)
		kind = WIRE_SHARED;
	else if (member != MM_ANONPAGES)
		return 0;

	struct mm_struct *own_mm = BPF_CORE_READ(task, mm);
	__u64 now_ns = bpf_ktime_get_ns();
	__s64 *mark = &process->resident_pages[kind], before = *mark;
	__s64 granule = granule_pages(process, now_ns);
	struct write_fault *fault = kind == WIRE_ANONYMOUS ? write_fault_of(task) : NULL;

	/* The copy was of a file's page or of zeros, and so is growth. */
	if (fault && fault->has_new_page) {
		thread->copied_pages--;
		fault->task = 0;
	}
	if (!is_worth_adding_up(&thread->pages_seen[kind], own_mm, kind, granule))
		return 0;

	struct page_range pages = resident_pages(own_mm, kind);
	struct stack_order order = { WIRE_GROWTH, now_ns,
				     (pages.least - before) * settings.page_bytes, .detail = kind };

	if (pages.most < before)
		*mark = pages.most;
	/* Of threads that see the same growth, one claims it. */
	if (pages.least < before + granule ||
	    !replace_if(mark, before, pages.least, &process->lock) || !is_recording(now_ns))
		return 0;
	process->growth_budget.count++;
	send_traced_stack(ctx, task, thread, CURRENT_USER_STACK, order);
	return 0;
}
