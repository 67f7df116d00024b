/* The kernel's counts of a process's resident pages. They lag by up to a batch for each CPU. */
#pragma once

#include "bpf/shared.bpf.h"

static __always_inline __s64 resident_pages(struct mm_struct *mm, enum wire_memory kind)
{
	__u64 member = kind == WIRE_ANONYMOUS     ? MM_ANONPAGES
		       : kind == WIRE_FILE_BACKED ? MM_FILEPAGES
						  : MM_SHMEMPAGES;
	__s64 pages = 0;

	if (bpf_core_type_exists(struct mm_rss_stat)) {
		struct mm_struct___atomic *old = (void *)mm;

		bpf_probe_read_kernel(&pages, sizeof(pages),
				      (void *)&old->rss_stat + member * sizeof(pages));
	} else {
		struct percpu_counter *counter =
			(void *)&mm->rss_stat + member * bpf_core_type_size(struct percpu_counter);

		pages = BPF_CORE_READ(counter, count);
	}
	return pages > 0 ? pages : 0;
}

/* What is resident now is not growth. */
static __always_inline void mark_resident(struct thread *thread, struct task_struct *task)
{
	struct mm_struct *mm = BPF_CORE_READ(task, mm);

	for (int kind = 0; kind < WIRE_MEMORY_KINDS; kind++)
		thread->resident_pages[kind] = resident_pages(mm, kind);
}
