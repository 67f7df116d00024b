/*
 * Loads recordings. Each is decoded once, for all that is wanted of it: profiles in any number of
 * views, a timeline and a summary. A path may also be a folder of periods, and end in a window.
 */
#pragma once

#include "profile/profile.h"
#include "profile/summary.h"
#include "profile/timeline.h"

enum view_need {
	VIEW_UNWANTED,
	VIEW_STACKS, /* without accounts and metadata, and only if the recordings have it */
	VIEW_WHOLE,
};

/* A timeline or a summary may be asked only of a single recording. */
struct load_request {
	struct profile_options options; /* for every view; their own `view` is ignored */
	enum view_need views[VIEW_COUNT];
	bool wants_timeline;
	/* If set, a summary is wanted, and its texts go here: equal names are equal pointers. */
	struct intern *summary_texts;
	struct summary_detail summary_detail;
};

struct loader;

/*
 * Fails if a recording cannot be read, or if whole views are wanted and it is already clear that
 * none can be had. What the request points to must outlive the loader.
 */
struct loader *loader_read(const char *const *paths, size_t count,
			   const struct load_request *request, struct error *err);

/* Whether the recordings have what a view needs that was asked for. */
bool loader_has_view(const struct loader *loader, enum view_id view);

/*
 * Each of these hands over, once, something that was asked for, or fails with the reason why it
 * cannot be had. A profile's tree is grown only now, so a caller that frees one view before it
 * takes the next needs memory for only one.
 */
struct profile *loader_take_profile(struct loader *loader, enum view_id view, struct error *err);
struct timeline *loader_take_timeline(struct loader *loader, struct error *err);
struct summary *loader_take_summary(struct loader *loader, struct error *err);

void loader_free(struct loader *loader);
DEFINE_CLEANUP(loader)

/* For callers that want only one thing. */

/*
 * Sums the recordings by time. Fails if one cannot be read, or the options select nothing of any.
 */
struct profile *profile_load(const char *const *paths, size_t count,
			     const struct profile_options *options, struct error *err);
struct timeline *timeline_load(const char *path, struct error *err);
struct summary *summary_load(const char *path, size_t max_functions, struct intern *texts,
			     struct error *err);
