#include "recording/limits.h"

#include <errno.h>
#include <inttypes.h>

#include "base/text.h"

#define NO_LIMITS "EBPROF_NO_LIMITS"

static const struct {
	uint64_t allowance, per_byte;
	const char *what;
} rules[LIMIT_COUNT] = {
	[LIMIT_INFLATED_BYTES] = { 32000000, 100, "bytes of records" },
	[LIMIT_RECORDS] = { 500000, 2, "records" },
	[LIMIT_STACKS] = { 4000000, 48, "stacks" },
	[LIMIT_TREE_NODES] = { 4000000, 64, "paths of calls" },
	[LIMIT_NAME_BYTES] = { 64000000, 200, "bytes of names" },
	[LIMIT_TIMELINE_VALUES] = { 4000000, 32, "values in its timeline" },
};

struct limits limits_for(const char *path, uint64_t file_bytes)
{
	struct limits limits = { path, file_bytes, {} };
	bool is_lifted = text_equal(getenv(NO_LIMITS) ?: "", "1");

	for (size_t i = 0; i < LIMIT_COUNT; i++)
		limits.most[i] = is_lifted ? UINT64_MAX
					   : rules[i].allowance + rules[i].per_byte * file_bytes;
	return limits;
}

int limits_check(const struct limits *limits, enum limit limit, uint64_t amount, struct error *err)
{
	if (amount <= limits->most[limit])
		return 0;
	return fail(
		err, EFBIG,
		"%s expands to more than %" PRIu64 " %s, the limit for a file of %" PRIu64
		" bytes, and could exhaust memory. Record again; or, if you trust the file, set " NO_LIMITS
		"=1",
		limits->path, limits->most[limit], rules[limit].what, limits->file_bytes);
}
