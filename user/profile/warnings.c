#include "profile/warnings.h"

#include "profile/accounts.h"

#define USUAL_MAX_NOTES 100

void warnings_add(struct warnings *warnings, struct intern *texts, const struct record *record)
{
	static const struct profile_options everything;

	steal_add(&warnings->steal, warnings->selection ?: &everything, record);
	if (record->type == RECORD_NOTE &&
	    warnings->notes.count < (warnings->max_notes ?: USUAL_MAX_NOTES))
		text_list_add_once(&warnings->notes, intern_printable(texts, record->note.text));
	else if (record->type == RECORD_PROGRESS)
		warnings->progress = record->progress;
	else if (record->type == RECORD_SAMPLE)
		warnings->cuts[MIN(record->sample.cut, CUT_OTHER)]++;
}

struct record_progress warnings_losses(const struct warnings *warnings)
{
	struct record_progress losses = warnings->progress;

	losses.samples_lost += losses.samples_kept - MIN(SUM(warnings->cuts), losses.samples_kept);
	return losses;
}

void warnings_release(struct warnings *warnings)
{
	vec_free(&warnings->notes);
}
