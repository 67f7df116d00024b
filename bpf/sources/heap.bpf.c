/*
 * Samples allocations by their bytes, and keeps each sampled block until it is freed. Calls of an
 * allocator are seen only in bursts. Mappings are seen always, at their system calls.
 */
#include "bpf/compat/probes.bpf.h"
#include "bpf/resident.bpf.h"
#include "bpf/sources/budget.bpf.h"
#include "bpf/sources/bursts.bpf.h"
#include "bpf/stack.bpf.h"

/*
 * A block of the mean size or more is sure to be drawn. The mean doubles after so many samples from
 * one call site, or from all, so a rare site keeps its samples beside a busy one.
 */
#define LEAST_MEAN_BYTES 16ULL
#define SITE_STACK_STEP  32
#define HEAP_STACK_STEP  512
#define SITE_BITS        12

#define MAX_BLOCK_BYTES (1ULL << 40)
/* How far below operator new's stack pointer it may call malloc. */
#define MAX_NEW_FRAME_BYTES 256

/* The first is for all sites. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1 + (1 << SITE_BITS));
	__type(key, __u32);
	__type(value, struct budget);
} site_budgets SEC(".maps");

bool has_lost_unmapping = false;

/* The depth of the stack tells apart most of the callers of a wrapper. */
static __always_inline __u64 site_of(__u64 return_address, __u64 sp)
{
	return (return_address * HASH_MULTIPLIER + sp) * HASH_MULTIPLIER;
}

static __always_inline bool is_draw_won(struct draw *draw, __u64 now_ns)
{
	struct budget *all = bpf_map_lookup_elem(&site_budgets, &(__u32){ 0 });
	struct budget *own = bpf_map_lookup_elem(&site_budgets,
						 &(__u32){ 1 + (draw->site >> (64 - SITE_BITS)) });

	if (!all || !own || draw->size_bytes - 1 >= MAX_BLOCK_BYTES)
		return false;

	__u32 shift = sampling_shift(own, SITE_STACK_STEP, now_ns) +
		      sampling_shift(all, HEAP_STACK_STEP, now_ns);
	__u64 mean_bytes = LEAST_MEAN_BYTES << (shift < MAX_SHIFT ? shift : MAX_SHIFT);

	if ((bpf_get_prandom_u32() & (mean_bytes - 1)) >= draw->size_bytes)
		return false;
	own->count++;
	all->count++;
	draw->weight_bytes = draw->size_bytes > mean_bytes ? draw->size_bytes : mean_bytes;
	draw->ticket = random_id();
	return true;
}

/* Returns whether it was drawn, and could be sent. */
static __always_inline bool sample(void *ctx, const struct thread *thread, struct draw *draw,
				   struct stack_order order)
{
	if (!is_draw_won(draw, order.now_ns) ||
	    !send_traced_stack(ctx, current_task(), thread, CURRENT_USER_STACK, order))
		return false;

	struct wire_heap_event *event = begin_news(thread, NEWS_SAMPLED, order.now_ns);

	if (!event)
		return false;
	event->address = draw->address;
	event->block = (struct wire_block){ draw->ticket, draw->size_bytes, .gaps = draw->gaps,
					    .allocator = draw->allocator };
	event->weight_bytes = draw->weight_bytes;
	event->site = draw->site;
	event->return_address = draw->return_address;
	bpf_ringbuf_submit(event, wakeup_flag());
	return true;
}

static __always_inline struct stack_order order_at(__u64 now_ns, bool has_returned)
{
	return (struct stack_order){ WIRE_ALLOCATION, now_ns, .detail = has_returned,
				     .is_in_user_code = true };
}

/* The address is being freed, or has been handed out again. */
static __always_inline void release(const struct visit *visit, __u64 address)
{
	const struct wire_block_key key = { visit->heap->tgid, address };
	struct wire_block *block = bpf_map_lookup_elem(&blocks, &key);

	if (!block)
		return;

	struct wire_heap_event *event =
		block->gaps == visit->heap->gaps
			? NULL
			: begin_news(visit->thread, NEWS_RELEASED, visit->now_ns);

	if (event) {
		event->address = address;
		event->block = *block;
		event->gaps_passed = visit->heap->gaps - block->gaps;
		bpf_ringbuf_submit(event, wakeup_flag());
	}
	block->ticket = 0; /* in case the entry cannot be deleted */
	bpf_map_delete_elem(&blocks, &key);
}

static __always_inline void keep_block(struct wire_heap *heap, const struct heap_call *call,
				       __u64 address)
{
	const struct wire_block_key key = { heap->tgid, address };
	const struct wire_block block = { call->ticket, call->size_bytes, .gaps = heap->gaps,
					  .allocator = call->allocator };
	__u64 index = heap->recent_count++;

	if (bpf_map_update_elem(&blocks, &key, &block, BPF_ANY))
		count_lost_trace();
	take_fingerprint(heap, index);
	heap->recent[index % WIRE_RECENT_BLOCKS] = address;
}

static __always_inline bool is_current(const struct visit *visit)
{
	return visit->own->call.kind && visit->own->call.gaps == visit->heap->gaps;
}

/* The return of operator new may go unseen, so only its own next step counts as within it. */
static __always_inline bool is_nested(const struct visit *visit, const struct pt_regs *regs)
{
	const struct heap_call *outer = &visit->own->call;
	__u64 depth = outer->sp - visit->own->sp;

	if (!is_current(visit) || visit->own->ip == outer->probe_address)
		return false;
	if (outer->kind != CALL_NEW)
		return (__s64)depth >= 0 && BPF_CORE_READ(current_task(), utask, depth);
	if (visit->own->hit_address != outer->probe_address)
		return false;

	__u64 size = outer->size_bytes;

	/* The size may have been rounded up to an alignment. */
	return depth ? depth < MAX_NEW_FRAME_BYTES &&
			       (PT_REGS_PARM1(regs) == size || PT_REGS_PARM3(regs) == size ||
				PT_REGS_PARM2(regs) - size < PT_REGS_PARM1(regs))
		     : entry_return_address(regs) == outer->return_address;
}

/* Returns NULL if the call is not to be followed. */
static __always_inline struct heap_call *begin_call(const struct visit *visit,
						    const struct pt_regs *regs, enum wire_call kind,
						    enum wire_allocator allocator)
{
	struct heap_call *call = &visit->own->call;

	if (visit->heap->phase == BURST_OFF)
		return NULL;
	if (is_nested(visit, regs)) {
		if (call->kind == CALL_NEW) /* the return of this call will give its address */
			call->sp = visit->own->sp;
		return NULL;
	}
	visit->heap->allocations += visit->heap->phase == BURST_SAMPLING;
	*call = (struct heap_call){ kind,
				    allocator,
				    visit->heap->gaps,
				    visit->own->sp,
				    entry_return_address(regs),
				    .probe_address = visit->own->ip };
	return call;
}

SEC("uprobe")
int on_heap_call(struct pt_regs *regs)
{
	__u64 cookie = probe_cookie(regs), kind = COOKIE_CALL(cookie), first = 0;
	__u64 second = PT_REGS_PARM2(regs), third = PT_REGS_PARM3(regs);
	struct visit visit;

	if (!begin_hit(&visit, regs))
		return 0;
	bpf_probe_read_kernel(&first, sizeof(first),
			      (__u64 *)address_of(regs) + COOKIE_WORD(cookie));
	if (first && (kind == CALL_FREE || kind == CALL_REALLOC)) {
		visit.heap->frees += visit.heap->phase == BURST_SAMPLING;
		release(&visit, first);
	}

	struct heap_call *call =
		kind == CALL_FREE ? NULL : begin_call(&visit, regs, kind, COOKIE_ALLOCATOR(cookie));

	if (call) {
		call->size_bytes = kind == CALL_MALLOC           ? first
				   : kind == CALL_CALLOC         ? first * second
				   : kind == CALL_POSIX_MEMALIGN ? third
								 : second;
		call->result_address = first;
	}
	return end_hit(&visit, regs);
}

static __always_inline __u64 result_of(const struct heap_call *call, const struct pt_regs *regs)
{
	if (call->kind != CALL_POSIX_MEMALIGN)
		return PT_REGS_RC(regs);
	return (int)PT_REGS_RC(regs) ? 0 : peek_word(0, call->result_address);
}

/* Its system call has counted it. */
static __always_inline bool is_own_mapping(const struct heap_call *call, __u64 address)
{
	return call->allocator == ALLOCATOR_GLIBC && peek_word(0, address - 8) & CHUNK_IS_MAPPED;
}

/* A probe on the return of a function, or just after a call of operator new. */
SEC("uprobe")
int on_heap_return(struct pt_regs *regs)
{
	struct visit visit;

	if (!begin_hit(&visit, regs))
		return 0;

	struct heap_call *call = &visit.own->call;

	if (!is_current(&visit) || visit.own->sp != call->sp + PUSHED_RETURN_BYTES)
		return end_hit(&visit, regs);

	struct draw *draw = &visit.own->draw;

	*draw = (struct draw){ call->size_bytes, site_of(call->return_address, call->sp),
			       result_of(call, regs), .allocator = call->allocator, call->gaps };

	time_trap(&visit);
	release(&visit, draw->address);
	if (draw->address && call->kind != CALL_NEW && visit.heap->phase == BURST_SAMPLING &&
	    !is_own_mapping(call, draw->address) &&
	    sample(regs, visit.thread, draw, order_at(visit.now_ns, true)))
		call->ticket = draw->ticket;
	if (draw->address && call->ticket)
		keep_block(visit.heap, call, draw->address);
	call->kind = CALL_NONE;
	return end_hit(&visit, regs);
}

/* Returns the sample's ticket, or 0. */
static __always_inline __u64 sample_on_entry(const struct visit *visit, struct pt_regs *regs,
					     enum wire_allocator allocator, __u64 size_bytes)
{
	__u64 return_address = entry_return_address(regs);
	struct draw *draw = &visit->own->draw;

	*draw = (struct draw){ size_bytes,
			       site_of(return_address, visit->own->sp),
			       0,
			       return_address,
			       .allocator = allocator,
			       visit->heap->gaps };

	if (visit->heap->phase != BURST_SAMPLING ||
	    !sample(regs, visit->thread, draw, order_at(visit->now_ns, false)))
		return 0;
	return draw->ticket;
}

SEC("uprobe")
int on_heap_new(struct pt_regs *regs)
{
	struct visit visit;

	if (!begin_hit(&visit, regs))
		return 0;

	struct heap_call *call = begin_call(&visit, regs, CALL_NEW, visit.heap->new_allocator);

	if (call) {
		call->size_bytes = PT_REGS_PARM1(regs);
		call->ticket = sample_on_entry(&visit, regs, call->allocator, call->size_bytes);
	}
	return end_hit(&visit, regs);
}

/* A thread has used up its buffer, or its object is too large for one. */
SEC("uprobe")
int on_heap_jvm(struct pt_regs *regs)
{
	struct visit visit;

	if (!begin_hit(&visit, regs))
		return 0;
	sample_on_entry(&visit, regs, ALLOCATOR_JVM, PT_REGS_PARM3(regs));
	return end_hit(&visit, regs);
}

/* Go tells its collector of the free bytes in each span that it takes to allocate from. */
SEC("uprobe")
int on_heap_go(struct pt_regs *regs)
{
	struct visit visit;

	if (!begin_hit(&visit, regs))
		return 0;
	sample_on_entry(&visit, regs, ALLOCATOR_GO, GO_SECOND_ARGUMENT(regs));
	return end_hit(&visit, regs);
}

#ifndef LEGACY_BPF
static long inspect_at_exit(void *map, const struct wire_block_key *key, struct wire_block *block,
			    struct visit *visit)
{
	if (key->tgid == visit->heap->tgid && block->gaps != visit->heap->gaps)
		block->finding = inspect_block(visit->heap, key->address, block);
	return 0;
}
#endif

/* On _exit, the last moment at which the memory can be read. The legacy build cannot list a map. */
SEC("uprobe")
int on_heap_exit(struct pt_regs *regs)
{
#ifndef LEGACY_BPF
	struct visit visit;

	if (!find_visit(&visit, current_task()))
		return 0;
	if (visit.heap->gaps)
		bpf_for_each_map_elem(&blocks, inspect_at_exit, &visit, 0);
	if (visit.heap->end == HEAP_IS_LIVE)
		visit.heap->end = HEAP_INSPECTED;
#endif
	return 0;
}

static __always_inline void send_unmapping(const struct thread *thread, __u64 address,
					   __u64 size_bytes, __u64 now_ns)
{
	struct wire_heap_event *event = begin_news(thread, NEWS_UNMAPPED, now_ns);

	if (!event) {
		has_lost_unmapping = true;
		return;
	}
	event->address = address;
	event->block.size_bytes = size_bytes;
	bpf_ringbuf_submit(event, wakeup_flag());
}

/* Allocators and runtimes reserve their pools in the other ways, and those are not blocks. */
static __always_inline bool is_block_mapping(__u64 protection, __u64 flags)
{
	return protection & PROT_WRITE && flags & MAP_ANONYMOUS &&
	       !(flags & (MAP_FIXED | MAP_NORESERVE | MAP_STACK));
}

SEC("tp_btf/sys_exit")
int BPF_PROG(on_heap_syscall, struct pt_regs *regs, long result)
{
	struct task_struct *task = current_task();
	__u64 call = HOOKED_SYSCALL_NUMBER(regs);
	struct visit visit;

	/* The system call by which a return probe enters the kernel erases its own number. */
	if ((__s64)call >= 0 && find_visit(&visit, task))
		note_progress(&visit, PROGRESS_SYSTEM_CALLS);
	if (result < 0 || (call != SYS_MMAP && call != SYS_MUNMAP && call != SYS_MREMAP))
		return 0;

	const struct thread *thread = target_thread(task);
	const struct pt_regs *saved = user_registers(task);
	__u64 now_ns = bpf_ktime_get_ns(), size_bytes = SYSCALL_ARG2(saved);

	if (!thread || !is_recording(now_ns) || !is_64_bit(saved))
		return 0;
	if (call != SYS_MMAP || SYSCALL_ARG4(saved) & MAP_FIXED)
		send_unmapping(thread, SYSCALL_ARG1(saved), size_bytes, now_ns);

	struct draw draw = { call == SYS_MREMAP ? SYSCALL_ARG3(saved) : size_bytes,
			     site_of(call, STACK_POINTER(saved)), result,
			     .allocator = ALLOCATOR_MMAP };

	if (call == SYS_MREMAP ||
	    (call == SYS_MMAP && is_block_mapping(SYSCALL_ARG3(saved), SYSCALL_ARG4(saved))))
		sample(ctx, thread, &draw, order_at(now_ns, false));
	return 0;
}

SEC("tp_btf/rss_stat")
int BPF_PROG(on_heap_page, struct mm_struct *mm, int member)
{
	struct task_struct *task = current_task();
	struct visit visit;

	if (member != MM_ANONPAGES || FIELD(task, mm) != mm || !find_visit(&visit, task))
		return 0;
	note_progress(&visit, PROGRESS_PAGES);

	__s64 pages = shared_count((__u64)BPF_CORE_READ(task, mm), WIRE_ANONYMOUS);

	visit.heap->pages = pages > 0 ? pages : 0;
	if (visit.heap->pages < visit.heap->least_pages)
		visit.heap->least_pages = visit.heap->pages;
	return 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_heap_switch, bool is_preempted, struct task_struct *prev, struct task_struct *next)
{
	struct visit visit;

	if (find_visit(&visit, prev)) {
		visit.now_ns = bpf_ktime_get_ns();
		leave_cpu(&visit, prev);
	}
	if (find_visit(&visit, next)) {
		visit.now_ns = bpf_ktime_get_ns();
		visit.own->since_ns = 0;
		advance(&visit);
	}
	return 0;
}
