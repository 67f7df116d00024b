/*
 * Block I/O of the whole machine, since a disk is slow for everyone whoever keeps it busy. A bio is
 * noted where it is submitted, which is where its cause is known. A request is charged to the cause
 * of its first bio. Volumes such as RAID make no requests, so there each bio counts as one.
 */
#include "bpf/sources/disks.bpf.h"
#include "bpf/sources/files.bpf.h"
#include "bpf/sources/limits.bpf.h"
#include "bpf/stack.bpf.h"

#define MAX_IN_FLIGHT   16384
#define MAX_CAUSES      4096
#define MAX_DIRTY_FILES 4096
#define MAX_BIOS        4096 /* in one request */

/* A bit of bi_flags. Its enum has no name, so BTF cannot relocate it. */
#define BIO_CLONED (1 << 1)

/* By the address of the bio or, for a request that has none, of the request. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_IN_FLIGHT);
	__type(key, __u64);
	__type(value, struct wire_io);
} in_flight SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_CAUSES);
	__type(key, struct wire_io_cause);
	__type(value, struct wire_io_sum);
} io_sums SEC(".maps");

/* Who last dirtied each file's pages, by its address space. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_DIRTY_FILES);
	__type(key, __u64);
	__type(value, struct wire_io_cause);
} dirtiers SEC(".maps");

static __always_inline enum wire_operation operation_of(__u32 flags, __u32 bytes)
{
	switch (flags & REQ_OP_MASK) {
	case REQ_OP_READ:
		return WIRE_READ;
	case REQ_OP_WRITE:
		return bytes ? WIRE_WRITE : WIRE_FLUSH;
	case REQ_OP_FLUSH:
		return WIRE_FLUSH;
	default:
		return WIRE_OTHER_OPERATION;
	}
}

/* Whether the task is a kernel worker on the workqueue whose name begins with those 8 letters. */
static __always_inline bool works_for(struct task_struct *task, const char *queue)
{
	__u64 wanted, name = 0;

	if (!(FIELD(task, flags) & PF_WQ_WORKER))
		return false;

	struct kthread *kthread = kthread_of(task);
	struct worker *worker = BPF_CORE_READ(kthread, data);
	struct workqueue_struct *workqueue = BPF_CORE_READ(worker, current_pwq, wq);

	bpf_core_read(&name, sizeof(name), &workqueue->name);
	__builtin_memcpy(&wanted, queue, sizeof(wanted));
	return name == wanted;
}

static __always_inline void name_cause(struct wire_io_cause *cause, struct task_struct *task)
{
	cause->tgid = visible_id(leader_of(task));
	cause->flags = target_thread(task) ? IO_BY_TARGET : 0;
	copy_process_name(cause->name, task);
}

SEC("tp_btf/writeback_dirty_folio")
int BPF_PROG(on_dirty, void *folio, struct address_space *mapping)
{
	struct task_struct *task = current_task();
	struct wire_io_cause cause = {};
	__u64 key = (__u64)mapping;

	if (FIELD(task, flags) & PF_KTHREAD)
		return 0;

	/* Until the cause is used, `device` holds a cheaper name for the process. */
	struct wire_io_cause *known = bpf_map_lookup_elem(&dirtiers, &key);

	if (known && known->device == (__u32)FIELD(task, tgid))
		return 0;
	name_cause(&cause, task);
	cause.device = FIELD(task, tgid);
	bpf_map_update_elem(&dirtiers, &key, &cause, BPF_ANY);
	return 0;
}

static __always_inline void blame_dirtier(struct wire_io_cause *cause, struct bio *bio)
{
	__u64 file = (__u64)BPF_CORE_READ(bio, bi_io_vec, bv_page, mapping);
	struct wire_io_cause *dirtier = bpf_map_lookup_elem(&dirtiers, &file);

	if (dirtier)
		*cause = *dirtier;
	cause->flags |= IO_IS_WRITEBACK;
}

/* The stack is that of the wait, which the recorder has already if it was drawn. */
static __always_inline void blame_waiter(struct wire_io *io, struct bio *bio)
{
	const struct disk_waiter *waiter = waiter_for(bio);

	io->cause.flags = IO_WAS_LIMITED;
	if (!waiter || !waiter->since_ns)
		return;

	struct wire_io_held held = { .serial = waiter->serial,
				     .episode = waiter->episode,
				     .ticket = random_id() };

	io->cause.tgid = waiter->tgid;
	io->cause.flags |= IO_BY_TARGET;
	__builtin_memcpy(io->cause.name, waiter->name, sizeof(waiter->name));
	io->submitted_ns = waiter->since_ns < io->queued_ns ? waiter->since_ns : io->queued_ns;
	io->shift = waiter->shift;
	fill_header(&held.header, WIRE_IO_HELD, io->queued_ns);
	if (bpf_ringbuf_output(&ring, &held, sizeof(held), wakeup_flag()))
		count_loss(&losses.traces);
	else
		io->ticket = held.ticket;
}

/* Returns the ticket of the stack, or 0 if none was drawn. */
static __always_inline __u64 sample_bio(void *ctx, struct task_struct *task, __u64 now_ns,
					__u32 *shift)
{
	struct cpu *cpu = cpu_numbered(bpf_get_smp_processor_id());

	if (!cpu)
		return 0;
	*shift = sampling_shift(&cpu->io_budget, settings.cpu_stack_step, now_ns);
	if (!is_sampled(shift))
		return 0;

	struct stack_order order = { WIRE_IO_STACK, now_ns, .number = random_id() };

	cpu->io_budget.count++;
	return send_traced_stack(ctx, task, target_thread(task), CURRENT_STACK, order)
		       ? order.number
		       : 0;
}

SEC("tp_btf/block_bio_queue")
int on_bio_queue(__u64 *ctx)
{
	struct bio *bio = subject_of(ctx, settings.bios_follow_queue);
	struct task_struct *task = current_task();
	__u64 now_ns = bpf_ktime_get_ns(), key = (__u64)bio, ticket = 0;
	__u32 shift = 0;

	if (!is_recording(now_ns))
		return 0;
	/* The stack comes first, or an old verifier would read its code once for each cause. */
	if (!(bio->bi_flags & BIO_CLONED) && !works_for(task, "kthrotld"))
		ticket = sample_bio(ctx, task, now_ns, &shift);

	struct wire_io io = { .submitted_ns = now_ns,
			      .queued_ns = now_ns,
			      .ticket = ticket,
			      .bytes = bio->bi_iter.bi_size,
			      .shift = shift };

	if (bio->bi_flags & BIO_CLONED)
		io.cause.flags = IO_IS_RELAYED;
	else if (works_for(task, "kthrotld"))
		blame_waiter(&io, bio);
	else if (works_for(task, "writeback"))
		blame_dirtier(&io.cause, bio);
	else
		name_cause(&io.cause, task);
	io.cause.device = device_of(disk_of_bio(bio));
	io.cause.operation = operation_of(bio->bi_opf, io.bytes);
	if (io.cause.flags & IO_WAS_LIMITED)
		count_limited(&io);
	if (io.ticket && io.bytes)
		send_file(address_of(bio), io.ticket, now_ns);
	if (bpf_map_update_elem(&in_flight, &key, &io, BPF_ANY))
		count_loss(&losses.traces);
	return 0;
}

static __always_inline bool is_file_system_request(struct request *request)
{
	return disk_of_request(request) && (request->cmd_flags & REQ_OP_MASK) < REQ_OP_DRV_IN;
}

SEC("tp_btf/block_rq_issue")
int on_issue(__u64 *ctx)
{
	struct request *request = subject_of(ctx, settings.requests_follow_queue);
	struct bio *bio = BPF_CORE_READ(request, bio);
	__u64 now_ns = bpf_ktime_get_ns(), key = (__u64)bio ?: (__u64)request;

	if (!is_recording(now_ns) || !is_file_system_request(request))
		return 0;

	struct wire_io *known = bpf_map_lookup_elem(&in_flight, &key);

	if (known) {
		known->issued_ns = now_ns;
		known->bytes = request->__data_len;
		return 0;
	}

	/*
	 * A piece split off a bio points at it. A flush is the disk's own doing, on others' behalf.
	 */
	__u64 parent_key = (__u64)BPF_CORE_READ(bio, bi_private);
	struct wire_io *parent = bpf_map_lookup_elem(&in_flight, &parent_key);
	struct wire_io io = { .submitted_ns = request->start_time_ns ?: now_ns,
			      .cause.flags = bio ? 0 : IO_IS_RELAYED };
	__u32 device = device_of(disk_of_request(request));

	if (parent)
		io.cause = parent->cause;
	if (parent && parent->cause.device != device && !is_path(disk_of_request(request)))
		io.cause.flags |= IO_IS_RELAYED;
	io.cause.device = device;
	io.cause.operation = operation_of(request->cmd_flags, request->__data_len);
	io.queued_ns = io.submitted_ns;
	io.issued_ns = now_ns;
	io.bytes = request->__data_len;
	if (bpf_map_update_elem(&in_flight, &key, &io, BPF_ANY))
		count_loss(&losses.traces);
	return 0;
}

static __always_inline void send_end(const struct wire_io *io, __u64 charged_ns, __u64 now_ns)
{
	struct wire_io_end *end = io->ticket ? bpf_ringbuf_reserve(&ring, sizeof(*end), 0) : NULL;

	if (!end && io->ticket)
		count_loss(&losses.traces);
	if (!end)
		return;
	fill_header(&end->header, WIRE_IO_END, now_ns);
	end->io = *io;
	end->charged_ns = charged_ns;
	bpf_ringbuf_submit(end, wakeup_flag());
}

static __always_inline void charge_cause(const struct wire_io *io, __u64 now_ns)
{
	struct wire_io_sum zero = {};
	struct wire_io_sum *sum =
		io->cause.flags & IO_IS_RELAYED ? NULL : find_or_add(&io_sums, &io->cause, &zero);
	__u64 time_ns = recorded_ns(io->submitted_ns, now_ns);

	if (!sum)
		return;
	atomic_add(&sum->requests, 1);
	atomic_add(&sum->bytes, io->bytes);
	atomic_add(&sum->time_ns, time_ns);
	send_end(io, time_ns, now_ns);
}

struct merged {
	struct bio *next;
	__u64 now_ns, count;
};

static __always_inline bool forget_merged(struct merged *merged)
{
	struct bio *bio = merged->next;
	__u64 key = (__u64)bio;
	struct wire_io *io = bpf_map_lookup_elem(&in_flight, &key);

	if (io)
		send_end(io, 0, merged->now_ns);
	bpf_map_delete_elem(&in_flight, &key);
	merged->next = BPF_CORE_READ(bio, bi_next);
	merged->count++;
	return !merged->next;
}
DEFINE_LOOP(forget_merged, struct merged)

/* Returns how many bios the request had. */
static __always_inline __u64 forget_bios(struct bio *first, __u64 key, __u64 now_ns)
{
	LOOP_STATE(struct merged, merged);

	if (!merged)
		return 1;
	*merged = (struct merged){ BPF_CORE_READ(first, bi_next), now_ns, .count = 1 };
	bpf_map_delete_elem(&in_flight, &key);
	if (merged->next)
		run_loop(MAX_BIOS, forget_merged, merged);
	return opaque(&merged->count);
}

static __always_inline void count_request(struct request *request, const struct wire_io *known,
					  __u8 status, __u32 bytes, __u64 now_ns)
{
	/* An empty write only asks for a flush. The flush that serves it is another request. */
	bool reached_device = bytes || (request->cmd_flags & REQ_OP_MASK) == REQ_OP_FLUSH;
	struct gendisk *disk = disk_of_request(request);
	struct wire_io io = { .submitted_ns = request->start_time_ns ?: now_ns,
			      .cause.device = device_of(disk),
			      .cause.operation = operation_of(request->cmd_flags, bytes),
			      .cause.flags = BPF_CORE_READ(request, bio) ? 0 : IO_IS_RELAYED };

	if (known)
		io = *known;
	else if (!reached_device)
		return;
	/* A volume may send a bio on to a member as it is. Then that bio is the volume's too. */
	if (io.cause.device != device_of(disk) && !is_path(disk)) {
		struct wire_io on_volume = io;

		on_volume.issued_ns = io.queued_ns;
		count_on_disk(&on_volume, status, now_ns);
	}
	io.bytes = bytes;
	io.queued_ns = io.queued_ns ?: io.submitted_ns;
	io.issued_ns = io.issued_ns ?: request->io_start_time_ns ?: io.queued_ns;
	charge_cause(&io, now_ns);
	io.cause.device = device_of(disk);
	if (reached_device)
		count_on_disk(&io, status, now_ns);
}

SEC("tp_btf/block_rq_complete")
int BPF_PROG(on_complete, struct request *request, __u8 status, unsigned int bytes)
{
	struct bio *bio = BPF_CORE_READ(request, bio);
	__u64 now_ns = bpf_ktime_get_ns(), key = (__u64)bio ?: (__u64)request;

	if (!is_recording(now_ns) || !is_file_system_request(request))
		return 0;
	count_request(request, bpf_map_lookup_elem(&in_flight, &key), status, bytes, now_ns);

	__u64 bios = forget_bios(bio, key, now_ns);

	/* Each of its bios may have been a request of its own when the kernel counted them. */
	if (predates_baseline(request->start_time_ns))
		count_inherited(device_of(disk_of_request(request)), bios);
	return 0;
}

/* A piece that was split off is as old as its parent. Any other unknown bio is older than all. */
static __always_inline __u64 began_ns_of(struct bio *bio, const struct wire_io *known)
{
	__u64 parent_key = (__u64)BPF_CORE_READ(bio, bi_private);
	const struct wire_io *io = known ?: bpf_map_lookup_elem(&in_flight, &parent_key);

	return io ? io->queued_ns : 0;
}

/*
 * Fires for the bios of volumes, and for those that fail before they become a request. A multipath
 * disk may also fire it for a bio that is on one of its paths, just before the request completes.
 */
SEC("tp_btf/block_bio_complete")
int BPF_PROG(on_bio_complete, struct request_queue *queue, struct bio *bio)
{
	__u64 now_ns = bpf_ktime_get_ns(), key = (__u64)bio;
	struct gendisk *disk = disk_of_bio(bio);

	if (!is_recording(now_ns) || (is_path(disk) && queue != BPF_CORE_READ(disk, queue)))
		return 0;

	struct wire_io *known = bpf_map_lookup_elem(&in_flight, &key);
	bool is_volume = BPF_CORE_READ(disk, fops, submit_bio);

	if (is_volume && predates_baseline(began_ns_of(bio, known)))
		count_inherited(device_of(disk), 1);
	if (!known)
		return 0;

	struct wire_io io = *known;

	bpf_map_delete_elem(&in_flight, &key);
	io.issued_ns = io.queued_ns;
	charge_cause(&io, now_ns);
	if (is_volume || bio->bi_status)
		count_on_disk(&io, bio->bi_status, now_ns);
	return 0;
}
