#include "sources/heap/bursts.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "host/kernel_bugs.h"
#include "kernel/hit_cost.h"
#include "kernel/skeleton.h"

/* What one burst may cost. */
#define BURST_NS (3 * NS_PER_MS)
/* A process may save up this much, and begins with it, so that a brief one is seen whole. */
#define MAX_CREDIT_NS (40 * NS_PER_MS)
/* How often a burst that goes on gets what has been earned. */
#define ROUND_NS    (100 * NS_PER_MS)
#define MIN_WAIT_NS (2 * NS_PER_MS)
/* Where probes go one after another, those of this many processes take seconds. */
#define MAX_SLOW_HEAPS 4

struct watch {
	struct wire_heap *heap; /* NULL if the slot is free */
	struct probe_links in_bursts, always;
	size_t set_in_bursts, set_always; /* how many of the probes those have */
	bool is_on;
	clockid_t cpu_clock;
	uint64_t cpu_ns, paid_ns; /* up to which it has earned */
	uint64_t allowed_ns;      /* what it may have spent by now */
	uint64_t due_ns;
};

struct bursts {
	pthread_mutex_t lock; /* for all that follows, once the thread runs */
	pthread_t thread;
	bool has_thread, is_stopping;
	int wake_fd, slots_fd;
	struct ring_buffer *alarms;
	struct wire_heap *heaps;
	struct watch watches[WIRE_MAX_HEAPS];
	size_t watched, max_watched;
	struct probe_list in_bursts, always;
	struct program_copies copies;
	struct removals removals;
	bool removes_slowly, fears_filters;
	unsigned budget_percent;
	uint64_t reserve_ns, reserve_paid_ns; /* for new processes */
	uint64_t random;
	size_t left_out;
	const char *obstacle; /* of the last of those */
};

static void turn_off(struct bursts *bursts, struct watch *watch)
{
	watch->heap->clock = sampled_clock_ns(watch->heap->clock, monotonic_ns());
	probe_links_remove(&watch->in_bursts, &bursts->removals);
	watch->set_in_bursts = 0;
	watch->is_on = false;
}

static bool set_missing(struct bursts *bursts, struct watch *watch, const struct probe_list *probes,
			struct probe_links *links, size_t *set)
{
	size_t first = *set;

	*set = probes->count;
	return first == probes->count ||
	       probe_links_add(links, probes->items + first, probes->count - first,
			       (pid_t)watch->heap->tgid, &bursts->copies);
}

/* With only some of its probes, a process would seem to free nothing. */
static bool set_probes(struct bursts *bursts, struct watch *watch)
{
	if (set_missing(bursts, watch, &bursts->always, &watch->always, &watch->set_always) &&
	    (!watch->is_on || set_missing(bursts, watch, &bursts->in_bursts, &watch->in_bursts,
					  &watch->set_in_bursts)))
		return true;
	if (errno != ESRCH && process_of_thread("", (pid_t)watch->heap->tgid)) {
		bursts->left_out++;
		bursts->obstacle = strerror(errno);
		watch->heap->end = HEAP_LOST;
	}
	watch->heap->phase = BURST_OFF;
	watch->heap->gaps++;
	turn_off(bursts, watch);
	return false;
}

static void begin_round(struct wire_heap *heap, uint64_t limit_ns)
{
	uint32_t phase = heap->phase;

	heap->limit_ns = limit_ns;
	heap->round++;
	if (phase == BURST_SAMPLING)
		return;
	heap->clock =
		(monotonic_ns() - sampled_clock_ns(heap->clock, monotonic_ns())) | CLOCK_IS_RUNNING;
	__atomic_compare_exchange_n(&heap->phase, &phase, BURST_SAMPLING, false, __ATOMIC_SEQ_CST,
				    __ATOMIC_SEQ_CST);
}

static void turn_on(struct bursts *bursts, struct watch *watch, uint64_t credit_ns)
{
	watch->is_on = true;
	if (set_probes(bursts, watch))
		begin_round(watch->heap, watch->heap->spent_ns + credit_ns);
}

/* A share of its CPU time. Processes that use less than one CPU between them earn as if they did.
 */
static void earn(struct bursts *bursts, struct watch *watch, uint64_t now_ns)
{
	struct timespec cpu = {};
	uint64_t spent_ns = watch->heap->spent_ns;

	if (clock_gettime(watch->cpu_clock, &cpu) && watch->heap->end == HEAP_IS_LIVE)
		watch->heap->end = HEAP_EXITED;

	uint64_t cpu_ns = MAX(timespec_ns(cpu), watch->cpu_ns);
	uint64_t income_ns =
		MAX(cpu_ns - watch->cpu_ns, (now_ns - watch->paid_ns) / bursts->watched) *
		bursts->budget_percent / 100;

	watch->allowed_ns = bursts->budget_percent == 100
				    ? UINT64_MAX / 2
				    : MIN(watch->allowed_ns + income_ns, spent_ns + MAX_CREDIT_NS);
	watch->cpu_ns = cpu_ns;
	watch->paid_ns = now_ns;
}

static void tend(struct bursts *bursts, struct watch *watch, uint64_t now_ns)
{
	struct wire_heap *heap = watch->heap;

	if (watch->is_on && (heap->phase == BURST_OFF || heap->end)) {
		turn_off(bursts, watch);
		watch->due_ns = now_ns + MIN_WAIT_NS;
	}
	if (heap->end)
		watch->due_ns = UINT64_MAX;
	if (heap->end || !set_probes(bursts, watch) || now_ns < watch->due_ns)
		return;
	earn(bursts, watch, now_ns);

	uint64_t lacking_ns = MAX(heap->spent_ns + BURST_NS, watch->allowed_ns) - watch->allowed_ns;

	watch->due_ns = now_ns + ROUND_NS;
	/* Bursts must not fall into step with the target. */
	if (lacking_ns && !watch->is_on)
		watch->due_ns = now_ns + MIN_WAIT_NS +
				(uint64_t)(random_between(&bursts->random, 0.5, 1.5) *
					   (double)MIN(lacking_ns * 100 / bursts->budget_percent,
						       ROUND_NS));
	else if (!lacking_ns && watch->is_on)
		begin_round(heap, watch->allowed_ns);
	else if (!lacking_ns && (!bursts->removes_slowly || removals_are_done(&bursts->removals)))
		turn_on(bursts, watch, BURST_NS);
}

/* A probe on a return would kill such a process. */
static const char *obstacle_for(const struct bursts *bursts, pid_t tgid)
{
	AUTO_FREE char *status = bursts->fears_filters || bursts->removes_slowly
					 ? file_text("/proc/%d/status", tgid)
					 : NULL;

	if (status && bursts->fears_filters && !strstr(status, "\nSeccomp:\t0"))
		return "this kernel would let a seccomp filter kill a process for them (fixed in Linux 6.12.14 and 6.13.3)";
	if (status && bursts->removes_slowly && strstr(status, "\nx86_Thread_features:\tshstk"))
		return "before Linux 6.11 they would crash a process that has a shadow stack";
	if (bursts->watched < bursts->max_watched)
		return NULL;
	return bursts->removes_slowly ? "before Linux 6.12, only 4 processes can have them at once"
				      : "only 256 processes can have them at once";
}

/* Half of the reserve, so that a crowd of brief processes keeps within the budget too. */
static uint64_t first_credit_ns(struct bursts *bursts, uint64_t now_ns)
{
	uint64_t earned_ns = (now_ns - bursts->reserve_paid_ns) * bursts->budget_percent / 100;

	bursts->reserve_ns = MIN(bursts->reserve_ns + earned_ns, 2 * MAX_CREDIT_NS) / 2;
	bursts->reserve_paid_ns = now_ns;
	return bursts->budget_percent == 100 ? UINT64_MAX / 2 : bursts->reserve_ns;
}

static void add(struct bursts *bursts, uint32_t tgid)
{
	uint32_t slot = WIRE_MAX_HEAPS;
	uint64_t now_ns = monotonic_ns();
	clockid_t cpu_clock;

	for (uint32_t i = WIRE_MAX_HEAPS; i--;) {
		if (bursts->heaps[i].tgid == tgid)
			return;
		slot = bursts->watches[i].heap ? slot : i;
	}
	if (clock_getcpuclockid((pid_t)tgid, &cpu_clock) || !process_of_thread("", (pid_t)tgid)) {
		bpf_map_delete_elem(bursts->slots_fd, &tgid);
		return;
	}

	const char *obstacle = obstacle_for(bursts, (pid_t)tgid);

	if (obstacle) {
		bursts->left_out++;
		bursts->obstacle = obstacle;
		return;
	}

	struct watch *watch = &bursts->watches[slot];

	*watch = (struct watch){ &bursts->heaps[slot], .cpu_clock = cpu_clock, .paid_ns = now_ns,
				 .allowed_ns = first_credit_ns(bursts, now_ns),
				 .due_ns = now_ns + ROUND_NS };
	watch->cpu_ns = clock_ns(cpu_clock);
	*watch->heap = (struct wire_heap){ tgid, .least_pages = UINT64_MAX };
	bursts->watched++;
	bpf_map_update_elem(bursts->slots_fd, &tgid, &slot, BPF_ANY);
	turn_on(bursts, watch, watch->allowed_ns);
}

static int on_alarm(void *bursts, void *tgid, size_t size)
{
	(void)size;
	add(bursts, *(const uint32_t *)tgid);
	return 0;
}

/* Returns when it is next due. */
static uint64_t tend_all(struct bursts *bursts)
{
	uint64_t due_ns = monotonic_ns() + NS_PER_S;

	ring_buffer__consume(bursts->alarms);
	for (struct watch *watch = bursts->watches; watch < bursts->watches + WIRE_MAX_HEAPS;
	     watch++) {
		if (!watch->heap)
			continue;
		tend(bursts, watch, monotonic_ns());
		due_ns = MIN(due_ns, watch->due_ns);
	}
	removals_are_done(&bursts->removals);
	return due_ns;
}

static void *run(void *context)
{
	struct bursts *bursts = context;
	struct pollfd fds[] = { { bursts->wake_fd, POLLIN, 0 },
				{ ring_buffer__epoll_fd(bursts->alarms), POLLIN, 0 } };

	pthread_mutex_lock(&bursts->lock);
	while (!bursts->is_stopping) {
		uint64_t due_ns = tend_all(bursts), now_ns = monotonic_ns();

		pthread_mutex_unlock(&bursts->lock);
		poll(fds, ARRAY_SIZE(fds), (int)((MAX(due_ns, now_ns) - now_ns) / NS_PER_MS) + 1);
		eventfd_read(bursts->wake_fd, &(eventfd_t){ 0 });
		pthread_mutex_lock(&bursts->lock);
	}
	pthread_mutex_unlock(&bursts->lock);
	return NULL;
}

struct bursts *bursts_new(const struct programs *programs, unsigned budget_percent,
			  struct error *err)
{
	struct bursts *bursts = alloc_zeroed(1, sizeof(*bursts));
	struct bpf_program *program = programs_find(programs, "on_heap_call");
	struct utsname system = {};

	uname(&system);
	pthread_mutex_init(&bursts->lock, NULL);
	bursts->budget_percent = budget_percent;
	bursts->removes_slowly = !probe_links_are_new(program);
	bursts->max_watched = bursts->removes_slowly ? MAX_SLOW_HEAPS : WIRE_MAX_HEAPS;
	bursts->fears_filters = kernel_bugs_filter_kills_probes("", &system);
	bursts->reserve_ns = 2 * MAX_CREDIT_NS;
	bursts->random = bursts->reserve_paid_ns = monotonic_ns();
	bursts->slots_fd = programs_map_fd(programs, "heap_slots");
	bursts->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	bursts->alarms =
		ring_buffer__new(programs_map_fd(programs, "heap_alarms"), on_alarm, bursts, NULL);
	bursts->heaps = mmap(NULL, WIRE_MAX_HEAPS * sizeof(*bursts->heaps), PROT_READ | PROT_WRITE,
			     MAP_SHARED, programs_map_fd(programs, "heaps"), 0);
	if (bursts->wake_fd < 0 || !bursts->alarms || bursts->heaps == MAP_FAILED) {
		error_set(err, errno, "--heap: cannot map its tables: %m");
		bursts_free(bursts);
		return NULL;
	}
	programs_skeleton(programs)->bss->heap_costs =
		(struct wire_heap_costs){ (uint64_t)hit_cost_emulated_ns(program),
					  (uint64_t)hit_cost_ns(program), BURST_NS };
	return bursts;
}

static void copy_new(struct probe_list *own, const struct probe_list *all)
{
	while (own->count < all->count)
		vec_push(own, all->items[own->count]);
}

void bursts_update(struct bursts *bursts, const struct allocators *allocators)
{
	/* Only this thread changes them. */
	if (bursts->in_bursts.count == allocators->in_bursts.count &&
	    bursts->always.count == allocators->always.count)
		return;
	pthread_mutex_lock(&bursts->lock);
	copy_new(&bursts->in_bursts, &allocators->in_bursts);
	copy_new(&bursts->always, &allocators->always);
	for (struct watch *watch = bursts->watches; watch < bursts->watches + WIRE_MAX_HEAPS;
	     watch++)
		if (watch->heap && !watch->heap->end && !bursts->is_stopping)
			set_probes(bursts, watch);
	pthread_mutex_unlock(&bursts->lock);
}

void bursts_add(struct bursts *bursts, pid_t tgid)
{
	pthread_mutex_lock(&bursts->lock);
	add(bursts, (uint32_t)tgid);
	pthread_mutex_unlock(&bursts->lock);
}

int bursts_start(struct bursts *bursts, struct error *err)
{
	int code = pthread_create(&bursts->thread, NULL, run, bursts);

	bursts->has_thread = !code;
	return code ? fail(err, code, "--heap: cannot start its thread: %m") : 0;
}

size_t bursts_list(struct bursts *bursts, uint32_t tgids[WIRE_MAX_HEAPS])
{
	size_t count = 0;

	pthread_mutex_lock(&bursts->lock);
	for (size_t slot = 0; slot < WIRE_MAX_HEAPS; slot++)
		if (bursts->watches[slot].heap)
			tgids[count++] = bursts->heaps[slot].tgid;
	pthread_mutex_unlock(&bursts->lock);
	return count;
}

struct wire_heap *bursts_find(struct bursts *bursts, pid_t tgid)
{
	struct wire_heap *heap = NULL;

	pthread_mutex_lock(&bursts->lock);
	for (size_t slot = 0; slot < WIRE_MAX_HEAPS && !heap; slot++)
		if (bursts->heaps[slot].tgid == (uint32_t)tgid)
			heap = bursts->watches[slot].heap;
	pthread_mutex_unlock(&bursts->lock);
	return heap;
}

static void unprobe(struct bursts *bursts, struct watch *watch)
{
	turn_off(bursts, watch);
	probe_links_remove(&watch->always, &bursts->removals);
}

void bursts_forget(struct bursts *bursts, struct wire_heap *heap)
{
	struct watch *watch = &bursts->watches[heap - bursts->heaps];

	pthread_mutex_lock(&bursts->lock);
	unprobe(bursts, watch);
	if (heap->end == HEAP_LOST)
		bpf_map_update_elem(bursts->slots_fd, &heap->tgid, &(uint32_t){ WIRE_MAX_HEAPS },
				    BPF_ANY);
	else
		bpf_map_delete_elem(bursts->slots_fd, &heap->tgid);
	bursts->reserve_ns +=
		MIN(MAX(watch->allowed_ns, heap->spent_ns) - heap->spent_ns, MAX_CREDIT_NS);
	bursts->watched--;
	heap->tgid = 0;
	watch->heap = NULL;
	pthread_mutex_unlock(&bursts->lock);
}

void bursts_stop(struct bursts *bursts)
{
	pthread_mutex_lock(&bursts->lock);
	bursts->is_stopping = true;
	for (struct watch *watch = bursts->watches; watch < bursts->watches + WIRE_MAX_HEAPS;
	     watch++)
		if (watch->heap)
			unprobe(bursts, watch);
	pthread_mutex_unlock(&bursts->lock);
	eventfd_write(bursts->wake_fd, 1);
	if (bursts->has_thread)
		pthread_join(bursts->thread, NULL);
	bursts->has_thread = false;
}

char *bursts_complaint(const struct bursts *bursts)
{
	return bursts->left_out
		       ? alloc_printf(
				 "%zu process%s had no probes, so only mappings were seen there: %s",
				 bursts->left_out, bursts->left_out == 1 ? "" : "es",
				 bursts->obstacle)
		       : NULL;
}

void bursts_free(struct bursts *bursts)
{
	if (!bursts)
		return;
	bursts_stop(bursts);
	removals_finish(&bursts->removals);
	program_copies_release(&bursts->copies);
	ring_buffer__free(bursts->alarms);
	if (bursts->heaps != MAP_FAILED)
		munmap(bursts->heaps, WIRE_MAX_HEAPS * sizeof(*bursts->heaps));
	cleanup_fd(&bursts->wake_fd);
	vec_free(&bursts->in_bursts);
	vec_free(&bursts->always);
	pthread_mutex_destroy(&bursts->lock);
	free(bursts);
}
