#include "profile/accounting.h"

#include "base/clock.h"
#include "base/text.h"
#include "profile/names.h"
#include "profile/selection.h"

/* A process that does no more than this before an exec counts as the program that follows. */
#define MAX_PRELUDE_NS (10 * NS_PER_MS)

static struct accounts *accounts_of(const struct accounting *accounting)
{
	return &accounting->builder->profile->accounts;
}

static void add_list(uint64_t *sums, size_t count, struct number_list list)
{
	for (size_t i = 0; i < MIN(count, list.count); i++)
		sums[i] += list.items[i];
}

struct thread_account *accounting_thread(struct accounting *accounting,
					 const struct catalog_thread *thread)
{
	struct builder *builder = accounting->builder;
	struct thread_account *account =
		intern_row(&accounting->threads, &accounts_of(accounting)->threads,
			   builder->profile->sources.count, thread->tid, thread->birth_ns);

	account->tgid = thread->tgid;
	account->tid = thread->tid;
	account->process = builder_text(builder, thread->process_name);
	account->name = builder_text(builder, thread->name);
	vec_extend(&accounting->thread_processes, accounting->threads.members.count);
	accounting->thread_processes.items[account - accounts_of(accounting)->threads.items] =
		thread->process;
	return account;
}

static struct process_use *use_of(struct accounting *accounting,
				  const struct catalog_thread *thread)
{
	vec_extend(&accounting->uses, thread->process + 1U);

	struct process_use *use = &accounting->uses.items[thread->process];

	use->name = thread->process_name;
	use->tgid = thread->tgid;
	return use;
}

static void add_sample(struct accounting *accounting, const struct catalog_thread *thread,
		       uint64_t weight_ns)
{
	if (selects_thread(accounting->builder->options, thread))
		use_of(accounting, thread)->sampled_ns += weight_ns;
}

static void add_states(struct accounting *accounting, const struct catalog *catalog,
		       const struct record_states *states, uint64_t time_ns)
{
	const struct catalog_thread *thread = catalog_thread(catalog, states->thread);
	struct builder *builder = accounting->builder;
	struct accounts *accounts = accounts_of(accounting);
	double share = selected_share(builder->options, time_ns, states->span_ns);

	if (!share || !selects_thread(builder->options, thread))
		return;

	struct thread_account *account = accounting_thread(accounting, thread);

	use_of(accounting, thread)->running_ns +=
		states->state_ns.count ? scaled(states->state_ns.items[STATE_CPU], share) : 0;
	account->lifetime_ns += scaled(states->span_ns, share);
	for (size_t i = 0; i < states->state_ns.count; i++) {
		account->state_ns[MIN(i, STATE_OTHER)] += scaled(states->state_ns.items[i], share);
		accounts->state_ns[MIN(i, STATE_OTHER)] += scaled(states->state_ns.items[i], share);
	}
}

static void add_holder(struct accounting *accounting, const struct record_holder *record)
{
	const char *name = builder_text(accounting->builder, record->name);
	struct holder *holder = intern_row(&accounting->holders, &accounts_of(accounting)->holders,
					   (uintptr_t)name, !record->is_own);

	holder->tgid = !holder->name || holder->tgid == record->tgid ? record->tgid : 0;
	holder->name = name;
	holder->is_own = record->is_own;
	holder->held_ns += record->held_ns;
}

struct peer_account *accounting_peer(struct accounting *accounting, const struct catalog_peer *peer)
{
	const char *name = builder_text(accounting->builder, peer->name);
	struct peer_account *account =
		intern_row(&accounting->peers, &accounts_of(accounting)->peers, (uintptr_t)name,
			   peer->protocol, peer->is_inbound);

	account->name = name;
	account->protocol = peer->protocol;
	account->is_inbound = peer->is_inbound;
	return account;
}

static void add_file(struct accounting *accounting, const struct record_io *io)
{
	const char *path = builder_text(accounting->builder, io->file);
	struct file_account *file =
		intern_row(&accounting->files, &accounts_of(accounting)->files, (uintptr_t)path);

	file->path = path;
	file->time_ns[MIN(io->cause.operation, IO_OTHER)] += io->duration_ns + io->others_ns;
}

static const char *disk_name(struct accounting *accounting, const struct catalog *catalog,
			     uint64_t id)
{
	return builder_text(accounting->builder, catalog_disk(catalog, id)->name);
}

static struct disk_account *disk_account(struct accounting *accounting,
					 const struct catalog *catalog, uint64_t id)
{
	const char *name = disk_name(accounting, catalog, id);
	struct disk_account *disk =
		intern_row(&accounting->disks, &accounts_of(accounting)->disks, (uintptr_t)name);

	if (!disk->name)
		vec_each (member, &catalog_disk(catalog, id)->members)
			vec_push(&disk->members, disk_name(accounting, catalog, *member));
	disk->name = name;
	return disk;
}

static void add_disk_use(struct accounting *accounting, const struct catalog *catalog,
			 const struct record_disk_use *use)
{
	struct disk_account *disk = disk_account(accounting, catalog, use->disk);

	add_list(disk->requests, IO_OPERATION_COUNT, use->requests);
	add_list(disk->bytes, IO_OPERATION_COUNT, use->bytes);
	add_list(disk->queue.buckets, LATENCY_BUCKETS, use->queue_buckets);
	add_list(disk->device.buckets, LATENCY_BUCKETS, use->device_buckets);
	disk->errors += use->errors;
	disk->queue.total_ns += use->queue_ns;
	disk->device.total_ns += use->device_ns;
	disk->limited += use->limited;
	disk->limited_ns += use->limited_ns;
}

static void add_io_sum(struct accounting *accounting, const struct catalog *catalog,
		       const struct record_io_sum *sum)
{
	const char *process =
		builder_text(accounting->builder, cause_process(catalog, &sum->cause));
	const char *disk = disk_name(accounting, catalog, sum->cause.disk);
	uint64_t tgid = catalog_thread(catalog, sum->cause.thread)->tgid;
	struct io_cause *cause = intern_row(&accounting->causes, &accounts_of(accounting)->causes,
					    (uintptr_t)process, (uintptr_t)disk, sum->cause.flags);

	cause->tgid = !cause->process || cause->tgid == tgid ? tgid : 0;
	cause->process = process;
	cause->disk = disk;
	cause->flags = sum->cause.flags;
	cause->requests += sum->requests;
	cause->time_ns += sum->time_ns;
	cause->read_bytes += sum->cause.operation == IO_READ ? sum->bytes : 0;
	cause->written_bytes += sum->cause.operation == IO_WRITE ? sum->bytes : 0;
}

static void add_in_flight(struct accounting *accounting, const struct catalog *catalog,
			  const struct record_in_flight *record)
{
	struct in_flight request = {
		.process =
			builder_text(accounting->builder, cause_process(catalog, &record->cause)),
		.disk = disk_account(accounting, catalog, record->cause.disk)->name,
		.operation = (enum io_operation)MIN(record->cause.operation, IO_OTHER),
		.stage = (enum io_stage)MIN(record->stage, STAGE_INHERITED),
		.count = record->count,
		.bytes = record->bytes,
		.age_ns = record->age_ns,
	};

	vec_push(&accounts_of(accounting)->in_flight, request);
}

void accounting_add(struct accounting *accounting, const struct catalog *catalog,
		    const struct record *record)
{
	const struct profile_options *options = accounting->builder->options;

	if (record->type == RECORD_STATES)
		add_states(accounting, catalog, &record->states, record->time_ns);
	if (!selects_time(options, record->time_ns))
		return;
	if (record->type == RECORD_SAMPLE)
		add_sample(accounting, catalog_thread(catalog, record->sample.thread),
			   record->sample.weight_ns);
	/* The kernel adds up the holders of the CPU for the target as a whole. */
	else if (record->type == RECORD_HOLDER && selects_all_threads(options))
		add_holder(accounting, &record->holder);
	else if (record->type == RECORD_PEER_USE)
		peer_add(accounting_peer(accounting, catalog_peer(catalog, record->peer_use.peer)),
			 &record->peer_use.traffic, record->peer_use.reply_buckets);
	else if (record->type == RECORD_IO && *record->io.file)
		add_file(accounting, &record->io);
	else if (record->type == RECORD_DISK_USE)
		add_disk_use(accounting, catalog, &record->disk_use);
	else if (record->type == RECORD_IO_SUM)
		add_io_sum(accounting, catalog, &record->io_sum);
	else if (record->type == RECORD_IN_FLIGHT)
		add_in_flight(accounting, catalog, &record->in_flight);
}

void accounting_end(struct accounting *accounting, const struct catalog *catalog, bool has_states)
{
	struct builder *builder = accounting->builder;
	struct accounts *accounts = accounts_of(accounting);
	const struct catalog_process *processes = catalog->processes.items;
	CLEANUP(intern_free) struct intern keys = {};
	VEC(size_t) later = {}; /* the row that each process has under a later name, plus one */

	for (size_t i = accounting->uses.count; i--;) {
		const struct process_use *use = &accounting->uses.items[i];
		uint64_t cpu_ns = has_states ? use->running_ns : use->sampled_ns;
		size_t *row = intern_row(&keys, &later, use->tgid, processes[i].birth_ns);

		if (!use->name)
			continue;
		if (!*row || cpu_ns > MAX_PRELUDE_NS) {
			vec_push(&accounts->processes,
				 { use->tgid, builder_text(builder, use->name),
				   .title = builder_text(builder, processes[i].title) });
			*row = accounts->processes.count;
		}
		accounts->processes.items[*row - 1].cpu_ns += cpu_ns;
		for (size_t label = 0; label < WORKLOAD_LABELS; label++) {
			const char **name =
				&accounts->processes.items[*row - 1].workload.names[label];

			*name = *name ?: builder_text(builder, processes[i].workload.names[label]);
		}
	}
	vec_free(&later);
	for (size_t i = accounting->titled_threads; i < accounts->threads.count; i++)
		accounts->threads.items[i].title = builder_text(
			builder, processes[accounting->thread_processes.items[i]].title);
	accounting->titled_threads = accounts->threads.count;
	vec_free(&accounting->uses);
}

void accounting_release(struct accounting *accounting)
{
	vec_free(&accounting->uses);
	vec_free(&accounting->thread_processes);
	intern_free(&accounting->threads);
	intern_free(&accounting->waits);
	intern_free(&accounting->peers);
	intern_free(&accounting->files);
	intern_free(&accounting->holders);
	intern_free(&accounting->disks);
	intern_free(&accounting->causes);
}
