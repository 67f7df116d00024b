#include "profile/accounts.h"

#include <math.h>

#include "base/text.h"

#define SLOW_MEMBER_RATIO 3
#define MAX_LOCKS         100
#define NOTABLE_STEAL     0.05
/* The kernel counts it in steps of 10 ms. */
#define MIN_STEAL_NS 25e6

bool steal_is_notable(struct steal steal)
{
	return steal.stolen_ns >= MAX(MIN_STEAL_NS, NOTABLE_STEAL * steal.wanted_ns);
}

void add_counts(void *sum, const void *counts, size_t size)
{
	for (size_t i = 0; i < size / sizeof(uint64_t); i++)
		((uint64_t *)sum)[i] += ((const uint64_t *)counts)[i];
}

uint64_t sum_of(const uint64_t *values, size_t count)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += values[i];
	return sum;
}

uint64_t latency_percentile_ns(const struct latency *latency, double fraction)
{
	double wanted = fraction * (double)SUM(latency->buckets);
	uint64_t seen = 0;

	for (size_t i = 0; i < LATENCY_BUCKETS; i++) {
		seen += latency->buckets[i];
		if (seen && (double)seen >= wanted)
			return (latency_bucket_floor_ns(i) + latency_bucket_floor_ns(i + 1)) / 2;
	}
	return 0;
}

uint64_t disk_mean_ns(const struct disk_account *disk)
{
	return (disk->queue.total_ns + disk->device.total_ns) / MAX(SUM(disk->requests), 1);
}

uint64_t reply_percentile_ns(const struct peer_account *peer, double fraction)
{
	uint64_t middle_ns = latency_percentile_ns(&peer->reply, fraction);

	/* Where they are all in one bucket, their mean is nearer than its middle. */
	return latency_percentile_ns(&peer->reply, 0) == latency_percentile_ns(&peer->reply, 1)
		       ? peer->reply.total_ns / MAX(peer->traffic.replies, 1)
		       : middle_ns;
}

uint64_t traffic_awaited_ns(const struct traffic *traffic)
{
	return traffic->reply_ns + traffic->rest_ns + traffic->unanswered_ns + traffic->connect_ns;
}

void peer_add(struct peer_account *sum, const struct traffic *traffic, struct number_list buckets)
{
	add_counts(&sum->traffic, traffic, sizeof(*traffic));
	for (size_t i = 0; i < MIN(buckets.count, LATENCY_BUCKETS); i++)
		sum->reply.buckets[i] += buckets.items[i];
	sum->reply.total_ns += traffic->reply_ns;
}

const struct disk_account *accounts_disk(const struct accounts *accounts, const char *name)
{
	vec_each (disk, &accounts->disks)
		if (text_equal(disk->name, name))
			return disk;
	return NULL;
}

const struct disk_account *accounts_slow_member(const struct accounts *accounts,
						const struct disk_account *volume, double *ratio)
{
	const struct disk_account *slowest = NULL;
	uint64_t runner_up_ns = 0;

	vec_each (name, &volume->members) {
		const struct disk_account *member = accounts_disk(accounts, *name);

		if (!member)
			continue;
		if (slowest)
			runner_up_ns =
				MAX(runner_up_ns, MIN(disk_mean_ns(member), disk_mean_ns(slowest)));
		if (!slowest || disk_mean_ns(member) > disk_mean_ns(slowest))
			slowest = member;
	}
	*ratio = runner_up_ns ? (double)disk_mean_ns(slowest) / (double)runner_up_ns : 0;
	return *ratio >= SLOW_MEMBER_RATIO ? slowest : NULL;
}

/* Defines a comparison that sorts by a falling quantity of `item`. */
#define BY_FALLING(name, type, quantity)                                                           \
	static uint64_t name##_key(const type *item)                                               \
	{                                                                                          \
		return quantity;                                                                   \
	}                                                                                          \
	static int name(const void *a, const void *b)                                              \
	{                                                                                          \
		return COMPARE(name##_key(b), name##_key(a));                                      \
	}

BY_FALLING(by_busy_time, struct thread_account,
	   SUM(item->state_ns) - MIN(SUM(item->state_ns), SUM(item->idle_ns)))
BY_FALLING(by_workload_time, struct workload_account, item->cpu_ns)
BY_FALLING(by_cpu_time, struct process_account, item->cpu_ns)
BY_FALLING(by_cause_time, struct wait_cause, item->time_ns)
BY_FALLING(by_waited_time, struct lock_account, item->waited_ns)
BY_FALLING(by_awaited_time, struct peer_account, traffic_awaited_ns(&item->traffic))
BY_FALLING(by_bytes, struct peer_account, item->traffic.sent_bytes + item->traffic.received_bytes)
BY_FALLING(by_file_time, struct file_account, SUM(item->time_ns))
BY_FALLING(by_held_time, struct holder, item->held_ns)
BY_FALLING(by_disk_time, struct disk_account,
	   item->queue.total_ns + item->device.total_ns + item->limited_ns)
BY_FALLING(by_io_time, struct io_cause, item->time_ns)
BY_FALLING(by_age, struct in_flight, item->age_ns)
BY_FALLING(by_growth, struct library_growth, SUM(item->bytes))

/* The row of all the others comes last. */
static int compare_peers(const void *left, const void *right)
{
	const struct peer_account *a = left, *b = right;

	return COMPARE(text_equal(a->name, OTHER_PEERS), text_equal(b->name, OTHER_PEERS))
		       ?: by_awaited_time(a, b) ?: by_bytes(a, b);
}

static void abridge_locks(struct accounts *accounts)
{
	struct lock_account others = { .kind = CAUSE_LOCK };

	for (; accounts->locks.count > MAX_LOCKS; accounts->locks.count--) {
		others.waited_ns += vec_last(&accounts->locks)->waited_ns;
		others.count++;
	}
	if (others.count)
		vec_push(&accounts->locks, others);
}

static double variance_between_bursts(const struct heap_account *heap,
				      const struct heap_estimate *estimate)
{
	double bytes = 0, bursts = 0, groups = 0, squares = 0;

	for (size_t i = 0; i < BURST_GROUPS; i++) {
		bytes += estimate->group_bytes[i];
		bursts += heap->group_bursts[i];
		groups += heap->group_bursts[i] > 0;
	}
	for (size_t i = 0; groups > 1 && i < BURST_GROUPS; i++)
		squares +=
			pow(estimate->group_bytes[i] - bytes * heap->group_bursts[i] / bursts, 2);
	return groups > 1 ? squares * groups / (groups - 1) : bytes * bytes;
}

struct byte_range heap_range(const struct heap_account *heap, const struct heap_estimate *estimate)
{
	double drawn_bytes =
		2 * sqrt(fmax(estimate->variance, variance_between_bursts(heap, estimate)));
	double least =
		estimate->bytes - hypot(drawn_bytes, estimate->bytes - estimate->least_bytes);

	return (struct byte_range){ fmax(least, fmin(estimate->seen_bytes, estimate->bytes)),
				    estimate->bytes + hypot(drawn_bytes, estimate->most_bytes -
										 estimate->bytes) };
}

static int by_allocated(const void *left, const void *right)
{
	const struct heap_site *a = left, *b = right;

	return COMPARE(b->of[HEAP_ALLOCATED].bytes, a->of[HEAP_ALLOCATED].bytes);
}

static int by_leaked(const void *left, const void *right)
{
	const struct heap_site *a = left, *b = right;

	return COMPARE(b->of[HEAP_LEAKED].bytes, a->of[HEAP_LEAKED].bytes)
		       ?: COMPARE(b->of[HEAP_UNSURE].bytes, a->of[HEAP_UNSURE].bytes) ?: by_allocated(a, b);
}

static void add_up_workloads(struct accounts *accounts)
{
	CLEANUP(intern_free) struct intern keys = {};

	vec_each (process, &accounts->processes) {
		const char *const *names = process->workload.names;

		if (!*names[WORKLOAD_UNIT] && !*names[WORKLOAD_CONTAINER])
			continue;

		struct workload_account *sum =
			intern_row(&keys, &accounts->workloads, (uintptr_t)names[0],
				   (uintptr_t)names[1], (uintptr_t)names[2], (uintptr_t)names[3]);

		sum->workload = process->workload;
		sum->cpu_ns += process->cpu_ns;
		sum->processes++;
	}
	vec_sort(&accounts->workloads, by_workload_time);
}

void accounts_sort(struct accounts *accounts, enum heap_figure figure)
{
	vec_sort(&accounts->heap.sites, figure == HEAP_LEAKED ? by_leaked : by_allocated);
	vec_sort(&accounts->waits, by_cause_time);
	vec_sort(&accounts->locks, by_waited_time);
	abridge_locks(accounts);
	vec_sort(&accounts->peers, compare_peers);
	vec_sort(&accounts->files, by_file_time);
	vec_sort(&accounts->threads, by_busy_time);
	vec_sort(&accounts->processes, by_cpu_time);
	add_up_workloads(accounts);
	vec_sort(&accounts->holders, by_held_time);
	vec_sort(&accounts->disks, by_disk_time);
	vec_sort(&accounts->causes, by_io_time);
	vec_sort(&accounts->in_flight, by_age);
	vec_sort(&accounts->libraries, by_growth);
}

void accounts_release(struct accounts *accounts)
{
	vec_each (disk, &accounts->disks)
		vec_free(&disk->members);
	vec_each (deadlock, &accounts->deadlocks)
		vec_free(&deadlock->threads);
	vec_free(&accounts->threads);
	vec_free(&accounts->processes);
	vec_free(&accounts->workloads);
	vec_free(&accounts->waits);
	vec_free(&accounts->locks);
	vec_free(&accounts->deadlocks);
	vec_free(&accounts->peers);
	vec_free(&accounts->files);
	vec_free(&accounts->holders);
	vec_free(&accounts->disks);
	vec_free(&accounts->causes);
	vec_free(&accounts->in_flight);
	vec_free(&accounts->libraries);
	vec_free(&accounts->heap.sites);
	vec_free(&accounts->heap.allocators);
}
