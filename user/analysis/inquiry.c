#include "analysis/inquiry.h"

#include "analysis/facts.h"

/* The least part of the peers' working time, and of one thread's time, that is worth a verdict. */
#define MIN_CPU_SHARE  0.05
#define MIN_WAIT_SHARE 0.1
#define MIN_THREADS    0.005
/*
 * A node with less work has time to spare if it works for less than this part of its peers' time.
 */
#define MAX_UNDERLOADED 0.85

bool is_dearer(const struct inquiry *inquiry, enum metric metric)
{
	double rate = inquiry->node->peer.measures.values[METRIC_WORKING_THREADS] /
		      fmax(inquiry->of[METRIC_WORKING].value, inquiry->of[METRIC_CPU].value);
	double share = metric == METRIC_CPU ? MIN_CPU_SHARE : MIN_WAIT_SHARE;

	return inquiry->of[metric].is_high && !inquiry->node->is_idle &&
	       excess(inquiry, metric) * rate >=
		       fmax(share * inquiry->of[METRIC_WORKING_THREADS].peers, MIN_THREADS);
}

bool has_cpu_left(const struct inquiry *inquiry)
{
	return is_dearer(inquiry, METRIC_CPU) &&
	       inquiry->cpu_left >= metric_meanings[METRIC_CPU].min_effect;
}

bool may_lack_input(const struct inquiry *inquiry)
{
	return inquiry->of[METRIC_LOAD].is_low && !inquiry->of[METRIC_UNFED_THREADS].is_low;
}

bool is_underloaded(const struct inquiry *inquiry)
{
	const struct standing *of = inquiry->of;

	return may_lack_input(inquiry) &&
	       fmax(of[METRIC_WORKING_THREADS].ratio,
		    of[METRIC_CPU].ratio * of[METRIC_LOAD].ratio) <= MAX_UNDERLOADED;
}

bool has_found(const struct inquiry *inquiry, enum verdict verdict)
{
	vec_each (cause, &inquiry->node->causes)
		if (cause->verdict == verdict)
			return true;
	return false;
}

const char *own_fact(const struct inquiry *inquiry, const char *name)
{
	return vitals_fact(&inquiry->summary->vitals, name);
}

const char *other_fact(const struct inquiry *inquiry, const char *name)
{
	const char *theirs = peers_fact(inquiry->peers, &inquiry->node->peer, name);

	return theirs && facts_differ(name, own_fact(inquiry, name), theirs) ? theirs : NULL;
}

const char *contrast(const struct inquiry *inquiry, enum metric metric)
{
	const char *unit = metric_meanings[metric].unit;
	const struct standing *standing = &inquiry->of[metric];

	if (!standing->value && !standing->peers)
		return "nil, as on the peers";
	return phrase(inquiry, "%s%s%s against the peers' %s%s",
		      value_text(standing->value, unit).text,
		      metric_is_per_unit(metric) ? " per " : "",
		      metric_is_per_unit(metric) ? inquiry->diagnosis->unit : "",
		      value_text(standing->peers, unit).text,
		      metric_is_wait(metric) && standing->value > 2 * standing->peers &&
				      !is_dearer(inquiry, metric)
			      ? ", too little to matter"
			      : "");
}

void blame(struct inquiry *inquiry, struct cause cause)
{
	cause.verdict = inquiry->verdict;
	vec_push(&inquiry->node->causes, cause);
}

void rule_out(struct inquiry *inquiry, const char *text)
{
	vec_push(&inquiry->node->ruled_out, { inquiry->verdict, text });
}

double claim_cpu(struct inquiry *inquiry, double factor)
{
	factor = fmax(fmin(factor, inquiry->cpu_left), 1);
	inquiry->cpu_left /= factor;
	return inquiry->of[METRIC_CPU].peers * (factor - 1);
}

static void add_evidence(struct inquiry *inquiry, struct evidence evidence)
{
	vec_each (known, &inquiry->node->evidence)
		if (text_equal(known->metric, evidence.metric))
			return;
	vec_push(&inquiry->node->evidence, evidence);
}

void cite(struct inquiry *inquiry, enum metric metric, const char *remark)
{
	const struct metric_meaning *meaning = &metric_meanings[metric];
	const struct standing *standing = &inquiry->of[metric];
	const char *unit = meaning->unit, *label = meaning->label, *per = inquiry->diagnosis->unit;

	if (!standing->is_known)
		return;
	if (metric_is_per_unit(metric)) {
		unit = phrase(inquiry, "%s/%s", unit, per);

	} else if (metric == METRIC_LOAD) {
		unit = phrase(inquiry, "%s/s", per);
		label = phrase(inquiry, "work, in %s%s", per, text_equal(per, "MB") ? "" : "s");
	}
	add_evidence(
		inquiry,
		(struct evidence){ meaning->key, unit, standing->value, standing->peers,
				   phrase(inquiry, "%s: %s%s%s", label, contrast(inquiry, metric),
					  remark ? "; " : "", remark ?: "") });
}

void cite_text(struct inquiry *inquiry, const char *metric, const char *text)
{
	add_evidence(inquiry, (struct evidence){ metric, NULL, NAN, NAN, text });
}

void cite_fact(struct inquiry *inquiry, const char *name)
{
	const char *own = own_fact(inquiry, name), *theirs = other_fact(inquiry, name);

	if (theirs) {
		struct fact_pair shown = facts_abridged(&inquiry->diagnosis->texts, own, theirs);

		cite_text(inquiry, name,
			  phrase(inquiry, "%s: %s; on the peers, %s", name, shown.first,
				 shown.second));
	} else if (*own) {
		cite_text(inquiry, name, phrase(inquiry, "%s: %s", name, own));
	}
}

const char *mostly_in(const struct inquiry *inquiry, const struct culprit *site)
{
	return *site->name ? phrase(inquiry, "mostly in %s", site->name) : NULL;
}

void not_measured(struct inquiry *inquiry, const char *metric, const char *text)
{
	vec_push(&inquiry->node->not_measured, { metric, text });
}
