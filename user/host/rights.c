#include "host/rights.h"

#include <fcntl.h>

#include "base/alloc.h"
#include "base/file.h"

#define SPARE_FILES 16

static uint64_t own_status(const char *root, const char *key)
{
	AUTO_FREE char *status = file_text("%s/proc/self/status", root);
	const char *line = status ? strstr(status, key) : NULL;

	return line ? strtoull(line + strlen(key), NULL, 16) : 0;
}

bool rights_has_capability(const char *root, unsigned capability)
{
	AUTO_FREE char *users = file_text("%s/proc/self/uid_map", root);

	return (!users || strstr(users, " 4294967295")) &&
	       own_status(root, "\nCapEff:") >> capability & 1;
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

bool rights_are_filtered(const char *root)
{
	return own_status(root, "\nSeccomp:");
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
