#include "host/kernel_bugs.h"

#include <errno.h>

#include "base/text.h"

#define MAX_FIXES 4

struct bug {
	const char *effect;
	enum {
		ALWAYS,
		IF_RHEL_8, /* its 4.18 has BPF from much later kernels */
		IF_HARDENED,
		IF_REALTIME,
	} condition;
	struct kernel_version since;
	/* In rising order: one for each stable series that got the fix, and last the mainline's. */
	struct kernel_version fixes[MAX_FIXES];
};

/* clang-format off */
static const struct bug bugs[] = {
	{ "taking the stack of a thread that is exiting can crash the kernel", ALWAYS,
	  { 5, 9, 0 }, { { 5, 10, 30 }, { 5, 11, 14 }, { 5, 12, 0 } } },
	{ "taking the stack of a thread that is exiting may crash the kernel", IF_RHEL_8,
	  { 4, 18, 0 }, { { 5, 10, 30 } } },
	{ "reading a process's memory from BPF can freeze the machine", IF_HARDENED,
	  { 5, 19, 0 }, { { 6, 1, 36 }, { 6, 3, 10 }, { 6, 4, 0 } } },
	{ "with PREEMPT_RT the lock of BPF's ring buffer can sleep inside the scheduler", IF_REALTIME,
	  { 5, 8, 0 }, { { 6, 1, 115 }, { 6, 6, 84 }, { 6, 11, 6 }, { 6, 12, 0 } } },
	{ "with PREEMPT_RT making BPF's storage for a new thread can sleep where it must not", IF_REALTIME,
	  { 5, 11, 0 }, { { 6, 4, 0 } } },
};
/* clang-format on */

/* The first later version with the fix, or NULL if this one does not have the bug. */
static const struct kernel_version *fix_for(const struct bug *bug, struct kernel_version version)
{
	if (kernel_version_compare(version, bug->since) < 0)
		return NULL;
	for (const struct kernel_version *fix = bug->fixes; fix < bug->fixes + MAX_FIXES; fix++) {
		if (kernel_version_compare(version, *fix) < 0)
			return fix;
		if (fix->major == version.major && fix->minor == version.minor)
			break;
	}
	return NULL;
}

struct version_text {
	char text[36];
};

static struct version_text version_text(struct kernel_version version)
{
	struct version_text out;

	snprintf(out.text, sizeof(out.text), version.patch ? "%u.%u.%u" : "%u.%u", version.major,
		 version.minor, version.patch);
	return out;
}

static bool applies(const struct bug *bug, const char *root, const struct utsname *system)
{
	if (bug->condition == ALWAYS || bug->condition == IF_RHEL_8)
		return bug->condition == ALWAYS || strstr(system->release, ".el8");
	return bug->condition == IF_REALTIME ? kernel_is_realtime(system)
					     : kernel_hardens_usercopy(root);
}

/* One fix may lead to a series that got another only later. */
static struct kernel_version first_sound(const char *root, const struct utsname *system,
					 struct kernel_version version)
{
	for (const struct bug *bug = bugs; bug < bugs + ARRAY_SIZE(bugs); bug++) {
		const struct kernel_version *fix = fix_for(bug, version);

		if (fix && applies(bug, root, system))
			return first_sound(root, system, *fix);
	}
	return version;
}

int kernel_bugs_check_nmi(const char *root, const struct utsname *system, struct error *err)
{
	static const struct bug stall = { .since = { 6, 15, 0 }, .fixes = { { 6, 19, 0 } } };
	struct kernel_version version = kernel_version(root, system);

	if (!fix_for(&stall, version))
		return 0;
	return fail(
		err, ENOTSUP,
		"sampling a hardware counter is not safe on Linux %s: the lock of BPF's ring buffer can stall the machine in a non-maskable interrupt (fixed in 6.19); boot Linux 6.19 or later, or if your kernel has the fix, add --backend bpf",
		version_text(version).text);
}

bool kernel_bugs_filter_kills_probes(const char *root, const struct utsname *system)
{
	static const struct bug filtered = {
		.since = { 6, 11, 0 }, .fixes = { { 6, 12, 14 }, { 6, 13, 3 }, { 6, 14, 0 } }
	};

	return text_equal(system->machine, "x86_64") &&
	       fix_for(&filtered, kernel_version(root, system));
}

int kernel_bugs_check(const char *root, const struct utsname *system, struct error *err)
{
	struct kernel_version version = kernel_version(root, system);
	AUTO_FREE char *found = NULL;

	for (const struct bug *bug = bugs; bug < bugs + ARRAY_SIZE(bugs); bug++) {
		const struct kernel_version *fix = fix_for(bug, version);

		if (!fix || !applies(bug, root, system))
			continue;

		AUTO_FREE char *earlier = found;

		found = alloc_printf("%s%s%s (fixed in %s)", earlier ?: "", earlier ? ", and " : "",
				     bug->effect, version_text(*fix).text);
	}
	if (!found)
		return 0;
	return fail(err, ENOTSUP, "BPF is not safe on Linux %s: %s; boot Linux %s or later",
		    version_text(version).text, found,
		    version_text(first_sound(root, system, version)).text);
}
