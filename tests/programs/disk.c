/*
 * disk read|write|dirty|touch PATH COUNT [KIB]: does COUNT operations of 4 KiB, or KIB, one after
 * another, and prints for how many seconds it was blocked, by the scheduler's own account. `read`
 * and `write` bypass the page cache, `dirty` leaves its writes to the kernel, and `touch` reads
 * through a mapping. Then it prints how long it all took.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "work.h"

static _Alignas(4096) char block[1 << 20];
static long count, size;

static DISTINCT void load_records(int fd)
{
	for (long i = 0; i < count; i++)
		if (pread(fd, block, (size_t)size, i * size) != size)
			exit(1);
}

static DISTINCT void save_records(int fd)
{
	for (long i = 0; i < count; i++)
		if (pwrite(fd, block, (size_t)size, i * size) != size)
			exit(1);
}

static DISTINCT void touch_pages(int fd)
{
	volatile char *pages = mmap(NULL, (size_t)(count * size), PROT_READ, MAP_SHARED, fd, 0);

	madvise((void *)pages, (size_t)(count * size), MADV_RANDOM);
	for (long i = 0; i < count; i++)
		(void)pages[i * size];
}

/* A clock that stands still while this thread has a CPU or is queueing for one. */
static double blocked_s(void)
{
	FILE *file = fopen("/proc/thread-self/schedstat", "r");
	double queued_ns = 0;

	if (!file || fscanf(file, "%*f %lf", &queued_ns) != 1)
		exit(1);
	fclose(file);
	return now_s() - thread_cpu_s() - queued_ns / 1e9;
}

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;

	int is_direct = strcmp(argv[1], "read") == 0 || strcmp(argv[1], "write") == 0;
	int fd = open(argv[2], O_RDWR | (is_direct ? O_DIRECT : 0));
	double start_s = now_s(), start_blocked_s = blocked_s();

	if (fd < 0)
		return 1;
	count = (long)number_argument(argc, argv, 3, 1);
	size = (long)number_argument(argc, argv, 4, 4) * 1024;
	(strcmp(argv[1], "read") == 0    ? load_records
	 : strcmp(argv[1], "touch") == 0 ? touch_pages
					 : save_records)(fd);
	printf("%f %f\n", blocked_s() - start_blocked_s, now_s() - start_s);
	return 0;
}
