/*
 * Growth of resident memory. A stack is taken each time a process has grown by a granule, and
 * stands for all of that growth. Nothing is drawn at random, so a program gives the same answer
 * each time.
 */
#include "bpf/budget.bpf.h"
#include "bpf/resident.bpf.h"
#include "bpf/stack.bpf.h"

#define GRANULE_PAGES 16
/* The granule doubles after this many stacks in half a second. */
#define GROWTH_STACK_STEP 512

SEC("tp_btf/rss_stat")
int BPF_PROG(on_resident, struct mm_struct *mm, int member)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread = task->mm == mm ? target_thread(task) : NULL;
	struct thread *process =
		thread ? bpf_task_storage_get(&threads, task->group_leader, NULL, 0) : NULL;
	enum wire_memory kind = WIRE_ANONYMOUS;

	if (!process)
		return 0;
	if (member == MM_FILEPAGES)
		kind = WIRE_FILE_BACKED;
	else if (member == MM_SHMEMPAGES)
		kind = WIRE_SHARED;
	else if (member != MM_ANONPAGES)
		return 0;

	__s64 *mark = &process->resident_pages[kind], before = *mark;
	__s64 pages = resident_pages(BPF_CORE_READ(task, mm), kind);

	if (pages < before)
		*mark = pages;
	if (pages < before + GRANULE_PAGES)
		return 0;

	struct stack_order order = { WIRE_GROWTH, bpf_ktime_get_ns(), (pages - before) * PAGE_BYTES,
				     .detail = kind };
	__s64 granule = (__s64)GRANULE_PAGES
			<< sampling_shift(&process->growth_budget, GROWTH_STACK_STEP, order.now_ns);

	/* Of threads that see the same growth, one claims it. */
	if (pages < before + granule ||
	    __sync_val_compare_and_swap(mark, before, pages) != before ||
	    !is_recording(order.now_ns))
		return 0;
	process->growth_budget.count++;
	send_traced_stack(ctx, task, thread, CURRENT_USER_STACK, order);
	return 0;
}
