#include "capture/perf_event.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

static const char *cure_for(int code)
{
	if (code == EACCES || code == EPERM)
		return ". Run ebprof with sudo; in a container, add CAP_PERFMON";
	if (code == EMFILE)
		return ". Raise the limit on open files with 'ulimit -n'";
	return "";
}

int perf_events_open(struct perf_events *events, struct perf_event_attr *attr, const char *purpose,
		     struct error *err)
{
	int cpus = libbpf_num_possible_cpus();

	if (cpus < 0)
		return fail(err, -cpus, "cannot count the CPUs: %m. Is /sys mounted?");
	attr->size = sizeof(*attr);
	for (int cpu = 0; cpu < cpus; cpu++) {
		int fd = (int)syscall(SYS_perf_event_open, attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);

		if (fd >= 0)
			vec_push(events, fd);
		else if (errno != ENODEV) /* offline */
			return fail(err, errno, "cannot %s on CPU %d: %m%s", purpose, cpu,
				    cure_for(errno));
	}
	return 0;
}

int perf_events_control(const struct perf_events *events, unsigned long request, uintptr_t argument)
{
	int result = 0;

	vec_each (fd, events)
		if (ioctl(*fd, request, argument))
			result = -errno;
	return result;
}

void perf_events_close(struct perf_events *events)
{
	vec_each (fd, events)
		close(*fd);
	vec_free(events);
}
