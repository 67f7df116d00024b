#include "kernel/programs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <malloc.h>

#include "kernel/iterator.h"
#include "kernel/skeleton.h"

#define MAX_ENROL_PASSES 4

struct programs {
	struct loading loading;
	struct ebprof_bpf *bpf;
	struct sleepers *sleepers;
};

struct programs *programs_load(const struct load_order *order, struct error *err)
{
	CLEANUP(programs_cleanup) struct programs *programs = alloc_zeroed(1, sizeof(*programs));

	if (loader_load(&programs->loading, order, err))
		return NULL;
	builds_forget();
	malloc_trim(0);
	programs->bpf = programs->loading.bpf;
	if (programs->loading.build == BUILD_LEGACY)
		programs->sleepers = sleepers_new(programs->bpf);
	return TAKE(programs);
}

const struct loading *programs_loading(const struct programs *programs)
{
	return &programs->loading;
}

int programs_enrol(struct programs *programs,
		   void (*added)(void *context, const struct wire_thread *thread), void *context,
		   struct error *err)
{
	bool found = true;

	/* A thread not yet enrolled may start another behind the iterator, so look again. */
	for (int pass = 0; found && pass < MAX_ENROL_PASSES; pass++) {
		AUTO_FCLOSE FILE *iterator = iterator_open(programs->bpf->links.enrol_threads);
		struct wire_thread thread;

		if (!iterator)
			return fail(err, errno, "cannot list the target's threads: %m");
		for (found = false; iterator_read(iterator, &thread, sizeof(thread)); found = true)
			added(context, &thread);
	}
	if (programs->loading.build == BUILD_LEGACY && !programs->bpf->bss->registers_offset)
		return fail(
			err, ENOTSUP,
			"cannot tell where this kernel saves a thread's registers; record with --backend perf");
	return 0;
}

void programs_list_totals(struct programs *programs)
{
	iterator_run(programs->bpf->links.list_totals);
}

bool programs_have(const struct programs *programs, const struct feature *feature)
{
	return programs && features_have(&programs->loading.features, feature);
}

struct bpf_program *programs_find(const struct programs *programs, const char *name)
{
	return programs ? bpf_object__find_program_by_name(programs->bpf->obj, name) : NULL;
}

int programs_map_fd(const struct programs *programs, const char *name)
{
	return programs ? bpf_object__find_map_fd_by_name(programs->bpf->obj, name) : -1;
}

struct ebprof_bpf *programs_skeleton(const struct programs *programs)
{
	return programs->bpf;
}

struct sleepers *programs_sleepers(const struct programs *programs)
{
	return programs ? programs->sleepers : NULL;
}

void programs_set_window(struct programs *programs, struct wire_window window)
{
	programs->bpf->data->window = window;
}

struct wire_losses programs_losses(const struct programs *programs)
{
	return programs->bpf->bss->losses;
}

void programs_free(struct programs *programs)
{
	if (!programs)
		return;
	sleepers_free(programs->sleepers);
	ebprof_bpf__destroy(programs->bpf);
	vec_free(&programs->loading.hooks);
	symtab_free(&programs->loading.code);
	free(programs);
}
