/* The target's peers: exact totals for each, and the stacks that asked them. */
#include "sources/source.h"

#include <errno.h>

#include "base/pool.h"
#include "kernel/iterator.h"
#include "kernel/skeleton.h"
#include "kernel/tables.h"
#include "sources/network/address.h"

_Static_assert(sizeof(struct traffic) == offsetof(struct wire_peer_totals, reply_buckets) &&
		       (int)WIRE_UNIX == PROTOCOL_UNIX,
	       "these cross unchanged");

/* More than BPF follows: a stack is kept until its socket's next, and the rest are of closed
 * sockets. */
#define MAX_PENDING 65536

/* The hooks on sending and receiving are the work source's, since --cpu-only needs them too. */
static const struct feature features[] = {
	{ USE_TRACES, "", "the network view", .maps = "sockets,peers" },
	{ USE_TRACES, "on_tcp_state", .gives = "counting connects, and what closed sockets left",
	  .bulky = "on_tcp_state" },
	{ USE_TRACES, "list_sockets", .gives = "counting what is left on sockets at the end" },
};

struct request {
	uint64_t asked_ns;
	uint32_t thread;
	struct stack_ref stack;
};

struct peer {
	bool is_defined;
	struct wire_peer_totals written;
};

struct network {
	const struct source_context *context;
	struct pool requests; /* by the socket's inode */
	struct pool peers;    /* by slot, which is one less than the ID */
	struct table_view table;
};

static bool is_wanted(const struct source_context *context)
{
	return context->traces & TRACE_NETWORK;
}

static void *open_state(struct source_context *context, struct error *err)
{
	const struct network network = { context, .requests.item_size = sizeof(struct request),
					 .peers.item_size = sizeof(struct peer),
					 .table = table_map(
						 programs_map_fd(context->programs, "peers")) };

	if (context->programs && !network.table.values) {
		error_set(err, errno, "cannot map the table of peers: %m");
		return NULL;
	}
	return alloc_copy(&network, sizeof(network));
}

static struct table_copy read_table(const struct network *network, const char *name)
{
	return table_read(programs_map_fd(network->context->programs, name), TABLE_KEEP);
}

static void visit_sockets(void *state)
{
	const struct programs *programs = ((struct network *)state)->context->programs;

	if (programs)
		iterator_run(programs_skeleton(programs)->links.list_sockets);
}

static bool is_others(uint32_t slot)
{
	return !slot || slot == WIRE_FIRST_INBOUND;
}

static struct wire_peer_totals totals_of(const struct table_view *table, uint32_t slot)
{
	const struct wire_peer *peers = table->values;
	struct wire_peer_totals sum = {};

	for (size_t at = slot; at < table->size_bytes / sizeof(*peers); at += WIRE_PEERS)
		for (size_t i = 0; i < sizeof(sum) / sizeof(__u64); i++)
			((__u64 *)&sum)[i] += ((const __u64 *)&peers[at].totals)[i];
	return sum;
}

static void start(void *state)
{
	struct network *network = state;
	const struct wire_peer *peers = network->table.values;

	visit_sockets(network);
	for (uint32_t slot = 0; peers && slot < WIRE_PEERS; slot++)
		if (peers[slot].hash || is_others(slot))
			((struct peer *)pool_get(&network->peers, slot))->written =
				totals_of(&network->table, slot);
}

static void put_request(struct network *network, const struct wire_request_end *end)
{
	const struct request *request = pool_find(&network->requests, end->inode);

	if (!request || request->asked_ns != end->asked_ns)
		return;

	struct record_request record = {
		request->thread,    request->stack.id,
		request->stack.cut, end->peer + 1,
		end->waited_ns,     .others_ns = (end->waited_ns << end->shift) - end->waited_ns,
	};

	emit_at(network->context->emitter, end->header.time_ns,
		&(struct record){ RECORD_REQUEST, .request = record });
}

static void on_event(void *state, const struct event *event)
{
	struct network *network = state;
	const struct wire_stack_event *wire = event->wire;

	if (event->type == WIRE_REQUEST_END) {
		put_request(network, event->wire);
		return;
	}
	if (network->requests.slots.count >= MAX_PENDING)
		pool_free(&network->requests);
	*(struct request *)pool_get(&network->requests, wire->number) =
		(struct request){ wire->header.time_ns,
				  emit_thread(network->context->emitter, &wire->thread),
				  event->stack };
}

static void define_peer(struct emitter *emitter, uint32_t slot, const struct wire_address *address)
{
	AUTO_FREE char *name = is_others(slot) ? alloc_text(OTHER_PEERS) : address_text(address);
	AUTO_FREE char *process = alloc_printf("%.*s", WIRE_NAME_BYTES, address->process_name);

	emit(emitter,
	     &(struct record){ RECORD_PEER, .peer = { slot + 1, name, process, address->protocol,
						      slot >= WIRE_FIRST_INBOUND } });
}

static void put_use(struct emitter *emitter, uint32_t slot, struct peer *peer,
		    const struct wire_peer_totals *totals, uint64_t now_ns)
{
	struct wire_peer_totals step = *totals;
	struct record_peer_use use = { .peer = slot + 1 };

	if (memcmp(&peer->written, totals, sizeof(*totals)) == 0)
		return;
	for (size_t i = 0; i < sizeof(step) / sizeof(__u64); i++)
		((__u64 *)&step)[i] -= ((const __u64 *)&peer->written)[i];
	peer->written = *totals;
	memcpy(&use.traffic, &step, sizeof(use.traffic));
	use.reply_buckets = number_list_trimmed(step.reply_buckets, WIRE_BUCKETS);
	emit_at(emitter, now_ns, &(struct record){ RECORD_PEER_USE, .peer_use = use });
}

/* A peer is defined even if it has no traffic, since a wait may name it. */
static void tick(void *state, uint64_t now_ns)
{
	struct network *network = state;
	const struct wire_peer *peers = network->table.values;

	for (uint32_t slot = 0; peers && slot < WIRE_PEERS; slot++) {
		if (!__atomic_load_n(&peers[slot].is_named, __ATOMIC_ACQUIRE) && !is_others(slot))
			continue;

		struct peer *peer = pool_get(&network->peers, slot);
		const struct wire_peer_totals totals = totals_of(&network->table, slot);

		if (!peer->is_defined)
			define_peer(network->context->emitter, slot, &peers[slot].address);
		peer->is_defined = true;
		put_use(network->context->emitter, slot, peer, &totals, now_ns);
	}
}

/* A peer that hangs must not pass for one that was never asked. */
static void put_unanswered(struct network *network, const struct wire_socket *socket)
{
	struct emitter *emitter = network->context->emitter;
	uint64_t end_ns = emitter_clip(emitter, socket->awaited_ns),
		 waited_ns = end_ns - MIN(end_ns, emitter_clip(emitter, socket->asked_ns));
	struct record_peer_use use = { .peer = socket->peer + 1 };

	if (socket->is_connecting)
		use.traffic.connect_ns = waited_ns;
	else
		use.traffic = (struct traffic){ .unanswered = 1, .unanswered_ns = waited_ns };
	emit_at(emitter, end_ns, &(struct record){ RECORD_PEER_USE, .peer_use = use });
	put_request(network, &(struct wire_request_end){ { .time_ns = end_ns },
							 socket->inode,
							 socket->asked_ns,
							 waited_ns,
							 socket->peer,
							 socket->shift });
}

static void finish(void *state)
{
	CLEANUP(table_copy_release) struct table_copy table = read_table(state, "sockets");
	const struct wire_socket *sockets = table.values;

	for (uint32_t i = 0; i < table.count; i++)
		if (sockets[i].asked_ns && sockets[i].awaited_ns)
			put_unanswered(state, &sockets[i]);
}

static void close_state(void *state)
{
	AUTO_FREE struct network *network = state;

	pool_free(&network->requests);
	pool_free(&network->peers);
	table_unmap(&network->table);
}

const struct event_source network_source = {
	FEATURES(features),
	.is_wanted = is_wanted,
	.open = open_state,
	.start = start,
	.events = EVENT(REQUEST_STACK) | EVENT(REQUEST_END),
	.on_event = on_event,
	.tick = tick,
	.stop = visit_sockets,
	.finish = finish,
	.close = close_state,
};
