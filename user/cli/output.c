#include <errno.h>

#include "base/text.h"
#include "cli/cli.h"
#include "recording/reader.h"

bool is_standard_output(const char *path)
{
	return !path || text_equal(path, "-");
}

FILE *output_open(const char *path, struct error *err)
{
	if (is_standard_output(path))
		return stdout;
	if (is_recording(path)) {
		error_set(
			err, EEXIST,
			"will not overwrite the recording %s: -o names the file to write. Give the recording without -o",
			path);
		return NULL;
	}

	FILE *out = fopen(path, "we");

	if (!out)
		error_set(err, errno, "cannot write %s: %m", path);
	return out;
}

int output_close(FILE *out, const char *path, struct error *err)
{
	bool failed = ferror(out);

	if (fclose(out) || failed)
		return fail(err, errno, "cannot write %s: %m",
			    is_standard_output(path) ? "the output" : path);
	return 0;
}
