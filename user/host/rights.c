#include "host/rights.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/alloc.h"
#include "base/file.h"

#define SPARE_FILES 16

bool rights_has_capability(const char *root, unsigned capability)
{
	AUTO_FREE char *users = file_text("%s/proc/self/uid_map", root);
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	syscall(SYS_capget, &header, sets);
	return (!users || strstr(users, " 4294967295")) &&
	       sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

bool rights_paranoia(const char *root, int64_t *level)
{
	return file_number(level, "%s/proc/sys/kernel/perf_event_paranoid", root);
}

uint32_t rights_max_rate_hz(const char *root)
{
	int64_t limit_hz;

	return file_number(&limit_hz, "%s/proc/sys/kernel/perf_event_max_sample_rate", root)
		       ? (uint32_t)CLAMP(limit_hz, 1, UINT32_MAX)
		       : UINT32_MAX;
}

bool rights_are_filtered(void)
{
	return prctl(PR_GET_SECCOMP) > 0;
}

const char *rights_lockdown(const char *root)
{
	AUTO_FREE char *modes = file_text("%s/sys/kernel/security/lockdown", root);

	if (!modes)
		return NULL;
	if (strstr(modes, "[confidentiality]"))
		return "confidentiality";
	return strstr(modes, "[integrity]") ? "integrity" : "none";
}

bool rights_has_spare_files(void)
{
	int fds[SPARE_FILES];
	size_t count = 0;

	while (count < SPARE_FILES && (fds[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
		count++;
	for (size_t i = 0; i < count; i++)
		close(fds[i]);
	return count == SPARE_FILES;
}
