#include "render/profile/accounts_json.h"

#include "base/clock.h"
#include "render/profile/memory_json.h"
#include "render/profile/waits_json.h"

static json_t *states_json(const uint64_t state_ns[STATE_COUNT])
{
	json_t *states = json_object();

	for (size_t state = 0; state < STATE_COUNT; state++)
		json_object_set_new(states, state_names[state],
				    json_real(seconds(state_ns[state])));
	return states;
}

static json_t *threads_json(const struct accounts *accounts)
{
	json_t *list = json_array();

	vec_each (thread, &accounts->threads)
		json_array_append_new(list, json_pack("{ss ss so so so sf so sf}", "name",
						      thread->name, "process", thread->process,
						      "title", text_or_null(thread->title), "pid",
						      count_json(thread->tgid), "tid",
						      count_json(thread->tid), "lifetime_s",
						      seconds(thread->lifetime_ns), "time_s",
						      states_json(thread->state_ns), "idle_s",
						      seconds(SUM(thread->idle_ns))));
	return list;
}

static json_t *with_workload(const struct workload *workload, json_t *object)
{
	for (size_t label = 0; label < WORKLOAD_LABELS; label++)
		json_object_set_new(object, workload_label_names[label],
				    text_or_null(workload->names[label]));
	return object;
}

static json_t *processes_json(const struct accounts *accounts)
{
	json_t *list = json_array();

	vec_each (process, &accounts->processes)
		json_array_append_new(
			list,
			with_workload(&process->workload,
				      json_pack("{so ss so sf}", "pid", count_json(process->tgid),
						"name", process->name, "title",
						text_or_null(process->title), "cpu_s",
						seconds(process->cpu_ns))));
	return list;
}

static json_t *workloads_json(const struct accounts *accounts)
{
	json_t *list = json_array();

	vec_each (sum, &accounts->workloads)
		json_array_append_new(
			list, with_workload(&sum->workload,
					    json_pack("{sf so}", "cpu_s", seconds(sum->cpu_ns),
						      "processes", count_json(sum->processes))));
	return list;
}

static json_t *holders_json(const struct accounts *accounts)
{
	json_t *list = json_array();

	vec_each (holder, &accounts->holders)
		json_array_append_new(list,
				      json_pack("{ss so sb sf}", "process", holder->name, "pid",
						count_or_null(holder->tgid), "own", holder->is_own,
						"time_s", seconds(holder->held_ns)));
	return list;
}

static json_t *percentile_json(const struct latency *latency, double fraction)
{
	return real_or_null(
		SUM(latency->buckets) ? seconds(latency_percentile_ns(latency, fraction)) : NAN);
}

static json_t *latency_json(const struct latency *latency)
{
	json_t *histogram = json_array();

	for (size_t i = 0; i < LATENCY_BUCKETS; i++)
		if (latency->buckets[i])
			json_array_append_new(histogram,
					      json_pack("{sf sf so}", "from_s",
							seconds(latency_bucket_floor_ns(i)), "to_s",
							seconds(latency_bucket_floor_ns(i + 1)),
							"count", count_json(latency->buckets[i])));
	return json_pack("{sf so so so so so}", "total_s", seconds(latency->total_ns), "p50_s",
			 percentile_json(latency, 0.5), "p90_s", percentile_json(latency, 0.9),
			 "p99_s", percentile_json(latency, 0.99), "max_s",
			 percentile_json(latency, 1), "histogram", histogram);
}

static json_t *in_flight_json(const struct accounts *accounts, const struct disk_account *disk)
{
	json_t *list = json_array();

	vec_each (request, &accounts->in_flight)
		if (request->disk == disk->name)
			json_array_append_new(
				list, json_pack("{ss ss ss so so sf}", "process", request->process,
						"operation", io_operation_names[request->operation],
						"stage", io_stage_names[request->stage], "count",
						count_json(request->count), "bytes",
						count_or_null(request->bytes), "age_s",
						seconds(request->age_ns)));
	return list;
}

static json_t *disk_json(const struct accounts *accounts, const struct disk_account *disk)
{
	json_t *members = json_array();
	double ratio;
	const struct disk_account *slow = accounts_slow_member(accounts, disk, &ratio);

	vec_each (member, &disk->members)
		json_array_append_new(members, json_string(*member));
	return json_pack(
		"{ss so ss? so so so so so s{so so} so}", "name", disk->name, "members", members,
		"slow_member", slow ? slow->name : NULL, "requests",
		counts_json(io_operation_names, disk->requests, IO_OPERATION_COUNT), "bytes",
		counts_json(io_operation_names, disk->bytes, IO_OPERATION_COUNT), "errors",
		count_json(disk->errors), "queue", latency_json(&disk->queue), "device",
		latency_json(&disk->device), "limited", "requests", count_json(disk->limited),
		"time_s",
		real_or_null(disk->limited && !disk->limited_ns ? NAN : seconds(disk->limited_ns)),
		"in_flight", in_flight_json(accounts, disk));
}

static json_t *disks_json(const struct accounts *accounts)
{
	json_t *list = json_array();

	vec_each (disk, &accounts->disks)
		json_array_append_new(list, disk_json(accounts, disk));
	return list;
}

static json_t *causes_json(const struct accounts *accounts)
{
	json_t *list = json_array();

	vec_each (cause, &accounts->causes)
		json_array_append_new(
			list, json_pack("{ss so ss sb sb sb so so so sf}", "process",
					cause->process, "pid", count_or_null(cause->tgid), "disk",
					cause->disk, "target", !!(cause->flags & IO_FROM_TARGET),
					"writeback", !!(cause->flags & IO_WRITEBACK), "limited",
					!!(cause->flags & IO_LIMITED), "requests",
					count_json(cause->requests), "read_bytes",
					count_json(cause->read_bytes), "written_bytes",
					count_json(cause->written_bytes), "time_s",
					seconds(cause->time_ns)));
	return list;
}

static json_t *files_json(const struct accounts *accounts)
{
	json_t *list = json_array();

	vec_each (file, &accounts->files)
		json_array_append_new(list, json_pack("{ss sf sf}", "path", file->path, "read_s",
						      seconds(file->time_ns[IO_READ]), "write_s",
						      seconds(file->time_ns[IO_WRITE])));
	return list;
}

static json_t *idle_json(const struct accounts *accounts)
{
	return json_real(seconds(SUM(accounts->idle_ns)));
}

static json_t *idle_states_json(const struct accounts *accounts)
{
	return states_json(accounts->idle_ns);
}

void add_accounts_json(json_t *report, const struct profile *profile)
{
	static const struct {
		const char *key;
		json_t *(*make)(const struct accounts *accounts);
		unsigned trace;
	} parts[] = {
		{ "idle_s", idle_json, TRACE_WAITS },
		{ "idle_by_state_s", idle_states_json, TRACE_WAITS },
		{ "waiting", wait_causes_json, TRACE_WAITS },
		{ "locks", locks_json, TRACE_WAKERS },
		{ "deadlocks", deadlocks_json, TRACE_WAKERS },
		{ "peers", peers_json, TRACE_NETWORK },
		{ "threads", threads_json, TRACE_WAITS },
		{ "runqueue_held_by", holders_json, TRACE_WAITS },
		{ "disks", disks_json, TRACE_IO },
		{ "io_causes", causes_json, TRACE_IO },
		{ "files", files_json, TRACE_IO },
		{ "memory", memory_json, TRACE_MEMORY },
		{ "heap", heap_json, TRACE_HEAP },
	};
	const struct accounts *accounts = &profile->accounts;
	json_t *states = states_json(accounts->state_ns);

	for (size_t state = 0; !(accounts->traces & TRACE_WAITS) && state < STATE_COUNT; state++)
		json_object_set_new(
			states, state_names[state],
			real_or_null(state == STATE_CPU ? seconds(profile_total(profile)) : NAN));
	json_object_set_new(report, "time_s", states);
	json_object_set_new(
		report, "steal_percent",
		real_or_null(100 * accounts->steal.stolen_ns / accounts->steal.wanted_ns));
	json_object_set_new(report, "processes", processes_json(accounts));
	json_object_set_new(report, "workloads", workloads_json(accounts));
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		json_object_set_new(report, parts[i].key,
				    accounts->traces & parts[i].trace ? parts[i].make(accounts)
								      : json_null());
	if (profile->view == VIEW_WAKERS)
		json_object_set_new(report, "wakers", wakeups_json(profile));
}
