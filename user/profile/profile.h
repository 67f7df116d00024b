/*
 * A profile: the stacks of one or more recordings, merged into a tree of calls. Every output format
 * derives from it, and none changes it.
 */
#pragma once

#include <regex.h>

#include "base/error.h"
#include "base/intern.h"
#include "profile/accounts.h"
#include "profile/metadata.h"
#include "profile/view.h"

enum function_kind {
	FUNCTION_USER,
	FUNCTION_KERNEL,
	FUNCTION_MARKER,  /* stands where frames would be, as [truncated] does */
	FUNCTION_PROCESS, /* the root of a process's stacks */
};

enum counting {
	CALLS_UNCOUNTED,
	CALLS_EXACT,
	CALLS_AT_LEAST,
	CALLS_TOO_HOT, /* also a lower bound */
};

/* Where a function's code is. The texts are "" and the size 0 where that is unknown. */
struct origin {
	const char *path, *build_id;
	uint64_t start, size_bytes; /* its link-time address; only if its plain symbol is there */
	enum module_kind kind;
};

/* One instruction of native code, and the symbol or the unnamed function that holds it. */
struct code_address {
	uint64_t address; /* at link time; for a call, that of its last byte */
	uint64_t start, size_bytes;
	uint32_t level; /* how deep among the calls that are inlined there */
};

/* All texts in a profile are printable, and belong to it. */
struct function {
	const char *name;
	const char *title;  /* the name without the line that --line adds */
	const char *symbol; /* the name before demangling */
	const char *module; /* the file's name without its folder; "" for a marker */
	const char *file;   /* tells it from others of its name, or is "" */
	const char *source; /* the path of its source file, or "" */
	unsigned line;      /* 0 if unknown */
	enum function_kind kind;
	bool is_system;  /* not the user's own code */
	bool is_unnamed; /* a file's code that has no symbol */
	/* For one of those: its nearest named caller, if it has any, and that one's share of it. */
	const char *named_caller;
	double named_caller_share;
	struct code_address code; /* only with by_address */
	uint64_t self;
	uint64_t total; /* with all that it calls; a stack that recurses counts once */
	struct origin origin;
	enum counting counting;
	uint64_t calls, self_calls; /* the first includes the second */
};

#define NO_CALLER UINT32_MAX /* it is unknown, or --only-mine hides it */

/* A pair of functions may have several. */
struct call_count {
	uint32_t caller, callee;
	uint64_t count;
};

/* A thread under one pair of names. */
struct moment_thread {
	uint32_t tgid, tid;
	uint32_t identity; /* the same under all its names */
	const char *process, *name;
};

/*
 * One sample, wait, request or growth; or an exact total, to which those of its group are fitted as
 * fit.h says. Its weight is not fitted yet, so that any part of the profile can be worked out.
 */
struct moment {
	uint64_t end_ns, duration_ns; /* a sample has no duration */
	uint64_t certain, estimated;
	uint32_t node;   /* 0 if it is filtered out. A total has that of what no stack explains */
	uint32_t thread; /* among moment_threads, plus one; or 0 */
	uint32_t group;  /* from 1; 0 if it is not to be fitted */
	uint8_t state;
	bool is_idle, is_total;
};

static inline uint64_t moment_begin_ns(const struct moment *moment)
{
	return moment->end_ns - MIN(moment->duration_ns, moment->end_ns);
}

/* Node 0 is the root, and its children are processes. A parent comes before its children. */
struct node {
	uint32_t parent, function;
	uint32_t first_child, next_sibling; /* 0 if none */
	uint64_t self, total;               /* in the unit of the view */
};

/* Who ended the waits of one function. An unknown function is NULL. */
struct wakeup {
	const char *function;
	const char *waker; /* a process, or a label such as [timer] */
	const char *waker_function;
	bool is_idle;
	uint64_t weight;
};

#define IDLE_LABEL "[idle]"

/* A file whose functions have much of the weight, and no names. */
struct unnamed_module {
	const char *path, *build_id;
	uint64_t weight;
	const char *debug_package; /* NULL unless someone has looked it up and found one */
};

/* One of the recordings in a profile. */
struct source {
	const char *path, *node, *target;
	uint64_t rate_hz;
	uint64_t unix_time_ns;    /* of its start; 0 if unknown */
	bool is_part;             /* of a longer recording, so its time of day matters */
	uint64_t duration_ns;     /* of the part that was selected */
	struct metadata metadata; /* of the whole */
};

struct profile {
	enum view_id view;
	const char *event; /* its name, in the event view */
	bool is_precise;   /* its samples are of the very instructions */
	bool is_by_workload;
	VEC(struct function) functions;
	VEC(struct node) nodes;
	VEC(struct source) sources;
	/* For some nodes, the function that a ranking charges with its `self`, plus one. */
	struct map ranked;
	VEC(struct wakeup) wakeups; /* in the wakers view; largest first, and the idle ones last */
	VEC(struct call_count) calls;
	VEC(struct moment) moments; /* only if they were asked for */
	VEC(struct moment_thread) moment_threads;
	VEC(struct unnamed_module) unnamed; /* largest first */
	bool has_counts, counts_apply; /* the recordings have them; and the options leave them in */
	struct text_list notes;        /* what the recorder warned of */
	struct text_list damage;       /* what could not be read */
	struct text_list filters;      /* the options that shaped it, as they are typed */
	bool is_filtered;              /* by process, thread or time */
	bool is_focused;               /* by --focus or --ignore, which leave the accounts alone */
	uint64_t unfocused;            /* the weight that those left out */
	uint64_t duration_ns;
	uint64_t samples_kept, samples_lost, samples_truncated;
	/* of a CPU sample at the highest rate; in other views, a handy unit */
	uint64_t sample_weight;
	uint64_t cuts[CUT_COUNT];
	uint64_t left_out; /* the target's descendants that were not followed */
	uint64_t mappings_lost, threads_lost, traces_lost;
	struct accounts accounts;
	struct intern texts;
};

struct catalog;

/* What counts as one function. */
enum grouping {
	BY_FUNCTION,
	BY_MODULE,
	BY_PACKAGE,
};

struct name_pattern {
	const char *text;
	regex_t regex;
	struct text_list
		parts; /* of which it is the alternatives; a name that is one of them matches too */
};

struct profile_options {
	enum view_id view;
	const char *thread;                    /* a name or a TID; NULL for all */
	const char *process;                   /* a name or a PID; likewise */
	const char *workload[WORKLOAD_LABELS]; /* likewise */
	uint64_t from_ns;
	uint64_t to_ns; /* 0 for the end */
	/* A stack counts if it has a name that matches the first, and none that matches the second.
	 */
	const struct name_pattern *focus, *ignore; /* each may be NULL */
	enum grouping grouping;
	bool only_mine;
	bool no_idle;
	bool marks_idle; /* an idle wait's stack gets IDLE_LABEL, and is ranked under that */
	bool no_demangle;
	bool no_inline;
	bool by_line;    /* each source line of a function counts as one of its own */
	bool by_address; /* and so does each instruction */
	bool as_summary; /* as a summary counts: no reclaim, and no inlined calls of native code */
	bool keeps_moments;
	bool by_workload; /* in the CPU view, a root has the catalog's placed_name of its process */
	/* If set, may add names to each recording's definitions before they are used. */
	void (*complete)(void *context, struct catalog *catalog);
	void *context;
	/* every stack ends in its state or kind, even where a table has no use for it */
	bool all_labels;
};

void profile_free(struct profile *profile);
DEFINE_CLEANUP(profile)

static inline uint64_t profile_total(const struct profile *profile)
{
	return profile->nodes.items[0].total;
}

static inline enum weight_unit profile_unit(const struct profile *profile)
{
	return views[profile->view].unit;
}

/* Completes "there is no ...". */
static inline const char *profile_subject(const struct profile *profile)
{
	return profile->event ?: views[profile->view].subject;
}

/* A unit in which the total fits a column of gprof's. */
struct column_unit {
	const char *name;
	uint64_t weight;
};

struct column_unit profile_column_unit(const struct profile *profile);

/* A weight as a whole number of units, for the formats that want one. Never 0. */
static inline uint64_t whole_units(uint64_t weight, uint64_t unit)
{
	return MAX(weight / unit + (weight % unit > unit / 2), 1);
}

static inline uint64_t profile_count(const struct profile *profile, uint64_t weight)
{
	return whole_units(weight, profile->sample_weight);
}

static inline const struct function *node_function(const struct profile *profile, uint32_t node)
{
	return &profile->functions.items[profile->nodes.items[node].function];
}

/* The function that a ranking charges with the node's `self`. */
static inline uint32_t node_ranked(const struct profile *profile, uint32_t node)
{
	return (map_get(&profile->ranked, node) ?: profile->nodes.items[node].function + 1) - 1;
}

/* What a ranking charges each function with. The caller frees it. */
uint64_t *profile_ranked_selves(const struct profile *profile);

/*
 * Visits the tree depth first: each node but the root once on the way in and once on the way out.
 */
struct tree_walk {
	uint32_t node;
	bool leaving;
};

/* Begin with a zeroed walk. Returns false at the end. */
bool profile_walk(const struct profile *profile, struct tree_walk *walk);

/*
 * The functions that are on some stack or were called, by falling self and then total. The caller
 * frees it.
 */
const struct function **profile_by_self(const struct profile *profile, size_t *count);

/* Whether a name typed by the user means the function. Parameters and suffixes may be left out. */
bool function_is_named(const struct function *function, const char *name);
bool function_is_among(const struct function *function, const struct text_list *names);
