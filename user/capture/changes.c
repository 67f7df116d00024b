#include "capture/changes.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "capture/perf_event.h"

#define PAGE_BYTES 4096U
#define RING_BYTES (256U << 10)

struct changes {
	struct perf_events events;
	VEC(struct perf_event_mmap_page *) rings;
	int epoll_fd;
	VEC(struct change) queue; /* sorted; the changes own their paths */
	size_t taken;             /* how many of the queue have been handed out */
	uint64_t collected_ns;    /* every change before this is in the queue */
	uint64_t lost;
};

static int map_rings(struct changes *changes, struct error *err)
{
	vec_each (fd, &changes->events) {
		struct epoll_event readable = { .events = EPOLLIN | EPOLLET };
		void *ring = mmap(NULL, PAGE_BYTES + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
				  *fd, 0);

		if (ring == MAP_FAILED)
			return fail(
				err, errno,
				"cannot map a buffer for mapping changes: %m. Raise the limit on locked memory with 'ulimit -l'");
		vec_push(&changes->rings, ring);
		if (epoll_ctl(changes->epoll_fd, EPOLL_CTL_ADD, *fd, &readable))
			return fail(err, errno, "cannot wait for mapping changes: %m");
	}
	return 0;
}

struct changes *changes_open(struct error *err)
{
	CLEANUP(changes_cleanup) struct changes *changes = alloc_zeroed(1, sizeof(*changes));
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.ksymbol = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1,
		.wakeup_watermark = RING_BYTES / 4,
	};

	changes->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (perf_events_open(&changes->events, &attr, "watch for mapping changes", err) ||
	    map_rings(changes, err))
		return NULL;
	return TAKE(changes);
}

int changes_fd(const struct changes *changes)
{
	return changes->epoll_fd;
}

static void parse_mapping(struct cursor *in, struct mapped_code *code)
{
	code->start = cursor_fixed(in, 8);
	code->end = code->start + cursor_fixed(in, 8);
	code->offset = cursor_fixed(in, 8);

	unsigned major = (unsigned)cursor_fixed(in, 4), minor = (unsigned)cursor_fixed(in, 4);

	code->device = makedev(major, minor);
	code->inode = cursor_fixed(in, 8);
	code->generation = cursor_fixed(in, 8);
	cursor_bytes(in, 8); /* protection and flags */
	code->path = alloc_text(cursor_text(in));
}

/* Returns false for one that is being removed. */
static bool parse_kernel_symbol(struct cursor in, struct mapped_code *code)
{
	code->start = cursor_fixed(&in, 8);
	code->end = code->start + cursor_fixed(&in, 4);
	if (cursor_fixed(&in, 4) >> 16 & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		return false;
	code->path = alloc_text(cursor_text(&in));
	return true;
}

/* The layouts are in <linux/perf_event.h>. Every report ends with its time. */
static void parse_report(struct changes *changes, const struct perf_event_header *header)
{
	struct cursor in = cursor_over(header + 1, header->size - sizeof(*header));
	struct change change = {};

	memcpy(&change.time_ns, in.end - sizeof(change.time_ns), sizeof(change.time_ns));
	change.tgid = (pid_t)cursor_fixed(&in, 4);
	change.parent_tgid = (pid_t)cursor_fixed(&in, 4);
	if (header->type == PERF_RECORD_MMAP2) {
		change.type = CHANGE_MAP;
		parse_mapping(&in, &change.code);
	} else if (header->type == PERF_RECORD_FORK && change.tgid != change.parent_tgid) {
		change.type = CHANGE_FORK;
	} else if (header->type == PERF_RECORD_COMM &&
		   (header->misc & PERF_RECORD_MISC_COMM_EXEC)) {
		change.type = CHANGE_EXEC;
	} else if (header->type == PERF_RECORD_KSYMBOL) {
		change.type = CHANGE_KERNEL;
		if (!parse_kernel_symbol(cursor_over(header + 1, header->size - sizeof(*header)),
					 &change.code))
			return;
	} else if (header->type == PERF_RECORD_LOST) {
		change.type = CHANGE_LOST;
		changes->lost += cursor_fixed(&in, 8);
	} else {
		return;
	}
	vec_push(&changes->queue, change);
}

static void collect_ring(struct changes *changes, struct perf_event_mmap_page *ring)
{
	const uint8_t *data = (const uint8_t *)ring + PAGE_BYTES;
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	uint64_t joined[(UINT16_MAX + 1) / sizeof(uint64_t)];

	for (uint64_t tail = ring->data_tail; tail < head;) {
		const struct perf_event_header *header = (const void *)(data + tail % RING_BYTES);
		size_t size = header->size, before_wrap = RING_BYTES - tail % RING_BYTES;

		if (size > before_wrap) {
			memcpy(joined, header, before_wrap);
			memcpy((uint8_t *)joined + before_wrap, data, size - before_wrap);
			header = (const void *)joined;
		}
		parse_report(changes, header);
		tail += size;
	}
	__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
}

static void drop_taken(struct changes *changes)
{
	if (!changes->taken)
		return;
	for (size_t i = 0; i < changes->taken; i++)
		free((void *)changes->queue.items[i].code.path);
	changes->queue.count -= changes->taken;
	memmove(changes->queue.items, changes->queue.items + changes->taken,
		changes->queue.count * sizeof(struct change));
	changes->taken = 0;
}

void changes_collect(struct changes *changes)
{
	struct epoll_event ready[64];

	drop_taken(changes);
	epoll_wait(changes->epoll_fd, ready, ARRAY_SIZE(ready), 0);
	changes->collected_ns = monotonic_ns();

	size_t sorted = changes->queue.count;

	vec_each (ring, &changes->rings)
		collect_ring(changes, *ring);
	if (changes->queue.count > sorted)
		vec_sort(&changes->queue, vec_compare_keys);
}

const struct change *changes_next(struct changes *changes, uint64_t until_ns)
{
	if (until_ns >= changes->collected_ns)
		changes_collect(changes);
	if (changes->taken == changes->queue.count ||
	    changes->queue.items[changes->taken].time_ns > until_ns)
		return NULL;
	return &changes->queue.items[changes->taken++];
}

uint64_t changes_lost(const struct changes *changes)
{
	return changes->lost;
}

void changes_free(struct changes *changes)
{
	if (!changes)
		return;
	changes->taken = changes->queue.count;
	drop_taken(changes);
	vec_free(&changes->queue);
	vec_each (ring, &changes->rings)
		munmap(*ring, PAGE_BYTES + RING_BYTES);
	vec_free(&changes->rings);
	perf_events_close(&changes->events);
	cleanup_fd(&changes->epoll_fd);
	free(changes);
}
