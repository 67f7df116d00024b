#include "analysis/rules/context.h"

#include "analysis/facts.h"

/* The least part of the peers' working time, and of one thread's time, that is worth a verdict. */
#define MIN_CPU_SHARE  0.05
#define MIN_WAIT_SHARE 0.1
#define MIN_THREADS    0.005
#define MIN_GAP_SHARE  0.1
/* A node that keeps up can spare this much of a thread, for waits up to this many times its peers'.
 */
#define SLACK_THREADS   0.15
#define MAX_SLACK_RATIO 3
/* But a node that takes this many times as long in all is not passed over. */
#define MAX_SLACK_SLOWDOWN 2
/*
 * A node with less work has time to spare if it works for less than this part of its peers' time.
 */
#define MAX_UNDERLOADED 0.85
#define RELAXED_WORKERS 0.6

/* The threads that so much time for each unit keeps at work. */
static double threads_for(const struct rule_context *context, double time_s)
{
	return time_s * context->node->peer.measures.values[METRIC_WORKING_THREADS] /
	       fmax(context->of[METRIC_WORKING].value, context->of[METRIC_CPU].value);
}

bool is_within_slack(const struct rule_context *context, enum metric metric, double ratio)
{
	const struct standing *of = context->of;
	double floor_s = metric_is_wait(metric) ? of[METRIC_CPU].peers : 0;

	return context->node->backlog == BACKLOG_NONE && ratio < MAX_SLACK_RATIO &&
	       !(metric == METRIC_WORKING && of[metric].ratio >= MAX_SLACK_SLOWDOWN) &&
	       threads_for(context, (ratio - 1) * (of[metric].peers + floor_s)) < SLACK_THREADS;
}

/* These waits vary with how threads happen to be scheduled, and grow beside any real cause. */
static bool is_incidental(enum metric metric)
{
	return metric == METRIC_WORKING || metric == METRIC_RUNQUEUE ||
	       metric == METRIC_NEIGHBOURS || metric == METRIC_REPLIES ||
	       (metric >= METRIC_TRANSFER && metric_is_wait(metric));
}

bool is_more_expensive(const struct rule_context *context, enum metric metric)
{
	double share = metric == METRIC_CPU ? MIN_CPU_SHARE : MIN_WAIT_SHARE;

	if (is_incidental(metric) && is_within_slack(context, metric, context->of[metric].ratio))
		return false;
	if ((is_incidental(metric) || metric == METRIC_CONTENTION) &&
	    excess(context, metric) < MIN_GAP_SHARE * excess(context, METRIC_WORKING))
		return false;
	return context->of[metric].is_high && !context->node->is_idle &&
	       threads_for(context, excess(context, metric)) >=
		       fmax(share * context->of[METRIC_WORKING_THREADS].peers, MIN_THREADS);
}

bool has_cpu_left(const struct rule_context *context)
{
	return is_more_expensive(context, METRIC_CPU) &&
	       context->cpu_left >= metric_meanings[METRIC_CPU].min_effect;
}

bool has_relaxed_workers(const struct rule_context *context)
{
	return context->of[METRIC_BUSY_WORKERS].value < RELAXED_WORKERS && !is_behind(context);
}

bool may_lack_input(const struct rule_context *context)
{
	return context->of[METRIC_LOAD].is_low && !is_behind(context) &&
	       (has_relaxed_workers(context) || !context->of[METRIC_UNFED_THREADS].is_low);
}

bool is_underloaded(const struct rule_context *context)
{
	const struct standing *of = context->of;

	return may_lack_input(context) &&
	       (has_relaxed_workers(context) || context->node->backlog == BACKLOG_NONE ||
		fmax(of[METRIC_WORKING_THREADS].ratio,
		     of[METRIC_CPU].ratio * of[METRIC_LOAD].ratio) <= MAX_UNDERLOADED);
}

bool has_found(const struct rule_context *context, enum verdict verdict)
{
	vec_each (cause, &context->node->causes)
		if (cause->verdict == verdict)
			return true;
	return false;
}

const char *own_fact(const struct rule_context *context, const char *name)
{
	return metadata_fact(&context->summary->metadata, name);
}

const char *other_fact(const struct rule_context *context, const char *name)
{
	const char *theirs = peers_fact(context->peers, &context->node->peer, name);

	return theirs && facts_differ(name, own_fact(context, name), theirs) ? theirs : NULL;
}

static const char *quoted(const struct rule_context *context, const char *word)
{
	AUTO_FREE char *text = shell_quoted(word);

	return phrase(context, "%s", text);
}

static const char *file_of(const struct rule_context *context, const struct summary *summary)
{
	return quoted(context,
		      phrase(context, "%s%s", *summary->path == '-' ? "./" : "", summary->path));
}

const char *report_command(const struct rule_context *context, const char *view)
{
	return phrase(context, "`ebprof report --view %s %s`", view,
		      file_of(context, context->summary));
}

const char *compare_command(const struct rule_context *context)
{
	const struct peer *example = peers_example(context->peers, &context->node->peer);

	if (!example)
		return report_command(context, "wall");
	return phrase(context, "`ebprof compare %s %s`", file_of(context, example->summary),
		      file_of(context, context->summary));
}

const char *record_command(const struct rule_context *context, const char *options,
			   double duration_s)
{
	const struct summary *summary = context->summary;

	return phrase(context, "`sudo ebprof record %s%s%s -d %.0f -o %s`",
		      *summary->program
			      ? phrase(context, "--comm %s", quoted(context, summary->program))
			      : "-p PID",
		      *options ? " " : "", options, ceil(duration_s),
		      text_ends(summary->path, ".data") || !strstr(summary->path, "..")
			      ? quoted(context, path_name(summary->path))
			      : "again.data");
}

const char *contrast(const struct rule_context *context, enum metric metric)
{
	const char *unit = metric_meanings[metric].unit;
	const struct standing *standing = &context->of[metric];

	if (!standing->value && !standing->peers)
		return "nil, as on the peers";
	return phrase(context, "%s%s%s against the peers' %s%s",
		      value_text(standing->value, unit).text,
		      metric_is_per_unit(metric) ? " per " : "",
		      metric_is_per_unit(metric) ? context->diagnosis->work.unit : "",
		      value_text(standing->peers, unit).text,
		      metric_is_wait(metric) && standing->value > 2 * standing->peers &&
				      !is_more_expensive(context, metric)
			      ? ", too little to matter"
			      : "");
}

void blame(struct rule_context *context, struct cause cause)
{
	cause.verdict = context->verdict;
	vec_push(&context->node->causes, cause);
}

void rule_out(struct rule_context *context, const char *text)
{
	vec_push(&context->node->ruled_out, { context->verdict, text });
}

double claim_cpu(struct rule_context *context, double factor)
{
	factor = fmax(fmin(factor, context->cpu_left), 1);
	context->cpu_left /= factor;
	return context->of[METRIC_CPU].peers * (factor - 1);
}

static void add_evidence(struct rule_context *context, struct evidence evidence)
{
	vec_each (known, &context->node->evidence)
		if (text_equal(known->metric, evidence.metric))
			return;
	vec_push(&context->node->evidence, evidence);
}

void cite(struct rule_context *context, enum metric metric, const char *remark)
{
	const struct metric_meaning *meaning = &metric_meanings[metric];
	const struct standing *standing = &context->of[metric];
	const char *unit = meaning->unit, *label = meaning->label,
		   *per = context->diagnosis->work.unit;

	if (!standing->is_known)
		return;
	if (metric_is_per_unit(metric)) {
		unit = phrase(context, "%s/%s", unit, per);

	} else if (metric == METRIC_LOAD) {
		unit = phrase(context, "%s/s", per);
		label = phrase(context, "work, in %s%s", per, text_equal(per, "MB") ? "" : "s");
	}
	add_evidence(
		context,
		(struct evidence){ meaning->key, unit, standing->value, standing->peers,
				   phrase(context, "%s: %s%s%s", label, contrast(context, metric),
					  remark ? "; " : "", remark ?: "") });
}

void cite_text(struct rule_context *context, const char *metric, const char *text)
{
	add_evidence(context, (struct evidence){ metric, NULL, NAN, NAN, text });
}

void cite_fact(struct rule_context *context, const char *name)
{
	const char *own = own_fact(context, name), *theirs = other_fact(context, name);

	if (theirs) {
		struct fact_pair shown = facts_abridged(&context->diagnosis->texts, own, theirs);

		cite_text(context, name,
			  phrase(context, "%s: %s; on the peers, %s", name, shown.first,
				 shown.second));
	} else if (*own) {
		cite_text(context, name, phrase(context, "%s: %s", name, own));
	}
}

const char *mostly_in(const struct rule_context *context, const struct culprit *site)
{
	return *site->name ? phrase(context, "mostly in %s", site->name) : NULL;
}

void not_measured(struct rule_context *context, const char *metric, const char *text)
{
	vec_push(&context->node->not_measured, { metric, .text = text });
}
