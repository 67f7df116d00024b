#include "recording/terms.h"

#include "base/text.h"

#include "base/clock.h"

static const struct {
	const char *key, *phrase;
} cuts[CUT_COUNT] = {
	[CUT_NONE] = { "none", "whole" },
	[CUT_FRAME_LIMIT] = { "frame_limit",
			      "deeper than 2,048 frames, or 1,024 of an interpreter" },
	[CUT_BYTE_LIMIT] = { "byte_limit",
			     "larger than 256 KiB, or than the smaller copy without BPF" },
	[CUT_NO_RULE] = { "no_unwind_rule", "in code with no readable call-frame information" },
	[CUT_NO_MAPPING] = { "no_mapping", "at an address with no known code" },
	[CUT_UNREADABLE] = { "unreadable", "in stack memory that could not be read" },
	[CUT_NOT_64_BIT] = { "not_64_bit", "in a 32-bit program" },
	[CUT_ON_HEAP] = { "on_heap", "in a virtual thread whose outer frames were on the heap" },
	[CUT_SKID] = { "skid", "in a function that had returned before its stack could be taken" },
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

const char *const state_names[STATE_COUNT] = {
	"cpu",  "runqueue", "throttled", "disk",  "memory",
	"lock", "network",  "poll",      "sleep", "other",
};
const char *const wait_ending_names[ENDING_COUNT] = {
	"not_yet", "unseen", "by_thread", "by_interrupt", "never", "not_drawn",
};
const char *const protocol_names[PROTOCOL_COUNT] = { "any", "tcp", "udp", "unix" };
const char *const memory_kind_names[MEMORY_KIND_COUNT] = { "anon", "file", "shmem", "cow" };
const char *const workload_label_names[WORKLOAD_LABELS] = { "unit", "container", "pod",
							    "namespace" };
const char *const heap_kind_names[HEAP_KIND_COUNT] = { "malloc", "mmap", "java", "go" };
const char *const io_operation_names[IO_OPERATION_COUNT] = { "read", "write", "flush", "other" };
const char *const io_stage_names[STAGE_COUNT] = { "queued", "at_device", "inherited" };

uint64_t latency_bucket_floor_ns(size_t bucket)
{
	return NS_PER_US * (bucket < 8 ? bucket : (4 + bucket % 4) << (bucket / 4 - 1));
}

bool workload_is_named(enum workload_label label, const char *name, const char *typed)
{
	return text_equal(name, typed) || (label == WORKLOAD_UNIT && text_starts(name, typed) &&
					   text_equal(name + strlen(typed), ".service"));
}
