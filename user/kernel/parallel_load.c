#include "kernel/parallel_load.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#include "base/text.h"
#include "base/vec.h"
#include "kernel/skeleton.h"

/* Each holds a copy of the kernel's types while it loads, and descriptors of all the maps. */
#define MAX_PARTS      4
#define FILES_PER_PART 200
#define MAX_FUNCTIONS  32 /* in one program */
/* About what it takes to send a stack. */
#define STACK_INSTRUCTIONS 2200

/* Some of the programs, in a skeleton of their own. The first part's is the caller's. */
struct part {
	struct ebprof_bpf *bpf;
	size_t instructions;
	pthread_t thread;
	bool has_thread;
	int result;
};

struct share {
	int index;
	size_t instructions;
	bool can_move; /* the others stay in the first part, since the recorder runs or attaches
			  them later */
};

static size_t part_count(void)
{
	struct rlimit files;
	cpu_set_t cpus;

	if (getrlimit(RLIMIT_NOFILE, &files))
		return 1;

	size_t most = CLAMP(files.rlim_cur / FILES_PER_PART, 1, MAX_PARTS);

	return sched_getaffinity(0, sizeof(cpus), &cpus) ? most
							 : MIN((size_t)CPU_COUNT(&cpus), most);
}

static struct bpf_program *program_at(const struct ebprof_bpf *bpf, int index)
{
	return *bpf->skeleton->progs[index].prog;
}

static bool is_for_tracepoint(const struct bpf_program *program)
{
	return text_starts(bpf_program__section_name(program), "tp_btf/");
}

/* libbpf counts none of the functions that a program calls until it has loaded it. */
static size_t instructions_of(const struct bpf_program *program,
			      const struct feature_list *features)
{
	for (size_t i = 0; i < features->count; i++)
		if (text_equal(features->items[i]->bulky ?: "", bpf_program__name(program)))
			return bpf_program__insn_cnt(program) + STACK_INSTRUCTIONS;
	return bpf_program__insn_cnt(program);
}

static int in_order_of_sharing(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	return COMPARE(a->can_move, b->can_move) ?: COMPARE(b->instructions, a->instructions);
}

/* Each program, from the largest down, goes to the part that has least so far. */
static void share_programs(struct part *parts, size_t count, const struct feature_list *features)
{
	VEC(struct share) shares = {};

	for (int index = 0; index < parts->bpf->skeleton->prog_cnt; index++) {
		const struct bpf_program *program = program_at(parts->bpf, index);

		if (bpf_program__autoload(program))
			vec_push(&shares, { index, instructions_of(program, features),
					    is_for_tracepoint(program) });
	}
	vec_sort(&shares, in_order_of_sharing);
	vec_each (share, &shares) {
		struct part *lightest = parts;

		for (size_t i = 1; share->can_move && i < count; i++)
			if (parts[i].instructions < lightest->instructions)
				lightest = &parts[i];
		lightest->instructions += share->instructions;
		for (struct part *part = parts; part < parts + count; part++)
			bpf_program__set_autoload(program_at(part->bpf, share->index),
						  part == lightest);
	}
	vec_free(&shares);
}

/* A skeleton with no programs makes them. */
static int share_maps(struct part *parts, size_t count, skeleton_opener *open, const void *context)
{
	struct ebprof_bpf *maker = open(context);
	struct bpf_program *program;

	if (!maker)
		return -errno;
	bpf_object__for_each_program (program, maker->obj)
		bpf_program__set_autoload(program, false);

	int result = ebprof_bpf__load(maker);

	for (size_t i = 0; i < count; i++) {
		struct bpf_map *made = NULL, *map;

		bpf_object__for_each_map (map, parts[i].bpf->obj) {
			made = bpf_object__next_map(maker->obj, made);
			result = result ?: bpf_map__reuse_fd(map, bpf_map__fd(made));
		}
	}
	ebprof_bpf__destroy(maker);
	return result;
}

static int divide(struct part *parts, size_t count, skeleton_opener *open, const void *context,
		  const struct feature_list *features)
{
	for (size_t i = 1; i < count; i++)
		if (!(parts[i].bpf = open(context)))
			return -errno;
	share_programs(parts, count, features);
	return share_maps(parts, count, open, context);
}

static void *load_part(void *context)
{
	struct part *part = context;

	part->result = ebprof_bpf__load(part->bpf);
	return NULL;
}

static int load_parts(struct part *parts, size_t count)
{
	int result = 0;

	for (size_t i = 1; i < count; i++)
		parts[i].has_thread = !pthread_create(&parts[i].thread, NULL, load_part, &parts[i]);
	for (size_t i = 0; i < count; i++) {
		if (parts[i].has_thread)
			pthread_join(parts[i].thread, NULL);
		else
			load_part(&parts[i]);
		result = result ?: parts[i].result;
	}
	return result;
}

static void add_code(struct symtab *code, const struct bpf_program *program)
{
	uint64_t starts[MAX_FUNCTIONS] = {};
	uint32_t sizes_bytes[MAX_FUNCTIONS] = {};
	struct bpf_prog_info info = { .jited_ksyms = (uintptr_t)starts,
				      .nr_jited_ksyms = MAX_FUNCTIONS,
				      .jited_func_lens = (uintptr_t)sizes_bytes,
				      .nr_jited_func_lens = MAX_FUNCTIONS };

	bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &(uint32_t){ sizeof(info) });
	for (size_t i = 0; i < MAX_FUNCTIONS && starts[i]; i++)
		symtab_add(code, bpf_program__name(program), 0, starts[i], sizes_bytes[i],
			   BINDING_GLOBAL);
}

/* A link keeps its program alive. */
static int attach_part(struct ebprof_bpf *part, struct ebprof_bpf *whole, struct symtab *code)
{
	int result = ebprof_bpf__attach(part);

	for (int index = 0; index < part->skeleton->prog_cnt; index++) {
		if (!bpf_program__autoload(program_at(part, index)))
			continue;
		add_code(code, program_at(part, index));
		if (part != whole)
			*whole->skeleton->progs[index].link =
				TAKE(*part->skeleton->progs[index].link);
	}
	return result;
}

int parallel_load(struct ebprof_bpf *bpf, skeleton_opener *open, const void *context,
		  const struct feature_list *features, struct symtab *code)
{
	struct part parts[MAX_PARTS] = { { .bpf = bpf } };
	size_t count = part_count();
	int result = (count > 1 ? divide(parts, count, open, context, features) : 0)
			     ?: load_parts(parts, count);

	for (size_t i = 0; i < count; i++) {
		result = result ?: attach_part(parts[i].bpf, bpf, code);
		if (i)
			ebprof_bpf__destroy(parts[i].bpf);
	}
	symtab_seal(code);
	return result;
}
