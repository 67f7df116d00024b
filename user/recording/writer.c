#include "recording/writer.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/file.h"
#include "recording/chunk.h"

/* Small chunks keep small what one damaged byte can cost. */
#define CHUNK_FULL_BYTES (64U << 10)
/* With this much waiting for the disk the caller waits too, and the ring counts what is lost. */
#define BACKLOG_LIMIT_BYTES (32U << 20)

struct plain_chunk {
	struct plain_chunk *next;
	enum chunk_type type;
	struct buffer bytes;
};

struct writer {
	int fd;
	char *name;
	struct encoder encoders[CHUNK_TYPE_LIMIT];
	pthread_t thread;
	bool running;
	_Atomic int failure; /* the errno of the first write that failed */
	_Atomic uint64_t size_bytes;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t changed;
	struct plain_chunk *first, *last;
	size_t backlog_bytes;
	bool finishing;
};

/* Waits for the next chunk. Returns NULL when there will be no more. */
static struct plain_chunk *dequeue(struct writer *writer)
{
	pthread_mutex_lock(&writer->lock);
	while (!writer->first && !writer->finishing)
		pthread_cond_wait(&writer->changed, &writer->lock);

	struct plain_chunk *chunk = writer->first;

	if (chunk) {
		writer->first = chunk->next;
		writer->backlog_bytes -= chunk->bytes.count;
		pthread_cond_broadcast(&writer->changed);
	}
	pthread_mutex_unlock(&writer->lock);
	return chunk;
}

static void enqueue(struct writer *writer, struct plain_chunk *chunk)
{
	pthread_mutex_lock(&writer->lock);
	while (writer->backlog_bytes > BACKLOG_LIMIT_BYTES)
		pthread_cond_wait(&writer->changed, &writer->lock);
	*(writer->first ? &writer->last->next : &writer->first) = chunk;
	writer->last = chunk;
	writer->backlog_bytes += chunk->bytes.count;
	pthread_cond_broadcast(&writer->changed);
	pthread_mutex_unlock(&writer->lock);
}

static int write_chunk(struct writer *writer, const struct plain_chunk *chunk, uint32_t sequence)
{
	struct buffer packed = {};
	int result = chunk_pack(&packed, chunk->type, sequence, &chunk->bytes);

	if (!result)
		result = write_all(writer->fd, packed.items, packed.count);
	if (!result)
		writer->size_bytes += packed.count;
	vec_free(&packed);
	return result;
}

static void *write_chunks(void *context)
{
	struct writer *writer = context;
	uint32_t sequence = 0;

	for (struct plain_chunk *chunk; (chunk = dequeue(writer)); free(chunk)) {
		if (!writer->failure)
			writer->failure = -write_chunk(writer, chunk, sequence++);
		vec_free(&chunk->bytes);
	}
	return NULL;
}

struct writer *writer_new(int fd, const char *name, struct error *err)
{
	CLEANUP(writer_cleanup) struct writer *writer = alloc_zeroed(1, sizeof(*writer));

	writer->fd = fd;
	writer->name = alloc_text(name);
	writer->size_bytes = FILE_MAGIC_BYTES;
	pthread_mutex_init(&writer->lock, NULL);
	pthread_cond_init(&writer->changed, NULL);
	writer->failure = -write_all(fd, FILE_MAGIC, FILE_MAGIC_BYTES);
	if (!writer->failure)
		writer->failure = pthread_create(&writer->thread, NULL, write_chunks, writer);
	writer->running = !writer->failure;
	return writer_check(writer, err) ? NULL : TAKE(writer);
}

/* Goes by type, so that a definition reaches the file before the events that use it. */
static void flush_through(struct writer *writer, enum chunk_type last)
{
	for (enum chunk_type type = CHUNK_DEFINITIONS; type <= last; type++) {
		struct encoder *encoder = &writer->encoders[type];

		if (!encoder->bytes.count)
			continue;

		struct plain_chunk *chunk = alloc_zeroed(1, sizeof(*chunk));

		chunk->type = type;
		chunk->bytes = encoder->bytes;
		*encoder = (struct encoder){ .fields = encoder->fields };
		enqueue(writer, chunk);
	}
}

void writer_put(struct writer *writer, const struct record *record)
{
	enum chunk_type type = record_layout(record->type)->chunk;

	record_encode(&writer->encoders[type], record);
	if (writer->encoders[type].bytes.count >= CHUNK_FULL_BYTES)
		flush_through(writer, type);
}

void writer_flush(struct writer *writer)
{
	flush_through(writer, CHUNK_END);
}

int writer_check(struct writer *writer, struct error *err)
{
	int code = writer->failure;

	if (code == ENOSPC || code == EDQUOT)
		return fail(
			err, code,
			"cannot write %s: the disk is full (%m). %sFree some space, or choose another disk with -o",
			writer->name,
			writer->size_bytes > FILE_MAGIC_BYTES
				? "What was written until then can be reported. "
				: "");
	return code ? fail(err, code, "cannot write %s: %m", writer->name) : 0;
}

static void stop_thread(struct writer *writer)
{
	if (!writer->running)
		return;
	pthread_mutex_lock(&writer->lock);
	writer->finishing = true;
	pthread_cond_broadcast(&writer->changed);
	pthread_mutex_unlock(&writer->lock);
	pthread_join(writer->thread, NULL);
	writer->running = false;
}

int writer_finish(struct writer *writer, struct error *err)
{
	writer_flush(writer);
	stop_thread(writer);
	/* Network file systems report a full disk only now. */
	if (close(take_fd(&writer->fd)) && !writer->failure)
		writer->failure = errno;
	return writer_check(writer, err);
}

uint64_t writer_size_bytes(struct writer *writer)
{
	return writer->size_bytes;
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	stop_thread(writer);
	for (size_t i = 0; i < ARRAY_SIZE(writer->encoders); i++) {
		vec_free(&writer->encoders[i].bytes);
		vec_free(&writer->encoders[i].fields);
	}
	cleanup_fd(&writer->fd);
	free(writer->name);
	free(writer);
}
