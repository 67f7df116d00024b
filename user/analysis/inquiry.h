/* One node against its peers: what a verdict's rule may look at, and how it says what it found. */
#pragma once

#include <math.h>

#include "analysis/diagnosis.h"
#include "analysis/shift.h"
#include "base/text.h"
#include "base/units.h"

/*
 * CPU time counts as a cause beside another only from this ratio on: side effects may reach nearly
 * so far.
 */
#define MIN_CPU_BESIDE 1.6

struct inquiry {
	struct diagnosis *diagnosis;
	struct judged_node *node;
	const struct summary *summary;
	const struct peers *peers;
	const struct standing *of; /* by metric */
	struct shift shift;
	enum verdict verdict; /* whose rule is running */
	double cpu_left;      /* the ratio of CPU time that no rule has yet accounted for */
	bool polls_in_vain;   /* its long waits for replies are waits for work */
	/*
	 * From a rule that can neither give its verdict nor rule it out: what it saw, and the
	 * experiment that would settle it.
	 */
	const char *suspicion, *obstacle;
};

/* Replaces the node's findings. */
void inquire(struct diagnosis *diagnosis, struct judged_node *node, struct peers *peers);
void forget_findings(struct judged_node *node);

/* Each is in a file of its own. It calls `blame` or `rule_out`, or neither if it cannot tell. */
typedef void rule(struct inquiry *inquiry);

rule rule_cpu_stolen, rule_interrupt_load, rule_cpu_slow, rule_more_load, rule_cpu_contended,
	rule_cpu_throttled, rule_memory_pressure, rule_io_throttled, rule_disk_slow,
	rule_memory_slow, rule_software_differs, rule_work_differs, rule_upstream_slow,
	rule_lock_contention, rule_less_load, rule_inconclusive;

/* Questions. */

static inline double excess(const struct inquiry *inquiry, enum metric metric)
{
	return fmax(inquiry->of[metric].value - inquiry->of[metric].peers, 0);
}

/* Whether a time is higher than the peers', by enough of the working time to be worth a verdict. */
bool is_dearer(const struct inquiry *inquiry, enum metric metric);
/* The same for the CPU time that earlier rules have left unexplained. */
bool has_cpu_left(const struct inquiry *inquiry);
/* Whether it does less work than its peers, and waits for input no less. */
bool may_lack_input(const struct inquiry *inquiry);
/* The same, and it has time to spare. */
bool is_underloaded(const struct inquiry *inquiry);
bool has_found(const struct inquiry *inquiry, enum verdict verdict);

const char *own_fact(const struct inquiry *inquiry, const char *name);
/* What the peers have, if they agree and this node has something else; otherwise NULL. */
const char *other_fact(const struct inquiry *inquiry, const char *name);

/* Findings. */

/* A text that lasts as long as the diagnosis. */
#define phrase(inquiry, ...) intern_printf(&(inquiry)->diagnosis->texts, __VA_ARGS__)

/* Such as "12 ms against the peers' 3 ms". */
const char *contrast(const struct inquiry *inquiry, enum metric metric);

/* The verdict is that of the running rule. */
void blame(struct inquiry *inquiry, struct cause cause);
void rule_out(struct inquiry *inquiry, const char *text);

/*
 * Accounts for CPU time being dearer by up to that factor. Returns what that alone adds to a unit.
 */
double claim_cpu(struct inquiry *inquiry, double factor);

/*
 * These three add evidence, once. The first two add none that was not measured. `remark` may be
 * NULL.
 */
void cite(struct inquiry *inquiry, enum metric metric, const char *remark);
void cite_fact(struct inquiry *inquiry, const char *name);
void cite_text(struct inquiry *inquiry, const char *metric, const char *text);

/* A remark for `cite`: "mostly in NAME", or NULL. */
const char *mostly_in(const struct inquiry *inquiry, const struct culprit *site);

void not_measured(struct inquiry *inquiry, const char *metric, const char *text);

/* What any node's page says, whatever its verdict. */
void list_unknowns(struct inquiry *inquiry);
void cite_differences(struct inquiry *inquiry);
