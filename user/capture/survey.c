#include "capture/survey.h"

#include "base/intern.h"
#include "base/text.h"
#include "capture/notes.h"
#include "host/facts.h"

struct survey {
	struct writer *writer;
	struct fact_sink sink;
	struct intern names;
	VEC(char *) values; /* in step with names */
	struct probe_site site;
};

void survey_put(struct survey *survey, const char *name, const char *value)
{
	uint32_t id = intern_add(&survey->names, name, strlen(name), NULL);

	vec_extend(&survey->values, id);

	char **known = &survey->values.items[id - 1];

	if (*known && text_equal(*known, value))
		return;
	free(*known);
	*known = alloc_text(value);
	writer_put(survey->writer, &(struct record){ RECORD_FACT, .fact = { name, value } });
}

static void add_fact(void *survey, const char *name, const char *value)
{
	survey_put(survey, name, value);
}

struct survey *survey_new(struct writer *writer)
{
	struct survey *survey = alloc_zeroed(1, sizeof(*survey));

	*survey = (struct survey){ writer, { add_fact, survey }, .site = NO_PROBE_SITE };
	survey_machine(survey);
	return survey;
}

void survey_machine(struct survey *survey)
{
	facts_of_machine("", &survey->sink);
}

void survey_process(struct survey *survey, pid_t pid)
{
	facts_of_process("", pid, &survey->sink);
	probe_site_visit(&survey->site, pid);
}

void survey_probe(struct survey *survey, uint64_t time_ns)
{
	struct probe_list results = {};
	struct error err;

	/* A command that ended too soon to be seen ran where we do. */
	if (!survey->site.cpus.count)
		probe_site_visit(&survey->site, getpid());
	if (probe_run(&survey->site, &results, &err))
		note(survey->writer, "%s", err.message);
	vec_each (result, &results)
		writer_put(survey->writer,
			   &(struct record){ RECORD_PROBE, time_ns, .probe = *result });
	vec_free(&results);
}

void survey_free(struct survey *survey)
{
	if (!survey)
		return;
	vec_each (value, &survey->values)
		free(*value);
	vec_free(&survey->values);
	intern_free(&survey->names);
	probe_site_release(&survey->site);
	free(survey);
}
