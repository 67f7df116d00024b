#include "periods/pusher.h"

#include <inttypes.h>
#include <pthread.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/random.h"
#include "base/text.h"

#define MAX_BACKLOG       256
#define MAX_BACKLOG_BYTES (8U << 20)
#define FIRST_PAUSE_NS    (500 * NS_PER_MS)
#define MAX_PAUSE_NS      (60 * NS_PER_S)
#define GRACE_NS          (3 * NS_PER_S)

struct pusher {
	struct ingest *ingest;
	pthread_t thread;
	bool has_thread, is_failing;
	uint64_t random;
	_Atomic uint64_t deadline_ns; /* UINT64_MAX until the end */

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t changed;
	VEC(struct push_body) backlog; /* oldest first */
	size_t backlog_bytes;
	struct push_counts counts;
};

struct pusher *pusher_new(const struct push_options *options, struct error *err)
{
	struct ingest *ingest = ingest_new(options, err);

	return ingest ? alloc_copy(&(struct pusher){ ingest, .random = monotonic_ns(), UINT64_MAX,
						     PTHREAD_MUTEX_INITIALIZER,
						     .changed = PTHREAD_COND_INITIALIZER },
				   sizeof(struct pusher))
		      : NULL;
}

static struct push_body take_oldest(struct pusher *pusher)
{
	struct push_body body = pusher->backlog.items[0];

	memmove(pusher->backlog.items, pusher->backlog.items + 1,
		--pusher->backlog.count * sizeof(body));
	pusher->backlog_bytes -= body.size;
	return body;
}

static void drop(struct pusher *pusher, struct push_body body)
{
	free(body.bytes);
	pusher->counts.dropped++;
	pusher->counts.waiting--;
}

/* Many nodes lose their server at once, and must not all come back at once. */
static void pause_for(struct pusher *pusher, uint64_t pause_ns)
{
	uint64_t until_ns = monotonic_ns() +
			    (uint64_t)(random_between(&pusher->random, 0.5, 1) * (double)pause_ns);
	const struct timespec until = { (time_t)(until_ns / NS_PER_S),
					(long)(until_ns % NS_PER_S) };

	while (pusher->deadline_ns == UINT64_MAX &&
	       !pthread_cond_clockwait(&pusher->changed, &pusher->lock, CLOCK_MONOTONIC, &until))
		;
}

static enum delivery attempt(struct pusher *pusher, const struct push_body *body)
{
	struct error err;

	pthread_mutex_unlock(&pusher->lock);

	enum delivery delivery = ingest_send(pusher->ingest, body, &pusher->deadline_ns, &err);

	if (delivery != DELIVERED && !pusher->is_failing)
		log_warning("--push: %s", err.message);
	pusher->is_failing = delivery != DELIVERED;
	pthread_mutex_lock(&pusher->lock);
	pusher->counts.failures += pusher->is_failing;
	return delivery;
}

static void send_oldest(struct pusher *pusher)
{
	struct push_body body = take_oldest(pusher);
	enum delivery delivery;

	for (uint64_t pause_ns = FIRST_PAUSE_NS;; pause_ns = MIN(2 * pause_ns, MAX_PAUSE_NS)) {
		bool is_last = pusher->deadline_ns != UINT64_MAX;

		delivery = monotonic_ns() < pusher->deadline_ns ? attempt(pusher, &body) : REFUSED;
		if (delivery != FAILED || is_last)
			break;
		pause_for(pusher, pause_ns);
	}
	free(body.bytes);
	++*(delivery == DELIVERED ? &pusher->counts.sent : &pusher->counts.dropped);
	pusher->counts.waiting--;
}

static void *run(void *context)
{
	struct pusher *pusher = context;

	pthread_mutex_lock(&pusher->lock);
	while (pusher->backlog.count || pusher->deadline_ns == UINT64_MAX) {
		if (pusher->backlog.count)
			send_oldest(pusher);
		else
			pthread_cond_wait(&pusher->changed, &pusher->lock);
	}
	pthread_mutex_unlock(&pusher->lock);
	return NULL;
}

void pusher_add(struct pusher *pusher, struct push_body body)
{
	pusher->has_thread =
		pusher->has_thread || !pthread_create(&pusher->thread, NULL, run, pusher);
	pthread_mutex_lock(&pusher->lock);
	pusher->counts.waiting++;
	if (body.bytes && pusher->has_thread) {
		vec_push(&pusher->backlog, body);
		pusher->backlog_bytes += body.size;
	} else {
		drop(pusher, body);
	}
	while (pusher->backlog.count > MAX_BACKLOG ||
	       (pusher->backlog.count > 1 && pusher->backlog_bytes > MAX_BACKLOG_BYTES))
		drop(pusher, take_oldest(pusher));
	pthread_cond_broadcast(&pusher->changed);
	pthread_mutex_unlock(&pusher->lock);
}

struct push_counts pusher_counts(struct pusher *pusher)
{
	pthread_mutex_lock(&pusher->lock);

	struct push_counts counts = pusher->counts;

	pthread_mutex_unlock(&pusher->lock);
	return counts;
}

void pusher_free(struct pusher *pusher)
{
	if (!pusher)
		return;
	pthread_mutex_lock(&pusher->lock);
	pusher->deadline_ns = monotonic_ns() + GRACE_NS;
	pthread_cond_broadcast(&pusher->changed);
	pthread_mutex_unlock(&pusher->lock);
	if (pusher->has_thread)
		pthread_join(pusher->thread, NULL);
	if (pusher->counts.dropped)
		log_warning("--push: %" PRIu64 " profile%s dropped, and %" PRIu64 " sent",
			    pusher->counts.dropped, plural(pusher->counts.dropped),
			    pusher->counts.sent);
	ingest_free(pusher->ingest);
	vec_free(&pusher->backlog);
	free(pusher);
}
