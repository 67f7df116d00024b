#include "profile/periods/history.h"

#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "profile/periods/join.h"

#define MAX_EARLIER 8
#define USUAL_NS    (300 * NS_PER_S)
/* In a short recording, the part that is judged leaves room for so many others. */
#define MIN_EARLIER 3

static struct quantity clock_text(uint64_t unix_ns)
{
	struct quantity when;

	strftime(when.text, sizeof(when.text), "%FT%T",
		 localtime_r(&(time_t){ (time_t)((unix_ns + NS_PER_S / 2) / NS_PER_S) },
			     &(struct tm){}));
	return when;
}

/* Such a path is also the name under which it is shown. */
static const char *path_of(struct intern *texts, const char *folder, uint64_t from_ns,
			   uint64_t length_ns)
{
	struct quantity to = clock_text(from_ns + length_ns);

	return intern_printf(texts, "%s@%s..%s", folder, clock_text(from_ns).text,
			     length_ns < 86400 * NS_PER_S ? strchr(to.text, 'T') + 1 : to.text);
}

int history_list(struct text_list *paths, struct intern *texts, struct error *err)
{
	struct window window;
	AUTO_FREE char *folder = window_split(paths->items[0], &window, err);
	CLEANUP(period_files_release)
	struct period_files files = period_files_list(folder ?: "", false);

	if (!files.count)
		return folder ? 0 : error_result(err);

	struct interval_ns recorded = periods_recorded(&files),
			   judged = window_resolve(&window, recorded);

	judged.to = MIN(judged.to, recorded.to);
	if (!window.from.kind && judged.to > recorded.from)
		judged.from =
			judged.to - MIN(USUAL_NS, (judged.to - recorded.from) / (MIN_EARLIER + 1));
	if (judged.to <= judged.from || judged.to <= recorded.from)
		return fail(err, ENODATA,
			    "nothing was recorded in %s; the recording runs from %s to %s",
			    paths->items[0], local_text(recorded.from).text,
			    local_text(recorded.to).text);

	uint64_t length_ns = MAX(judged.to - judged.from, NS_PER_S),
		 before_ns = judged.from - MIN(judged.from, recorded.from);
	uint64_t earlier_ns = MIN(length_ns, MAX(before_ns / MIN_EARLIER, NS_PER_S));
	uint64_t count = MIN(before_ns / earlier_ns, MAX_EARLIER);

	if (!count)
		return fail(
			err, ENODATA,
			"%s has nothing earlier to judge that time against, since it begins at %s; give a later --from, or name other nodes too",
			folder, local_text(recorded.from).text);
	paths->items[0] = path_of(texts, folder, judged.from, length_ns);
	for (uint64_t i = 0; i < count; i++)
		vec_push(paths, path_of(texts, folder, recorded.from + i * (before_ns / count),
					earlier_ns));
	return 0;
}
