#include "render/profile/prometheus.h"

#include "base/clock.h"
#include "base/text.h"

/* Each is a series in the user's database. */
#define MAX_PEERS 20

struct page {
	FILE *out;
	const struct text_list *labels;
	const char *name; /* of the metric that is being written */
};

bool prometheus_uses_label(const char *key)
{
	return text_list_has("state,peer,protocol,direction,kind,outcome,le,quantile", key);
}

static void begin(struct page *page, const char *name, const char *help)
{
	page->name = name;
	fprintf(page->out, "# HELP ebprof_%s %s\n# TYPE ebprof_%s %s\n", name, help, name,
		text_ends(name, "_total") ? "counter" : "gauge");
}

static void put_label(FILE *out, const char **separator, int key_length, const char *key,
		      const char *value)
{
	AUTO_FREE char *printable = text_printable(value);

	fprintf(out, "%s%.*s=\"", *separator, key_length, key);
	for (const char *at = printable; *at; at++)
		fprintf(out, "%s%c", strchr("\\\"", *at) ? "\\" : "", *at);
	fputc('"', out);
	*separator = ",";
}

/* The metric's own labels are keys and values in turn, up to a NULL. */
static void put(const struct page *page, double value, const char *const *own)
{
	const char *separator = "{";

	fprintf(page->out, "ebprof_%s", page->name);
	for (; own && *own; own += 2)
		put_label(page->out, &separator, (int)strlen(*own), own[0], own[1]);
	vec_each (label, page->labels)
		put_label(page->out, &separator, (int)strcspn(*label, "="), *label,
			  strchr(*label, '=') + 1);
	fprintf(page->out, "%s %.15g\n", *separator == ',' ? "}" : "", value);
}

#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static void put_states(struct page *page, const struct accounts *accounts)
{
	begin(page, "thread_seconds",
	      "Time that the target's threads spent in each state in the last period.");
	for (size_t state = 0; state < STATE_COUNT; state++)
		put(page, seconds(accounts->state_ns[state]), LABELS("state", state_names[state]));
	begin(page, "idle_seconds", "The part of that time in which they waited for work.");
	for (size_t state = 0; state < STATE_COUNT; state++)
		put(page, seconds(accounts->idle_ns[state]), LABELS("state", state_names[state]));
}

static void put_peers(struct page *page, const struct accounts *accounts)
{
	static const char *const metrics[][2] = {
		{ "peer_sent_bytes", "Bytes sent to a peer in the last period." },
		{ "peer_received_bytes", "Bytes received from a peer in the last period." },
		{ "peer_replies", "Replies of a peer in the last period." },
		{ "peer_reply_seconds", "The time that those replies took in all." },
		{ "peer_reply_p99_seconds",
		  "The time within which 99 in 100 of those replies came." },
		{ "peer_retransmissions", "Segments sent again to a peer in the last period." },
	};

	for (size_t metric = 0; accounts->peers.count && metric < ARRAY_SIZE(metrics); metric++) {
		begin(page, metrics[metric][0], metrics[metric][1]);
		for (size_t i = 0; i < MIN(accounts->peers.count, MAX_PEERS); i++) {
			const struct peer_account *peer = &accounts->peers.items[i];
			const struct traffic *traffic = &peer->traffic;
			const double values[] = { (double)traffic->sent_bytes,
						  (double)traffic->received_bytes,
						  (double)traffic->replies,
						  seconds(traffic->reply_ns),
						  seconds(reply_percentile_ns(peer, 0.99)),
						  (double)traffic->retransmissions };

			put(page, values[metric],
			    LABELS("peer", peer->name, "protocol", protocol_names[peer->protocol],
				   "direction", peer->is_inbound ? "inbound" : "outbound"));
		}
	}
}

static void put_losses(struct page *page, const struct profile *profile)
{
	begin(page, "samples",
	      "CPU samples in the last period. The truncated ones are among those kept.");
	put(page, (double)profile->samples_kept, LABELS("outcome", "kept"));
	put(page, (double)profile->samples_lost, LABELS("outcome", "lost"));
	put(page, (double)profile->samples_truncated, LABELS("outcome", "truncated"));
	begin(page, "lost_events", "Other events that were lost in the last period.");
	put(page, (double)profile->mappings_lost, LABELS("kind", "mappings"));
	put(page, (double)profile->threads_lost, LABELS("kind", "threads"));
	put(page, (double)profile->traces_lost, LABELS("kind", "traces"));
}

static void put_pushes(struct page *page, const struct push_counts *pushes)
{
	begin(page, "push_profiles_total", "Profiles that were sent to the server, or dropped.");
	put(page, (double)pushes->sent, LABELS("outcome", "sent"));
	put(page, (double)pushes->dropped, LABELS("outcome", "dropped"));
	begin(page, "push_failures_total", "Requests to the server that failed.");
	put(page, (double)pushes->failures, NULL);
	begin(page, "push_backlog_profiles", "Profiles that wait to be sent.");
	put(page, (double)pushes->waiting, NULL);
}

void render_prometheus(FILE *out, const struct profile *profile, const struct text_list *labels,
		       const struct push_counts *pushes)
{
	struct page page = { out, .labels = labels };

	begin(&page, "period_seconds", "The length of the last period.");
	put(&page, seconds(profile->duration_ns), NULL);
	begin(&page, "period_end_timestamp_seconds", "When the last period ended.");
	put(&page, seconds(profile->sources.items->unix_time_ns + profile->duration_ns), NULL);
	if (profile->accounts.traces & TRACE_WAITS)
		put_states(&page, &profile->accounts);
	put_peers(&page, &profile->accounts);
	put_losses(&page, profile);
	if (pushes)
		put_pushes(&page, pushes);
}
