/*
 * storm HZ COMMAND...: runs the command with a timer that interrupts it, and no other process, that
 * often. The interrupts do nothing, and the kernel charges their time to the command.
 */
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "work.h"

int main(int argc, char **argv)
{
	struct perf_event_attr timer = {
		.size = sizeof(timer),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = (unsigned long)(1e9 / number_argument(argc, argv, 1, 1)),
		.inherit = 1,
	};

	/* The descriptor stays open across the exec. */
	if (argc > 2 && syscall(SYS_perf_event_open, &timer, 0, -1, -1, 0) >= 0)
		execvp(argv[2], argv + 2);
	perror("storm");
	return 1;
}
