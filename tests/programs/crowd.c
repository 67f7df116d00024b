/* crowd COUNT SECONDS: that many threads each wake ten times a second, and work for a moment. */
#include <pthread.h>
#include <unistd.h>

#include "work.h"

#define STACK_BYTES (256 << 10)

static void *mill_about(void *unused)
{
	for (;;) {
		usleep(100000);
		steps(10000);
	}
	return unused;
}

int main(int argc, char **argv)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	for (int i = 0; i < (int)number_argument(argc, argv, 1, 1); i++)
		if (pthread_create(&thread, &attributes, mill_about, NULL))
			return 1;
	usleep((useconds_t)(number_argument(argc, argv, 2, 1) * 1e6));
	return 0;
}
