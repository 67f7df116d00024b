#include "recording/records.h"

static const struct {
	const char *key, *phrase;
} cuts[CUT_COUNT] = {
	[CUT_NONE] = { "none", "whole" },
	[CUT_FRAME_LIMIT] = { "frame_limit", "deeper than 2,048 frames" },
	[CUT_BYTE_LIMIT] = { "byte_limit", "larger than 256 KiB" },
	[CUT_NO_RULE] = { "no_unwind_rule", "in code with no call-frame information" },
	[CUT_NO_MAPPING] = { "no_mapping", "at an address with no known code" },
	[CUT_UNREADABLE] = { "unreadable", "in stack memory that could not be read" },
	[CUT_NOT_64_BIT] = { "not_64_bit", "in a 32-bit program" },
	[CUT_OTHER] = { "other", "for a reason that a newer ebprof can name" },
	[CUT_DAMAGED] = { "damaged", "defined in a damaged part of the file" },
};

const char *stack_cut_key(enum stack_cut cut)
{
	return cuts[cut].key;
}

const char *stack_cut_phrase(enum stack_cut cut)
{
	return cuts[cut].phrase;
}
