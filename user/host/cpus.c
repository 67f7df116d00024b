#include "host/cpus.h"

#include <errno.h>
#include <sched.h>

#include "base/file.h"

#define MAX_CPUS 8192 /* that a kernel can have */
#define CPU_SETS (MAX_CPUS / CPU_SETSIZE)

struct cpu_list cpus_that_are(const char *root, const char *state)
{
	AUTO_FREE char *text = file_text("%s/sys/devices/system/cpu/%s", root, state);
	struct cpu_list cpus = {};
	char *rest = text;

	/* It reads "0-3,8". */
	for (const char *range; (range = strsep(&rest, ","));) {
		unsigned first, last;
		int numbers = sscanf(range, "%u-%u", &first, &last);

		for (unsigned cpu = numbers > 0 ? first : MAX_CPUS;
		     cpu < MAX_CPUS && cpu <= (numbers == 2 ? last : first); cpu++)
			vec_push(&cpus, cpu);
	}
	return cpus;
}

struct cpu_list cpus_of_process(pid_t pid)
{
	cpu_set_t set[CPU_SETS] = {};
	struct cpu_list cpus = {};

	sched_getaffinity(pid, sizeof(set), set);
	for (unsigned cpu = 0; cpu < MAX_CPUS; cpu++)
		if (CPU_ISSET_S(cpu, sizeof(set), set))
			vec_push(&cpus, cpu);
	return cpus;
}

int cpu_pin(unsigned cpu)
{
	cpu_set_t set[CPU_SETS] = {};

	CPU_SET_S(cpu, sizeof(set), set);
	return sched_setaffinity(0, sizeof(set), set) ? errno : 0;
}
