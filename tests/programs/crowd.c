/*
 * crowd COUNT SECONDS [asleep]: that many threads each wake ten times a second, and work for a
 * moment, or else never wake.
 */
#include <pthread.h>
#include <unistd.h>

#include "work.h"

#define STACK_BYTES (256 << 10)

static void *mill_about(void *is_asleep)
{
	while (is_asleep)
		pause();
	for (;;) {
		usleep(100000);
		steps(10000);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	for (int i = 0; i < (int)number_argument(argc, argv, 1, 1); i++)
		if (pthread_create(&thread, &attributes, mill_about, argc > 3 ? argv[3] : NULL))
			return 1;
	usleep((useconds_t)(number_argument(argc, argv, 2, 1) * 1e6));
	return 0;
}
