/*
 * The kernel's counts of a process's resident pages. Since Linux 6.2 each is a shared count and a
 * part for each CPU, which joins it only on reaching a batch of max(32, 2 * CPUs) pages. On 128
 * CPUs the parts can hold 128 MiB. Before 6.2 each thread has a part, which joins every 64 faults.
 */
#pragma once

#include "bpf/shared.bpf.h"

#define MAX_CPUS 8192

/*
 * No helper follows a per-CPU pointer that was read from the kernel. But every per-CPU variable of
 * a CPU is at the same distance from its pointer, so one of our own shows the way to all.
 */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} landmark SEC(".maps") __weak;

/* Parts may join the shared count while they are being added up. The truth lies between these. */
struct page_range {
	__s64 least, most;
};

static __always_inline bool has_cpu_parts(void)
{
	return !bpf_core_type_exists(struct mm_rss_stat);
}

static __always_inline __u64 member_of(enum wire_memory kind)
{
	return kind == WIRE_ANONYMOUS     ? MM_ANONPAGES
	       : kind == WIRE_FILE_BACKED ? MM_FILEPAGES
					  : MM_SHMEMPAGES;
}

static __always_inline struct percpu_counter *counter_of(struct mm_struct *mm,
							 enum wire_memory kind)
{
	return (void *)&mm->rss_stat + member_of(kind) * bpf_core_type_size(struct percpu_counter);
}

/*
 * A global function, as are some below: the verifier checks it once, and the compiler cannot lift a
 * relocation that this kernel lacks out of its branch and a caller's loop.
 */
__weak __s64 shared_count(__u64 mm_address, enum wire_memory kind)
{
	struct mm_struct *mm = (void *)mm_address;
	struct mm_struct___atomic *old = (void *)mm;
	__s64 pages = 0;

	if (has_cpu_parts()) {
		struct percpu_counter *counter = counter_of(mm, kind);

		return BPF_CORE_READ(counter, count);
	}
	bpf_probe_read_kernel(&pages, sizeof(pages),
			      (void *)&old->rss_stat + member_of(kind) * sizeof(pages));
	return pages;
}

/* How far each CPU's part is from that CPU's landmark; 0 if there are no parts to be found. */
static __always_inline __u64 distance_to_parts(struct mm_struct *mm, enum wire_memory kind)
{
	if (!has_cpu_parts() || !bpf_core_field_exists(struct bpf_array, pptrs))
		return 0;

	struct percpu_counter *counter = counter_of(mm, kind);
	struct bpf_array *array = (void *)address_of(&landmark);
	__u64 parts = (__u64)BPF_CORE_READ(counter, counters), own = 0;

	bpf_probe_read_kernel(&own, sizeof(own),
			      (void *)array + bpf_core_field_offset(struct bpf_array, pptrs));
	return parts && own ? parts - own : 0;
}

static __always_inline __s32 part_beside(const void *cpu_landmark, __u64 distance)
{
	__s32 pages = 0;

	bpf_probe_read_kernel(&pages, sizeof(pages), (void *)(address_of(cpu_landmark) + distance));
	return pages;
}

static __always_inline __s32 own_cpu_part(struct mm_struct *mm, enum wire_memory kind)
{
	__u64 distance = distance_to_parts(mm, kind);
	__u32 only = 0;

	return distance ? part_beside(bpf_map_lookup_elem(&landmark, &only), distance) : 0;
}

struct parts {
	__u64 distance, cpu;
	__s64 pages;
};

static __always_inline bool add_cpu_part(struct parts *parts)
{
	__u32 only = 0;
	const void *cpu_landmark =
		has_cpu_parts() ? bpf_map_lookup_percpu_elem(&landmark, &only, parts->cpu++) : NULL;

	if (cpu_landmark)
		parts->pages += part_beside(cpu_landmark, parts->distance);
	return !cpu_landmark;
}
DEFINE_LOOP(add_cpu_part, struct parts)

__weak __s64 add_up_parts(__u64 mm_address, enum wire_memory kind)
{
	LOOP_STATE(struct parts, parts);

	if (!parts)
		return 0;
	*parts = (struct parts){ .distance = distance_to_parts((void *)mm_address, kind) };
	if (has_cpu_parts() && parts->distance)
		run_loop(MAX_CPUS, add_cpu_part, parts);
	return parts->pages;
}

/* This reads from every CPU, which is too slow to do at each fault. */
static __always_inline struct page_range resident_pages(struct mm_struct *mm, enum wire_memory kind)
{
	__s64 before = shared_count((__u64)mm, kind);
	__s64 parts = add_up_parts((__u64)mm, kind);
	__s64 after = shared_count((__u64)mm, kind);

	return (struct page_range){ (before < after ? before : after) + parts,
				    (before < after ? after : before) + parts };
}

static __always_inline __s64 thread_parts(struct task_struct *task)
{
	struct task_struct___cached_rss *old = (void *)task;

	if (!bpf_core_field_exists(old->rss_stat))
		return 0;
	return (__s64)BPF_CORE_READ(old, rss_stat.count[MM_ANONPAGES]) +
	       BPF_CORE_READ(old, rss_stat.count[MM_FILEPAGES]) +
	       BPF_CORE_READ(old, rss_stat.count[MM_SHMEMPAGES]);
}

/* The shares of a process's threads add up to its resident memory. One share may be negative. */
static __always_inline __s64 resident_share_bytes(const struct thread *thread,
						  struct task_struct *task)
{
	struct mm_struct *mm = BPF_CORE_READ(task, group_leader, mm);
	__s64 pages = thread_parts(task);

	if (thread->tid == thread->tgid)
		for (int kind = 0; kind < WIRE_MEMORY_KINDS; kind++)
			pages += resident_pages(mm, kind).least;
	/* What was read is worthless if the process let go of its memory meanwhile. */
	return mm && mm == BPF_CORE_READ(task, group_leader, mm) ? pages * settings.page_bytes : 0;
}

/* What is resident now is not growth. */
static __always_inline void mark_resident(struct thread *thread, struct task_struct *task)
{
	struct mm_struct *mm = BPF_CORE_READ(task, mm);

	if (thread->tid != thread->tgid)
		return;
	for (int kind = 0; kind < WIRE_MEMORY_KINDS; kind++)
		thread->resident_pages[kind] = resident_pages(mm, kind).most;
}
