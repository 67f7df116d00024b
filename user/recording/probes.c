#include "recording/probes.h"

const struct probe_meaning probe_meanings[PROBE_KIND_COUNT] = {
	[PROBE_INTEGER] = { "integer", "integer", "step", 0.10 },
	[PROBE_FLOATING] = { "floating", "floating point", "step", 0.15 },
	[PROBE_LATENCY] = { "memory_latency", "memory latency", "load", 0.20 },
	[PROBE_BANDWIDTH] = { "memory_bandwidth", "memory bandwidth", "KiB", 0.20 },
	[PROBE_SYSCALL] = { "system_call", "system call", "call", 0.20 },
	[PROBE_SYNC] = { "disk_sync", "disk sync", "write", 0.40 },
	[PROBE_READ] = { "disk_read", "disk read", "read", 0.40 },
};
