#include "profile/periods/folder.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"
#include "recording/chunk.h"

#define NAME_FORMAT "ebprof-%Y%m%dT%H%M%S."

char *period_name(uint64_t unix_time_ns)
{
	time_t whole_s = (time_t)(unix_time_ns / NS_PER_S);
	char stem[64];

	strftime(stem, sizeof(stem), NAME_FORMAT, gmtime_r(&whole_s, &(struct tm){}));
	return alloc_printf("%s%03dZ.data", stem, (int)(unix_time_ns % NS_PER_S / NS_PER_MS));
}

/* Returns 0 unless it is just such a name. */
static uint64_t time_in_name(const char *name)
{
	struct tm time = {};
	const char *rest = strptime(name, NAME_FORMAT, &time);
	uint64_t time_ns =
		rest ? (uint64_t)timegm(&time) * NS_PER_S + strtoull(rest, NULL, 10) * NS_PER_MS
		     : 0;
	AUTO_FREE char *expected = period_name(time_ns);

	return text_equal(name, expected) ? time_ns : 0;
}

struct period_files period_files_list(const char *folder, bool wants_empty)
{
	struct period_files files = {};
	struct dirent **entries;
	int count = scandir(folder, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		AUTO_FREE struct dirent *entry = entries[i];
		AUTO_FREE char *path = path_joined(folder, entry->d_name);
		struct stat status;

		if (time_in_name(entry->d_name) && !stat(path, &status) &&
		    S_ISREG(status.st_mode) &&
		    (wants_empty || status.st_size > (off_t)FILE_MAGIC_BYTES))
			vec_push(&files, { TAKE(path), time_in_name(entry->d_name) });
	}
	if (count >= 0)
		free(entries);
	return files;
}

bool has_periods(const char *folder)
{
	CLEANUP(period_files_release) struct period_files files = period_files_list(folder, true);

	return files.count;
}

void period_files_release(struct period_files *files)
{
	vec_each (file, files)
		free(file->path);
	vec_free(files);
}
