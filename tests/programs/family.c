/*
 * family fork|exec|thread COUNT SECONDS [GATE]: runs COUNT short jobs one after another, once the
 * file GATE exists. Prints the CPU time that the jobs measured for themselves, then the kernel's
 * figure for the whole family.
 */
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static double job_s, *spent_s;

static DISTINCT void job(void)
{
	double start_s = thread_cpu_s();

	burn(job_s);
	*spent_s += thread_cpu_s() - start_s;
}

static DISTINCT void *thread_main(void *unused)
{
	pthread_setname_np(pthread_self(), "worker");
	job();
	return unused;
}

static DISTINCT void run_one(char **argv)
{
	pthread_t thread;

	if (strcmp(argv[1], "thread") == 0) {
		pthread_create(&thread, NULL, thread_main, NULL);
		pthread_join(thread, NULL);
	} else if (fork()) {
		wait(NULL);
	} else if (strcmp(argv[1], "exec") == 0) {
		execlp("family", "family", "job", "1", argv[3], NULL);
		_exit(1);
	} else {
		job();
		_exit(0);
	}
}

static double cpu_s(int who)
{
	struct rusage usage;

	getrusage(who, &usage);
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;
	job_s = number_argument(argc, argv, 3, 0);
	spent_s = mmap(NULL, sizeof(*spent_s), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		       -1, 0);
	if (strcmp(argv[1], "job") == 0) {
		job();
		return 0;
	}
	while (argc > 4 && access(argv[4], F_OK))
		usleep(20000);
	for (int i = (int)number_argument(argc, argv, 2, 1); i > 0; i--)
		run_one(argv);
	printf("%f %f\n", *spent_s, cpu_s(RUSAGE_SELF) + cpu_s(RUSAGE_CHILDREN));
	return 0;
}
