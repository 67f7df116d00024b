#include "base/units.h"

#include <ctype.h>
#include <math.h>

#include "base/clock.h"
#include "base/text.h"

#define MAX_TIME_NS 1e18
#include "base/text.h"

/* Divides by `step` until the value is small enough or the prefixes run out. */
static struct quantity scale(double value, double step, const char *const *prefixes,
			     const char *suffix)
{
	struct quantity quantity;

	for (; value >= 999.5 && prefixes[1]; prefixes++)
		value /= step;

	int decimals = value >= 99.95 || value == floor(value) ? 0 : value >= 9.995 ? 1 : 2;

	snprintf(quantity.text, sizeof(quantity.text), "%.*f%s%s", decimals, value, *prefixes,
		 suffix);
	return quantity;
}

struct quantity duration_text(uint64_t ns)
{
	return scale((double)ns / 1000, 1000, (const char *[]){ " us", " ms", " s", NULL }, "");
}

struct quantity seconds_text(double time_s)
{
	if (isnan(time_s))
		return (struct quantity){ "-" };

	struct quantity size = scale(fabs(time_s) * 1e9, 1000,
				     (const char *[]){ " ns", " us", " ms", " s", NULL }, ""),
			text;

	snprintf(text.text, sizeof(text.text), "%s%.38s", time_s < 0 ? "-" : "",
		 time_s ? size.text : "0");
	return text;
}

static struct quantity binary_text(double bytes, const char *suffix)
{
	return scale(round(bytes), 1024,
		     (const char *[]){ " B", " KiB", " MiB", " GiB", " TiB", NULL }, suffix);
}

struct quantity bytes_text(double bytes)
{
	return binary_text(bytes, "");
}

struct quantity value_text(double value, const char *unit)
{
	if (isnan(value))
		return (struct quantity){ "-" };
	if (text_starts(unit, "bytes"))
		return binary_text(value, unit + strlen("bytes"));
	if (text_equal(unit, "s"))
		return seconds_text(value);
	if (text_equal(unit, "share"))
		return scale(100 * value, 1000, (const char *[]){ "", NULL }, "%");
	if (text_equal(unit, "ms"))
		return duration_text((uint64_t)MIN(value * 1e6, 0x1p63));
	return scale(value, 1000, (const char *[]){ "", "k", "M", "G", NULL },
		     islower((unsigned char)*unit) ? "" : unit);
}

struct quantity ratio_text(double ratio)
{
	if (isnan(ratio))
		return (struct quantity){ "-" };
	if (ratio >= 1000)
		return (struct quantity){ ">999x" };

	struct quantity text;

	snprintf(text.text, sizeof(text.text), "%.*fx", ratio < 9.995 ? 2 : ratio < 99.95, ratio);
	return text;
}

struct quantity utc_text(uint64_t unix_time_ns)
{
	time_t whole_s = (time_t)(unix_time_ns / NS_PER_S);
	struct quantity when;
	size_t length =
		strftime(when.text, sizeof(when.text), "%FT%T", gmtime_r(&whole_s, &(struct tm){}));

	snprintf(when.text + length, sizeof(when.text) - length, ".%03dZ",
		 (int)(unix_time_ns % NS_PER_S / NS_PER_MS));
	return when;
}

struct quantity local_text(uint64_t unix_time_ns)
{
	time_t whole_s = (time_t)(unix_time_ns / NS_PER_S);
	struct quantity when;

	strftime(when.text, sizeof(when.text), "%F %T %Z", localtime_r(&whole_s, &(struct tm){}));
	return when;
}

bool duration_parse(const char *text, uint64_t *ns)
{
	static const struct {
		const char *suffix;
		uint64_t ns;
	} units[] = {
		{ "", NS_PER_S },       { "s", NS_PER_S },        { "ms", NS_PER_MS },
		{ "m", 60 * NS_PER_S }, { "h", 3600 * NS_PER_S },
	};
	char *suffix;
	double number = strtod(text, &suffix);
	bool is_decimal = suffix != text && suffix == text + strspn(text, "0123456789.");

	for (size_t i = 0; is_decimal && i < ARRAY_SIZE(units); i++)
		if (text_equal(suffix, units[i].suffix) &&
		    number * (double)units[i].ns < MAX_TIME_NS) {
			*ns = (uint64_t)(number * (double)units[i].ns);
			return true;
		}
	return false;
}
