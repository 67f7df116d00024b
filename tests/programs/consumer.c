/*
 * consumer: the lab's queue consumer. One thread takes batches from the broker, and a pool parses,
 * checks, compresses, looks up and logs them. It keeps its files in the working folder, and prints
 * a line once it is under way.
 *   PORT       the broker's
 *   LONG_POLL  1 to ask for each batch (0)
 *   LEVEL      how hard to compress (4)
 *   HOLD_S     how long a snapshot holds the table's lock, 50 times a second (0)
 *   INDEX_MIB  the size of the mapped index (32)
 */
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>

#include "queue.h"

#define WORKERS       2
#define QUEUE_BATCHES 8
#define SYNC_BATCHES  2
#define LOG_BATCHES   256
#define PASSES        12
#define PAGE_BYTES    4096

static struct {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	unsigned long added, taken;
	char batches[QUEUE_BATCHES][BATCH_BYTES];
} queue = { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER };

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t table[1024];
static volatile const char *index_pages;
static size_t index_bytes;
static int log_fd;

static int connect_for(char service)
{
	struct sockaddr_in address = loopback((int)setting("PORT", 0));
	int fd = without_delay(socket(AF_INET, SOCK_STREAM, 0));

	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) ||
	    send(fd, &service, 1, 0) != 1)
		exit(1);
	return fd;
}

static DISTINCT uint64_t parse(const char *batch)
{
	uint64_t sum = 0, field = 0;

	for (int i = 0; i < PASSES * BATCH_BYTES; i++) {
		char byte = batch[i % BATCH_BYTES];

		sum += byte == ',' ? field : 0;
		field = byte == '=' ? 0 : field * 10 + (uint64_t)(byte - '0');
	}
	return sum;
}

static DISTINCT uint64_t checksum(const char *batch)
{
	uint64_t hash = 0;

	for (int i = 0; i < 2 * PASSES * BATCH_BYTES; i++)
		hash = (hash ^ (uint8_t)batch[i % BATCH_BYTES]) * 0x100000001b3;
	return hash;
}

/* Counts the bytes that an earlier run of four foretells. */
static DISTINCT uint64_t compress(const char *batch, int level)
{
	char foretold[4096] = "";
	uint64_t saved = 0, context = 0;

	for (int i = 0; i < 4 * level * BATCH_BYTES; i++) {
		char byte = batch[i % BATCH_BYTES];

		saved += foretold[context] == byte;
		foretold[context] = byte;
		context = (context * 2654435761U + (uint8_t)byte) % sizeof(foretold);
	}
	return saved;
}

static DISTINCT void consult_index(unsigned *seed)
{
	for (int i = 0; i < 256; i++)
		(void)index_pages[(size_t)rand_r(seed) % index_bytes];
}

static DISTINCT void look_up(int fd)
{
	char reply[REPLY_BYTES];

	if (send(fd, "?", 1, 0) != 1 ||
	    recv(fd, reply, sizeof(reply), MSG_WAITALL) != sizeof(reply))
		exit(0);
}

static DISTINCT void update_table(uint64_t key)
{
	pthread_mutex_lock(&table_lock);
	table[key % 1024]++;
	pthread_mutex_unlock(&table_lock);
	NO_TAIL_CALL();
}

static DISTINCT void append_log(const char *batch, unsigned long number)
{
	if (pwrite(log_fd, batch, PAGE_BYTES, (off_t)(number % LOG_BATCHES * PAGE_BYTES)) < 0 ||
	    (number % SYNC_BATCHES == 0 && fdatasync(log_fd)))
		exit(1);
}

static DISTINCT unsigned long take_batch(char *batch)
{
	pthread_mutex_lock(&queue.lock);
	while (queue.taken == queue.added)
		pthread_cond_wait(&queue.changed, &queue.lock);

	unsigned long number = queue.taken++;

	memcpy(batch, queue.batches[number % QUEUE_BATCHES], BATCH_BYTES);
	pthread_mutex_unlock(&queue.lock);
	pthread_cond_broadcast(&queue.changed);
	return number;
}

static void *work(void *argument)
{
	int lookups = connect_for(SERVICE_LOOKUP), level = (int)setting("LEVEL", 4);
	unsigned seed = (unsigned)(long)argument;
	char batch[BATCH_BYTES];

	for (;;) {
		unsigned long number = take_batch(batch);
		uint64_t key = parse(batch) + checksum(batch) + compress(batch, level);

		consult_index(&seed);
		look_up(lookups);
		update_table(key);
		append_log(batch, number);
	}
	return NULL;
}

static void *take_snapshots(void *unused)
{
	for (double hold_s = setting("HOLD_S", 0);; pause_s(0.02 - hold_s)) {
		pthread_mutex_lock(&table_lock);
		pause_s(hold_s);
		pthread_mutex_unlock(&table_lock);
	}
	return unused;
}

static int make_file(const char *name, size_t bytes)
{
	static const char page[PAGE_BYTES];
	int fd = open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);

	for (size_t done = 0; done < bytes; done += sizeof(page))
		if (fd < 0 || write(fd, page, sizeof(page)) < 0)
			exit(1);
	fsync(fd);
	return fd;
}

static DISTINCT void receive_batches(int is_polling)
{
	int feed = connect_for(is_polling ? SERVICE_POLL : SERVICE_PUSH);

	while ((!is_polling || send(feed, "?", 1, 0) == 1) &&
	       recv(feed, queue.batches[queue.added % QUEUE_BATCHES], BATCH_BYTES, MSG_WAITALL) ==
		       BATCH_BYTES) {
		pthread_mutex_lock(&queue.lock);
		queue.added++;
		pthread_mutex_unlock(&queue.lock);
		pthread_cond_broadcast(&queue.changed);
		pthread_mutex_lock(&queue.lock);
		while (queue.added - queue.taken == QUEUE_BATCHES)
			pthread_cond_wait(&queue.changed, &queue.lock);
		pthread_mutex_unlock(&queue.lock);
	}
}

int main(void)
{
	index_bytes = (size_t)setting("INDEX_MIB", 32) << 20;
	log_fd = make_file("log", (size_t)LOG_BATCHES * PAGE_BYTES);
	index_pages = mmap(NULL, index_bytes, PROT_READ, MAP_SHARED | MAP_POPULATE,
			   make_file("index", index_bytes), 0);
	if (index_pages == MAP_FAILED)
		return 1;
	madvise((void *)index_pages, index_bytes, MADV_RANDOM);
	for (long i = 0; i < WORKERS; i++)
		begin_thread(work, i);
	begin_thread(take_snapshots, 0);
	puts("consuming");
	fflush(stdout);
	receive_batches(setting("LONG_POLL", 0) != 0);
	return 0;
}
