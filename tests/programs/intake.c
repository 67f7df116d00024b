/*
 * intake ways: takes in 1,000,000 bytes by each of six ways, and peeks at more.
 * intake mapped PATH: reads 64 MiB of a file through a mapping.
 * intake ask: over TCP and then a Unix socket, makes 40 requests that take 10 ms, 20 ms apart.
 * intake count BATCHES GAP_S: calls handle_batch that often, and keeps the count in the file
 * "count".
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/un.h>

#include "queue.h"

#define CHUNK_BYTES 10000
#define CHUNKS      100
#define REQUESTS    40

static char chunk[CHUNK_BYTES];

static void take_chunk(int way, int fd)
{
	struct iovec place = { chunk, sizeof(chunk) };
	struct mmsghdr message = { .msg_hdr = { .msg_iov = &place, .msg_iovlen = 1 } };

	recv(fd, chunk, sizeof(chunk), MSG_PEEK);
	if ((way == 0   ? read(fd, chunk, sizeof(chunk))
	     : way == 1 ? readv(fd, &place, 1)
	     : way == 2 ? recv(fd, chunk, sizeof(chunk), 0)
	     : way == 3 ? recvmsg(fd, &message.msg_hdr, 0)
			: recvmmsg(fd, &message, 1, 0, NULL)) <= 0)
		exit(1);
}

/* In a thread that ends early, whose reads must not be forgotten. */
static void *read_file(void *unused)
{
	int fd = open("/dev/zero", O_RDONLY);

	for (int i = 0; i < CHUNKS; i++)
		take_chunk(0, fd);
	return unused;
}

static void take_every_way(void)
{
	pthread_t reader;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) ||
	    pthread_create(&reader, NULL, read_file, NULL))
		exit(1);
	pthread_join(reader, NULL);
	for (int i = 0; i < 5 * CHUNKS; i++) {
		send(ends[0], chunk, sizeof(chunk), 0);
		take_chunk(i % 5, ends[1]);
	}
}

static void read_mapped(const char *path)
{
	size_t size = 64 << 20;
	volatile char *pages = mmap(NULL, size, PROT_READ, MAP_PRIVATE, open(path, O_RDONLY), 0);

	for (size_t at = 0; at < size; at += 4096)
		(void)pages[at];
}

static void *answer(void *listener)
{
	int fd = without_delay(accept((int)(long)listener, NULL, NULL));

	for (char byte; recv(fd, &byte, 1, 0) == 1; send(fd, &byte, 1, 0))
		pause_s(0.01);
	return NULL;
}

/* Returns the time spent waiting. */
static double ask(struct sockaddr *address, socklen_t size, socklen_t room)
{
	int listener = socket(address->sa_family, SOCK_STREAM, 0),
	    fd = without_delay(socket(address->sa_family, SOCK_STREAM, 0));
	double waited_s = 0;
	char byte = 0;

	if (bind(listener, address, size) || listen(listener, 1) ||
	    getsockname(listener, address, &room) || connect(fd, address, room))
		exit(1);
	begin_thread(answer, listener);
	for (int i = 0; i < REQUESTS; i++) {
		pause_s(0.02);
		waited_s -= now_s();
		if (write(fd, &byte, 1) != 1 || read(fd, &byte, 1) != 1)
			exit(1);
		waited_s += now_s();
	}
	return waited_s;
}

static DISTINCT void handle_batch(double gap_s)
{
	if (gap_s) {
		burn(gap_s / 2);
		pause_s(gap_s / 2);
	}
}

static void count_batches(long batches, double gap_s)
{
	int fd = open("count", O_WRONLY | O_CREAT, 0600);

	dprintf(fd, "batches 0\n");
	while (access("go", F_OK))
		pause_s(0.01);
	for (long i = 1; i <= batches; i++) {
		handle_batch(gap_s);
		if (gap_s && !lseek(fd, 0, SEEK_SET))
			dprintf(fd, "batches %ld\n", i);
	}
}

int main(int argc, char **argv)
{
	struct sockaddr_in internet = loopback(0);
	struct sockaddr_un local = { .sun_family = AF_UNIX };
	const char *mode = argc > 1 ? argv[1] : "";

	if (strcmp(mode, "ways") == 0)
		take_every_way();
	else if (strcmp(mode, "mapped") == 0)
		read_mapped(argv[2]);
	else if (strcmp(mode, "ask") == 0)
		printf("%f\n",
		       ask((struct sockaddr *)&internet, sizeof(internet), sizeof(internet)) +
			       ask((struct sockaddr *)&local, sizeof(local.sun_family),
				   sizeof(local)));
	else
		count_batches((long)number_argument(argc, argv, 2, 1),
			      number_argument(argc, argv, 3, 0));
	return 0;
}
