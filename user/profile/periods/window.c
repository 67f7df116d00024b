#include "profile/periods/window.h"

#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"

#define HALF_DAY_NS (12 * 3600 * NS_PER_S)

/* Reads hours, minutes and perhaps seconds. Returns what follows them, or NULL. */
static const char *parse_time_of_day(const char *text, struct tm *time, uint64_t *fraction_ns)
{
	const char *rest = strptime(text, "%H:%M", time);
	char *end;

	rest = rest && *rest == ':' ? strptime(rest, ":%S", time) : rest;
	if (!rest || *rest != '.')
		return rest;
	*fraction_ns = (uint64_t)(strtod(rest, &end) * NS_PER_S + 0.5);
	return end;
}

static bool parse_date(const char *text, struct instant *instant)
{
	struct tm time = { .tm_isdst = -1 };
	const char *rest = strptime(text, "%Y-%m-%d", &time);
	uint64_t fraction_ns = 0;

	if (rest && (*rest == 'T' || *rest == ' '))
		rest = parse_time_of_day(rest + 1, &time, &fraction_ns);

	bool has_zone = rest && *rest;

	if (has_zone)
		rest = text_equal(rest, " UTC") ? "" : strptime(rest, " %z", &time);

	long offset_s = time.tm_gmtoff;
	int day = time.tm_mday; /* it changes if the month has no such day */
	time_t unix_s = has_zone ? timegm(&time) - offset_s : mktime(&time);

	*instant = (struct instant){ UNIX_TIME, (uint64_t)unix_s * NS_PER_S + fraction_ns };
	return rest && !*rest && day == time.tm_mday && unix_s > 0 &&
	       unix_s < (time_t)(INT64_MAX / NS_PER_S);
}

bool instant_parse(const char *text, struct instant *instant)
{
	struct tm time = {};
	uint64_t fraction_ns = 0;
	const char *rest = parse_time_of_day(text, &time, &fraction_ns);

	*instant = (struct instant){ .kind = !*text         ? INSTANT_OPEN
					     : *text == '-' ? BEFORE_END
							    : AFTER_START };
	if (!*text || duration_parse(text + (*text == '-'), &instant->ns))
		return true;
	if (!rest || *rest)
		return parse_date(text, instant);
	*instant =
		(struct instant){ TIME_OF_DAY,
				  (uint64_t)((time.tm_hour * 60 + time.tm_min) * 60 + time.tm_sec) *
						  NS_PER_S +
					  fraction_ns };
	return true;
}

char *window_split(const char *text, struct window *window, struct error *err)
{
	AUTO_FREE char *path = alloc_text(text);
	char *from = strrchr(path, '@'), *to = from ? strstr(from, "..") : NULL;

	*window = (struct window){};
	if (!to || !access(text, F_OK))
		return TAKE(path);
	*from++ = *to = 0;
	if (instant_parse(from, &window->from) && instant_parse(to + 2, &window->to))
		return TAKE(path);
	error_set(err, EINVAL, "cannot read the times in %s; write each as " INSTANT_FORMS, text);
	return NULL;
}

/* That time on the local day of `unix_ns`, or so many days later. */
static uint64_t on_day(uint64_t unix_ns, int days, uint64_t of_day_ns)
{
	struct tm time;
	int second = (int)(of_day_ns / NS_PER_S);

	localtime_r(&(time_t){ (time_t)(unix_ns / NS_PER_S) }, &time);
	time = (struct tm){ second % 60, second / 60 % 60, second / 3600, time.tm_mday + days,
			    time.tm_mon, time.tm_year,     .tm_isdst = -1 };
	return (uint64_t)mktime(&time) * NS_PER_S + of_day_ns % NS_PER_S;
}

static uint64_t distance_ns(uint64_t unix_ns, struct interval_ns recorded)
{
	return MAX(unix_ns, recorded.to) - recorded.to + recorded.from -
	       MIN(unix_ns, recorded.from);
}

static uint64_t nearer(uint64_t first_ns, uint64_t second_ns, struct interval_ns recorded)
{
	return distance_ns(second_ns, recorded) < distance_ns(first_ns, recorded) ? second_ns
										  : first_ns;
}

static uint64_t resolve(struct instant instant, struct interval_ns recorded, uint64_t otherwise)
{
	int days =
		-(instant.kind == TIME_OF_DAY && on_day(recorded.to, 0, instant.ns) > recorded.to);

	switch (instant.kind) {
	case AFTER_START:
		return recorded.from + instant.ns;
	case BEFORE_END:
		return recorded.to - MIN(instant.ns, recorded.to);
	case TIME_OF_DAY:
		return nearer(on_day(recorded.to, days, instant.ns),
			      on_day(recorded.to, days + 1, instant.ns), recorded);
	case UNIX_TIME:
		return instant.ns;
	default:
		return otherwise;
	}
}

struct interval_ns window_resolve(const struct window *window, struct interval_ns recorded)
{
	uint64_t from_ns = resolve(window->from, recorded, recorded.from), to_ns = window->to.ns;

	if (window->to.kind != TIME_OF_DAY || !window->from.kind)
		return (struct interval_ns){ from_ns, resolve(window->to, recorded, UINT64_MAX) };

	int days = on_day(from_ns, 0, to_ns) <= from_ns;
	uint64_t next_ns = on_day(from_ns, days, to_ns);

	/* Ends that were swapped must not pass for most of a day. */
	return (struct interval_ns){
		from_ns, next_ns - from_ns < HALF_DAY_NS
				 ? next_ns
				 : nearer(next_ns, on_day(from_ns, days - 1, to_ns), recorded)
	};
}
