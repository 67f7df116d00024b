#include "capture/places.h"

#include <pthread.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/vec.h"
#include "symbols/source.h"

struct question {
	uint32_t files, frame;
	uint64_t address;
};

struct files {
	struct dwarf_files unopened;
	struct source *source;
};

/* The last of the caller and the thread to let go of it frees it. */
struct places {
	struct writer *writer;
	bool has_thread;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t changed;
	int holders;
	VEC(struct files) files;
	VEC(struct question) questions;
	size_t unanswered;
	VEC(struct record_place) answers; /* their texts belong to the sources */
};

struct places *places_new(struct writer *writer)
{
	struct places *places = alloc_zeroed(1, sizeof(*places));

	places->writer = writer;
	places->holders = 1;
	pthread_mutex_init(&places->lock, NULL);
	pthread_cond_init(&places->changed, NULL);
	return places;
}

/* Called with the lock held, which it gives up for the slow part. */
static void answer(struct places *places, struct question question)
{
	struct files files = places->files.items[question.files - 1];
	struct place found[MAX_INLINE_DEPTH];

	pthread_mutex_unlock(&places->lock);
	if (files.unopened.fd >= 0)
		files.source = source_open(take_fd(&files.unopened.fd),
					   take_fd(&files.unopened.shared_fd));

	size_t count = files.source ? source_places(files.source, question.address, found) : 0;

	pthread_mutex_lock(&places->lock);
	places->files.items[question.files - 1] = files;
	for (size_t i = 0; i < count; i++)
		vec_push(&places->answers,
			 { question.frame, i, found[i].name, found[i].file, found[i].line });
	if (!--places->unanswered)
		pthread_cond_broadcast(&places->changed);
}

static void *keep_answering(void *context)
{
	struct places *places = context;

	/* Unlike the ring, this can wait its turn behind the target. */
	setpriority(PRIO_PROCESS, (id_t)gettid(), 0);
	pthread_mutex_lock(&places->lock);
	while (places->holders > 1) {
		if (places->questions.count)
			answer(places, places->questions.items[--places->questions.count]);
		else
			pthread_cond_wait(&places->changed, &places->lock);
	}
	pthread_mutex_unlock(&places->lock);
	places_free(places);
	return NULL;
}

uint32_t places_add_files(struct places *places, struct dwarf_files files)
{
	pthread_t thread;

	if (files.fd < 0)
		return 0;
	pthread_mutex_lock(&places->lock);
	if (!places->has_thread && !pthread_create(&thread, NULL, keep_answering, places)) {
		pthread_detach(thread);
		places->has_thread = true;
		places->holders++;
	}
	vec_push(&places->files, { .unopened = files });

	uint32_t number = places->has_thread ? (uint32_t)places->files.count : 0;

	pthread_mutex_unlock(&places->lock);
	return number;
}

void places_ask(struct places *places, uint32_t files, uint32_t frame, uint64_t address)
{
	pthread_mutex_lock(&places->lock);
	vec_push(&places->questions, { files, frame, address });
	places->unanswered++;
	pthread_cond_broadcast(&places->changed);
	pthread_mutex_unlock(&places->lock);
}

bool places_put(struct places *places, uint64_t wait_ns)
{
	uint64_t until_ns = monotonic_ns() + wait_ns;
	struct timespec until = { (time_t)(until_ns / NS_PER_S), (long)(until_ns % NS_PER_S) };

	pthread_mutex_lock(&places->lock);
	while (wait_ns && places->unanswered &&
	       !pthread_cond_clockwait(&places->changed, &places->lock, CLOCK_MONOTONIC, &until))
		continue;
	vec_each (place, &places->answers)
		writer_put(places->writer, &(struct record){ RECORD_PLACE, .place = *place });
	places->answers.count = 0;

	bool is_done = !places->unanswered;

	pthread_mutex_unlock(&places->lock);
	return is_done;
}

void places_free(struct places *places)
{
	if (!places)
		return;
	pthread_mutex_lock(&places->lock);

	bool is_last = !--places->holders;

	pthread_cond_broadcast(&places->changed);
	pthread_mutex_unlock(&places->lock);
	if (!is_last)
		return;
	vec_each (files, &places->files) {
		cleanup_fd(&files->unopened.fd);
		cleanup_fd(&files->unopened.shared_fd);
		source_free(files->source);
	}
	vec_free(&places->files);
	vec_free(&places->questions);
	vec_free(&places->answers);
	free(places);
}
