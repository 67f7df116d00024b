#include "profile/weights.h"

#include "profile/names.h"
#include "profile/weight_table.h"

struct weights {
	struct weight_table table;
	const struct profile_options *options;
	struct catalog *catalog;
	const struct waiting *waiting;
	const char *state_labels[STATE_COUNT];
	struct map threads; /* the catalog's, to their numbers among those of moments */
	uint64_t time_ns;   /* of the record that is being added */
};

/* A stack as a record has it, and what it weighs. */
struct recorded {
	uint64_t thread, stack, cut;
	struct sampled weight;
	uint64_t duration_ns;
	uint64_t state;
};

#define RECORDED(record, ...)                                                                      \
	((struct recorded){ (record)->thread, (record)->stack, (record)->cut, __VA_ARGS__ })

static const char *label(struct weights *weights, const char *first, const char *second)
{
	return intern_printf(&weights->catalog->texts, "[%s%s%s]", first, *second ? " " : "",
			     second);
}

struct weights *weights_new(struct builder *builder, struct catalog *catalog,
			    struct waiting *waiting)
{
	struct weights *weights = alloc_zeroed(1, sizeof(*weights));

	*weights = (struct weights){ { builder, catalog, .waiting = waiting },
				     builder->options,
				     catalog,
				     .waiting = waiting };
	for (size_t state = 0; state < STATE_COUNT; state++)
		weights->state_labels[state] = label(weights, state_names[state], "");
	return weights;
}

static const char *process_of(const struct weights *weights, uint64_t thread)
{
	return catalog_thread(weights->catalog, thread)->process_name;
}

static enum stack_cut cut_of(const struct weights *weights, uint64_t stack_id, uint64_t cut)
{
	uint32_t stack = catalog_index(weights->catalog, RECORD_STACK, stack_id);

	return (stack_id && !stack) || weights->catalog->stacks.items[stack].is_orphan
		       ? CUT_DAMAGED
		       : (enum stack_cut)MIN(cut, CUT_OTHER);
}

/* Returns the thread's number among those of moments. */
static uint32_t moment_thread(struct weights *weights, const struct catalog_thread *thread)
{
	struct builder *builder = weights->table.builder;
	struct profile *profile = builder->profile;
	uint64_t index = (uint64_t)(thread - weights->catalog->threads.items);
	const uint64_t identity[] = { profile->sources.count, thread->tid, thread->birth_ns };

	if (!weights->options->keeps_moments)
		return 0;
	if (!map_get(&weights->threads, index)) {
		vec_push(&profile->moment_threads,
			 { (uint32_t)thread->tgid, (uint32_t)thread->tid,
			   intern_add(&builder->identities, identity, sizeof(identity), NULL),
			   builder_text(builder, thread->process_name),
			   builder_text(builder, thread->name) });
		map_set(&weights->threads, index, (uint32_t)profile->moment_threads.count);
	}
	return map_get(&weights->threads, index);
}

/* The selected part of a span. */
static struct moment moment_of(const struct weights *weights, uint64_t end_ns, uint64_t duration_ns,
			       struct sampled weight, uint64_t state)
{
	const struct profile_options *options = weights->options;

	return (struct moment){ options->to_ns ? MIN(end_ns, options->to_ns) : end_ns,
				selected_ns(options, end_ns - MIN(duration_ns, end_ns), end_ns),
				weight.certain, weight.estimated,
				.state = (uint8_t)MIN(state, STATE_OTHER) };
}

/* `key` has only what is particular to the view. */
static void add_stack(struct weights *weights, struct group group, struct recorded recorded,
		      struct weighed key)
{
	const struct catalog_thread *thread = catalog_thread(weights->catalog, recorded.thread);
	struct moment moment = moment_of(weights, weights->time_ns, recorded.duration_ns,
					 recorded.weight, recorded.state);

	if (!selects_thread(weights->options, thread))
		return;
	moment.thread = moment_thread(weights, thread);
	key.process = group.process
			      ?: weights->options->by_workload ? thread->placed_name
							       : thread->process_name;
	key.stack = catalog_index(weights->catalog, RECORD_STACK, recorded.stack);
	key.cut = cut_of(weights, recorded.stack, recorded.cut);
	weight_table_add(&weights->table, weight_table_group(&weights->table, group), key, moment);
}

/* Something that takes no time of its own. */
static void add_point(struct weights *weights, struct group group, struct recorded recorded)
{
	if (selects_time(weights->options, weights->time_ns))
		add_stack(weights, group, recorded, (struct weighed){});
}

static struct sampled span_of(const struct weights *weights, uint64_t duration_ns,
			      uint64_t others_ns)
{
	return sampled_span(weights->options, weights->time_ns, duration_ns, others_ns);
}

static void add_total(struct weights *weights, struct group group, uint64_t exact)
{
	weight_table_add_total(&weights->table, weight_table_group(&weights->table, group),
			       (struct moment){ .certain = exact });
}

static void weigh_cpu(struct weights *weights, const struct record *record)
{
	const struct record_sample *sample = &record->sample;

	if (record->type == RECORD_SAMPLE &&
	    (sample->state == STATE_CPU || !weights->options->as_summary))
		add_point(
			weights, (struct group){},
			RECORDED(sample, { .certain = sample->weight_ns }, .state = sample->state));
}

static bool has_state(const struct weights *weights, uint64_t state)
{
	enum view_id view = weights->options->view;

	return view == VIEW_WALL ||
	       (view == VIEW_WAIT ? state != STATE_CPU : state_is_blocked(state));
}

static struct group state_group(const struct weights *weights, uint64_t thread, uint64_t state)
{
	return (struct group){
		process_of(weights, thread),
		.suffix = weights->state_labels[MIN(state, STATE_OTHER)],
		/* In a table, a label under CPU time would take every function's own time from it.
		 */
		.suffix_is_minor = state == STATE_CPU,
		/* Its total includes reclaim on the CPU, which nobody ends. */
		.is_inexact = state == STATE_MEMORY && weights->options->view == VIEW_WAKERS,
	};
}

/* Only the wall view's totals keep their times, which are the same in the others. */
static void add_states(struct weights *weights, const struct record_states *states)
{
	const struct catalog_thread *thread = catalog_thread(weights->catalog, states->thread);
	double share = selects_thread(weights->options, thread)
			       ? selected_share(weights->options, weights->time_ns, states->span_ns)
			       : 0;
	uint64_t end_ns = weights->options->view == VIEW_WALL ? weights->time_ns : 0;

	for (size_t state = 0; share && state < states->state_ns.count; state++) {
		struct sampled total = { .certain = scaled(states->state_ns.items[state], share) };
		struct moment moment = moment_of(weights, end_ns, states->span_ns, total, state);

		if (!total.certain || !has_state(weights, state))
			continue;
		moment.thread = moment_thread(weights, thread);
		weight_table_add_total(
			&weights->table,
			weight_table_group(&weights->table,
					   state_group(weights, states->thread, state)),
			moment);
	}
}

static void weigh_states(struct weights *weights, const struct record *record)
{
	const struct record_sample *sample = &record->sample;
	const struct record_wait *wait = &record->wait;

	if (record->type == RECORD_STATES)
		add_states(weights, &record->states);
	else if (record->type == RECORD_SAMPLE && has_state(weights, sample->state))
		add_point(weights, state_group(weights, sample->thread, sample->state),
			  RECORDED(sample, { .estimated = sample->weight_ns },
				   .state = sample->state));
	else if (record->type == RECORD_WAIT)
		add_stack(weights, state_group(weights, wait->thread, wait->state),
			  RECORDED(wait, span_of(weights, wait->duration_ns, wait->others_ns),
				   wait->duration_ns, wait->state),
			  (struct weighed){ .wait = weights->waiting->last_entry });
}

/* A long wait has several records, and the last stands for them all. */
static void weigh_wakers(struct weights *weights, const struct record *record)
{
	const struct record_wait *wait = &record->wait;

	if (record->type == RECORD_STATES)
		add_states(weights, &record->states);
	if (record->type != RECORD_WAIT || !wait->ending || wait->ending == ENDING_NOT_DRAWN ||
	    !state_is_blocked(wait->state))
		return;

	uint64_t length_ns = wait->earlier_ns + wait->duration_ns;

	add_stack(
		weights, state_group(weights, wait->thread, wait->state),
		RECORDED(wait, span_of(weights, length_ns, waker_others_ns(wait, length_ns)),
			 length_ns, wait->state),
		(struct weighed){
			.wait = weights->waiting->last_entry,
			.ending = wait->ending < ENDING_COUNT ? (uint32_t)wait->ending
							      : ENDING_UNSEEN,
			.waker_process = process_of(weights, wait->waker_thread),
			.waker_stack =
				catalog_index(weights->catalog, RECORD_STACK, wait->waker_stack),
			.waker_is_truncated = !!cut_of(weights, wait->waker_stack, wait->waker_cut),
		});
}

static void weigh_holders(struct weights *weights, const struct record *record)
{
	const struct waiting *waiting = weights->waiting;
	const struct record_wait *wait = &record->wait;
	struct recorded recorded = RECORDED(&record->release, .state = STATE_LOCK);

	if (!waiting->last_holding)
		return;
	if (record->type == RECORD_WAIT)
		recorded = (struct recorded){ wait->waker_thread, wait->waker_stack,
					      wait->waker_cut, .duration_ns = waiting->last_span_ns,
					      .state = STATE_LOCK };
	recorded.weight.certain = waiting->last_caused_ns;
	add_stack(weights, (struct group){}, recorded,
		  (struct weighed){ .holding = waiting->last_holding });
}

static void add_unreleased(struct weights *weights, const struct holding *holding)
{
	const struct catalog_thread *thread = &weights->catalog->threads.items[holding->thread];
	struct weighed key = { thread->process_name, .stack = holding->stack,
			       .cut = (uint32_t)MIN(holding->cut, CUT_OTHER),
			       .holding =
				       (uint32_t)(holding - weights->waiting->holdings.items) + 1 };
	struct moment moment =
		moment_of(weights, holding->end_ns, holding->whole_ns,
			  (struct sampled){ .certain = holding->caused_ns }, STATE_LOCK);

	moment.thread = holding->has_owner ? moment_thread(weights, thread) : 0;
	weight_table_add(
		&weights->table,
		weight_table_group(&weights->table, (struct group){ .suffix = "[still held]" }),
		key, moment);
}

static void weigh_network(struct weights *weights, const struct record *record)
{
	const struct record_request *request = &record->request;
	const struct record_wait *wait = &record->wait;

	if (record->type == RECORD_PEER_USE && record->peer_use.peer)
		add_total(weights, (struct group){ .peer = record->peer_use.peer },
			  traffic_awaited_ns(&record->peer_use.traffic));
	else if (record->type == RECORD_REQUEST && request->peer)
		add_stack(weights, (struct group){ .peer = request->peer },
			  RECORDED(request,
				   span_of(weights, request->duration_ns, request->others_ns),
				   request->duration_ns, STATE_NETWORK),
			  (struct weighed){});
	else if (record->type == RECORD_WAIT && wait->peer)
		add_stack(weights, (struct group){ .peer = wait->peer, .is_inexact = true },
			  RECORDED(wait, span_of(weights, wait->duration_ns, wait->others_ns),
				   wait->duration_ns, STATE_NETWORK),
			  (struct weighed){});
}

static struct group cause_group(struct weights *weights, const struct record_cause *cause)
{
	struct group group = {
		.process = cause_process(weights->catalog, cause),
		.suffix = label(weights, io_operation_names[MIN(cause->operation, IO_OTHER)],
				catalog_disk(weights->catalog, cause->disk)->name),
	};

	if (cause->flags & IO_LIMITED)
		group.prefix = "[io limit]";
	else if (cause->flags & IO_WRITEBACK)
		group.prefix = "[writeback]";
	else if (!(cause->flags & IO_FROM_TARGET))
		group.prefix = "[not the target]";
	return group;
}

static void weigh_io(struct weights *weights, const struct record *record)
{
	const struct record_io *io = &record->io;

	if (record->type == RECORD_IO_SUM)
		add_total(weights, cause_group(weights, &record->io_sum.cause),
			  record->io_sum.time_ns);
	else if (record->type == RECORD_IO)
		add_stack(weights, cause_group(weights, &io->cause),
			  (struct recorded){ io->cause.thread, io->stack, io->cut,
					     span_of(weights, io->duration_ns, io->others_ns),
					     io->duration_ns, STATE_OTHER },
			  (struct weighed){ .detail = *io->file ? label(weights, "file", io->file)
								: NULL });
}

static void weigh_memory(struct weights *weights, const struct record *record)
{
	const struct record_growth *growth = &record->growth;

	if (record->type != RECORD_GROWTH)
		return;

	const char *kind =
		growth->kind < MEMORY_KIND_COUNT ? memory_kind_names[growth->kind] : "other";

	add_point(weights,
		  (struct group){ .suffix = label(weights, kind, ""), .suffix_is_minor = true },
		  RECORDED(growth, { .certain = growth->bytes }, .state = STATE_OTHER));
}

static void weigh_heap(struct weights *weights, const struct record *record)
{
	const struct record_allocation *allocation = &record->allocation;

	if (record->type ==
		    (weights->options->view == VIEW_ALLOC ? RECORD_ALLOCATION : RECORD_LEAK) &&
	    !allocation->is_unsure)
		add_point(weights, (struct group){},
			  RECORDED(allocation, { .certain = allocation->weight_bytes },
				   .state = STATE_OTHER));
}

static void weigh_event(struct weights *weights, const struct record *record)
{
	const struct record_event_sample *sample = &record->event_sample;

	if (record->type == RECORD_EVENT_SAMPLE)
		add_point(weights, (struct group){},
			  RECORDED(sample, { .certain = sample->count }, .state = STATE_OTHER));
}

void weights_add(struct weights *weights, const struct record *record)
{
	static void (*const weigh[VIEW_COUNT])(struct weights *, const struct record *) = {
		[VIEW_CPU] = weigh_cpu,         [VIEW_WALL] = weigh_states,
		[VIEW_WAIT] = weigh_states,     [VIEW_IO] = weigh_io,
		[VIEW_MEMORY] = weigh_memory,   [VIEW_EVENT] = weigh_event,
		[VIEW_WAKERS] = weigh_wakers,   [VIEW_HOLDERS] = weigh_holders,
		[VIEW_NETWORK] = weigh_network, [VIEW_ALLOC] = weigh_heap,
		[VIEW_LEAKS] = weigh_heap,
	};

	weights->time_ns = record->time_ns;
	weigh[weights->options->view](weights, record);
}

/* Totals are kept by the half second, and some by process, so a finer choice has none. */
static bool has_exact_totals(const struct profile_options *options)
{
	enum view_totals totals = views[options->view].totals;

	return selects_all_time(options) &&
	       (totals == TOTALS_OF_THREADS ||
		(totals == TOTALS_OF_TARGET && selects_all_threads(options)));
}

void weights_finish(struct weights *weights)
{
	vec_each (holding, &weights->waiting->holdings)
		if (holding->is_unreleased && weights->options->view == VIEW_HOLDERS)
			add_unreleased(weights, holding);
	weight_table_place(&weights->table, has_exact_totals(weights->options));
}

void weights_free(struct weights *weights)
{
	if (!weights)
		return;
	weight_table_release(&weights->table);
	map_free(&weights->threads);
	free(weights);
}
