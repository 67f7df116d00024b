/*
 * broker: the lab's producer, and the service that consumers call. It prints its port.
 *   RATE     batches a second for each consumer (200)
 *   DELAY_S  before each reply to a lookup (0)
 */
#include "queue.h"

static char batch[BATCH_BYTES];

static void fill_batch(void)
{
	unsigned seed = 1;

	for (size_t at = 0; at < sizeof(batch) - 1;)
		at += (size_t)snprintf(batch + at, sizeof(batch) - at,
				       "user=%d,item=%d,price=%d,state=shipped\n",
				       rand_r(&seed) % 5000, rand_r(&seed) % 900, rand_r(&seed));
}

static void *serve(void *argument)
{
	int fd = without_delay((int)(long)argument);
	double due_s = now_s(), gap_s = 1 / setting("RATE", 200);
	char service = 0, request;

	if (recv(fd, &service, 1, 0) != 1)
		return NULL;
	while (service == SERVICE_PUSH || recv(fd, &request, 1, 0) == 1) {
		pause_s(service == SERVICE_LOOKUP ? setting("DELAY_S", 0) : due_s - now_s());
		/* What a slow consumer has left for more than a moment goes to another. */
		due_s = gap_s + (due_s > now_s() - 0.05 ? due_s : now_s());
		if (send(fd, batch, service == SERVICE_LOOKUP ? REPLY_BYTES : BATCH_BYTES,
			 MSG_NOSIGNAL) < 0)
			break;
	}
	return NULL;
}

int main(void)
{
	struct sockaddr_in address = loopback(0);
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	fill_batch();
	if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof(address)) ||
	    listen(listener, 16) ||
	    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }))
		return 1;
	printf("%d\n", ntohs(address.sin_port));
	fflush(stdout);
	for (int fd; (fd = accept(listener, NULL, NULL)) >= 0;)
		begin_thread(serve, fd);
	return 1;
}
