#include "annotate/annotate.h"

#include <errno.h>

#include "annotate/instructions.h"
#include "annotate/source_file.h"
#include "annotate/weigh.h"
#include "base/demangle.h"
#include "base/spelling.h"
#include "base/text.h"

#define MAX_ANNOTATIONS 5
#define MAX_HINT_BYTES  200

/* Overloads, local functions of one name and the same function in two builds are kept apart. */
struct match {
	uint64_t weight; /* too much where it recurses, but enough to rank by */
	const struct function *function;
};

struct matches {
	struct match *items;
	size_t count, capacity;
};

static bool is_same_function(const struct function *a, const struct function *b)
{
	return a->title == b->title && a->file == b->file && a->origin.path == b->origin.path &&
	       a->origin.build_id == b->origin.build_id;
}

static bool is_code(const struct function *function)
{
	return function->total &&
	       (function->kind == FUNCTION_USER || function->kind == FUNCTION_KERNEL);
}

static int by_falling_weight(const void *a, const void *b)
{
	return COMPARE(((const struct match *)b)->weight, ((const struct match *)a)->weight);
}

/* Without its type, its parameters and perhaps its template's arguments. */
static bool has_bare_name(const struct function *function, const char *name)
{
	if (!strstr(function->title, name))
		return false;

	AUTO_FREE char *own = name_bare(function->title);
	AUTO_FREE char *wanted = name_bare(name);

	return text_equal(own, wanted);
}

/* Without its namespace, class or package too. */
static bool has_last_name(const struct function *function, const char *name)
{
	AUTO_FREE char *own = name_bare(function->title);

	return text_ends(own, name) && strlen(own) > strlen(name) &&
	       strchr(":.#\\/", own[strlen(own) - strlen(name) - 1]);
}

typedef bool name_test(const struct function *function, const char *name);

static struct matches find_matches(const struct profile *profile, const char *name,
				   name_test *is_named)
{
	CLEANUP(intern_free) struct intern keys = {};
	struct matches matches = {};

	vec_each (function, &profile->functions) {
		if (!is_code(function) || !is_named(function, name))
			continue;

		struct match *match = intern_row(
			&keys, &matches, (uintptr_t)function->title, (uintptr_t)function->file,
			(uintptr_t)function->origin.path, (uintptr_t)function->origin.build_id);

		*match = (struct match){ match->weight + function->total, function };
	}
	vec_sort(&matches, by_falling_weight);
	return matches;
}

static void explain_absence(const struct profile *profile, const char *name, struct error *err)
{
	const struct function *holder = NULL;
	struct guess guess = { .word = name };

	vec_each (function, &profile->functions) {
		if (!is_code(function))
			continue;
		guess_offer(&guess, function->title);
		if (strcasestr(function->title, name) &&
		    (!holder || function->total > holder->total))
			holder = function;
	}

	AUTO_FREE char *hint =
		holder || guess.meant
			? text_abridged(holder ? holder->title : guess.meant, MAX_HINT_BYTES)
			: NULL;

	if (hint)
		error_set(err, ENOENT,
			  "no function named '%s' has any %s in the profile; did you mean '%s'?",
			  name, profile_subject(profile), hint);
	else
		error_set(
			err, ENOENT,
			"no function named '%s' has any %s in the profile; 'ebprof report' shows those that have",
			name, profile_subject(profile));
}

static void annotate(struct annotations *annotations, const struct annotation_request *request,
		     struct annotation *annotation)
{
	const struct profile *profile = annotations->profile;
	struct subject subject = { profile, request, annotation, .texts = &annotations->texts };

	vec_each (function, &profile->functions)
		if (is_code(function) && is_same_function(function, annotation->function))
			vec_push(&subject.members,
				 { (uint32_t)(function - profile->functions.items), function->code,
				   function->source, *function->source ? function->line : 0 });
	subject_open(&subject);
	subject_weigh(&subject);
	instructions_read(&subject);
	vec_each (file, &annotation->files)
		source_file_read(&subject, file);
	subject_release(&subject);
}

struct annotations *annotations_new(const struct profile *profile,
				    const struct annotation_request *request, struct error *err)
{
	static name_test *const tests[] = { function_is_named, has_bare_name, has_last_name };
	struct matches matches = {};

	for (size_t i = 0; i < ARRAY_SIZE(tests) && !matches.count; i++)
		matches = find_matches(profile, request->name, tests[i]);
	if (!matches.count) {
		explain_absence(profile, request->name, err);
		return NULL;
	}

	struct annotations *annotations = alloc_zeroed(1, sizeof(*annotations));

	annotations->profile = profile;
	annotations->match_count = matches.count;
	for (size_t i = 0; i < MIN(matches.count, MAX_ANNOTATIONS); i++) {
		vec_push(&annotations->list, { .function = matches.items[i].function });
		annotate(annotations, request, vec_last(&annotations->list));
	}
	vec_free(&matches);
	return annotations;
}

void annotations_free(struct annotations *annotations)
{
	if (!annotations)
		return;
	vec_each (annotation, &annotations->list) {
		vec_each (file, &annotation->files)
			vec_free(&file->lines);
		vec_each (block, &annotation->blocks)
			vec_free(&block->instructions);
		vec_free(&annotation->files);
		vec_free(&annotation->blocks);
		vec_free(&annotation->notes);
	}
	vec_free(&annotations->list);
	intern_free(&annotations->texts);
	free(annotations);
}
