#include "sources/heap/allocators.h"

#include <fcntl.h>

#include "arch/arch.h"
#include "base/text.h"
#include "process/mapped_file.h"
#include "runtimes/runtimes.h"
#include "symbols/lookup.h"
#include "uprobes/needed.h"

#define MAX_OPEN_FILES 64
#define MAX_CALL_SITES 512

#define GO_SLOW_PATH "runtime.(*gcControllerState).update"

const char *const allocator_names[ALLOCATOR_COUNT] = {
	"malloc", "glibc", "jemalloc", "tcmalloc", "mimalloc", "mmap", "HotSpot", "Go",
};

enum role {
	ROLE_CALL,
	ROLE_EXIT,
	ROLE_JVM,
	ROLE_MARK
};

/* An allocator may put one of these before the names of its functions. */
static const char *const prefixes[] = { "je_", "_rjem_", "tc_", "mi_", "" };

/* The busiest come first. A name that ends in * stands for all that begin so. */
static const struct known {
	const char *name;
	enum wire_call call;
	enum role role;
} known[] = {
	{ "malloc", .call = CALL_MALLOC },
	{ "free", .call = CALL_FREE },
	{ "_Znwm*", .call = CALL_NEW },
	{ "_Zdl*", .call = CALL_FREE },
	{ "mallocx", .call = CALL_MALLOC },
	{ "sdallocx", .call = CALL_FREE },
	{ "realloc", .call = CALL_REALLOC },
	{ "calloc", .call = CALL_CALLOC },
	{ "_Znam*", .call = CALL_NEW },
	{ "_Zda*", .call = CALL_FREE },
	{ "posix_memalign", .call = CALL_POSIX_MEMALIGN },
	{ "aligned_alloc", .call = CALL_MEMALIGN },
	{ "memalign", .call = CALL_MEMALIGN },
	{ "valloc", .call = CALL_MALLOC },
	{ "rallocx", .call = CALL_REALLOC },
	{ "dallocx", .call = CALL_FREE },
	{ "free_sized", .call = CALL_FREE },
	{ "free_aligned_sized", .call = CALL_FREE },
	{ "mi_malloc_aligned", .call = CALL_MALLOC },
	{ "mi_zalloc", .call = CALL_MALLOC },
	{ "mi_zalloc_aligned", .call = CALL_MALLOC },
	{ "mi_realloc_aligned", .call = CALL_REALLOC },
	{ "mi_new_nothrow", .call = CALL_NEW },
	{ "mi_new_aligned_nothrow", .call = CALL_NEW },
	{ "_exit", .role = ROLE_EXIT },
	{ "_ZN11AllocTracer27send_allocation_in_new_tlabEP5KlassP*", .role = ROLE_JVM },
	{ "_ZN11AllocTracer28send_allocation_outside_tlabEP5KlassP*", .role = ROLE_JVM },
	{ "_ZN11AllocTracer33send_allocation_in_new_tlab_eventE11KlassHandleP*", .role = ROLE_JVM },
	{ "_ZN11AllocTracer34send_allocation_outside_tlab_eventE11KlassHandleP*",
	  .role = ROLE_JVM },
	{ "gnu_get_libc_version", .role = ROLE_MARK },
	{ "_int_malloc", .role = ROLE_MARK },
};

struct found {
	uint64_t rank, address; /* the first is its index among the known */
};

struct reading {
	struct allocators *allocators;
	struct heap_file *file;
	VEC(struct found) functions;
	struct map probed; /* offsets */
	bool has_malloc;
};

static bool is_named(const char *symbol, const char *name)
{
	size_t length = strcspn(name, "*");

	return !strncmp(symbol, name, length) &&
	       (name[length] ? !strchr(symbol, '.') : !symbol[length] || symbol[length] == '@');
}

static void note_allocator(struct reading *reading, const struct known *function,
			   const char *prefix)
{
	enum wire_allocator *allocator = &reading->file->allocator;
	bool is_malloc = text_equal(function->name, "malloc");

	reading->has_malloc |= is_malloc;
	if (text_equal(function->name, "mallocx"))
		*allocator = ALLOCATOR_JEMALLOC;
	else if (is_malloc && text_equal(prefix, "tc_"))
		*allocator = ALLOCATOR_TCMALLOC;
	else if (is_malloc && text_equal(prefix, "mi_"))
		*allocator = ALLOCATOR_MIMALLOC;
	else if (function->role == ROLE_MARK && !*allocator)
		*allocator = ALLOCATOR_GLIBC;
}

static void consider(void *context, const char *name, const GElf_Sym *symbol)
{
	struct reading *reading = context;

	if (GELF_ST_TYPE(symbol->st_info) != STT_FUNC || !symbol->st_size)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		for (size_t rank = 0; text_starts(name, prefixes[i]) && rank < ARRAY_SIZE(known);
		     rank++) {
			if (!is_named(name + strlen(prefixes[i]), known[rank].name))
				continue;
			note_allocator(reading, &known[rank], prefixes[i]);
			vec_push(&reading->functions, { rank, symbol->st_value });
		}
	}
}

static void add_probe(struct allocators *allocators, struct probe_list *list,
		      struct heap_file *file, const char *program, struct probe probe)
{
	file->path = file->path ?: alloc_printf("/proc/self/fd/%d", file->fd);
	probe.program = programs_find(allocators->programs, program);
	probe.path = file->path;
	if (probe.offset)
		vec_push(list, probe);
}

static void add_call(struct reading *reading, enum wire_call call, uint64_t offset)
{
	struct allocators *allocators = reading->allocators;
	struct heap_file *file = reading->file;
	struct probe_place place = arch_cheap_probe(
		file->fd, offset,
		call == CALL_FREE || call == CALL_MALLOC ? NEEDS_FIRST_ARGUMENT : NEEDS_ARGUMENTS);
	struct probe probe = { .offset = place.offset };

	file->allocators |= 1U << file->allocator;
	file->has_new |= call == CALL_NEW;
	if (call == CALL_NEW) {
		add_probe(allocators, &allocators->in_bursts, file, "on_heap_new", probe);
		return;
	}
	if (call != CALL_FREE)
		add_probe(allocators, &allocators->in_bursts, file, "on_heap_return",
			  (struct probe){ .offset = place.offset, .is_return = true });
	probe.cookie = HEAP_COOKIE(call, file->allocator, place.first_word);
	add_probe(allocators, &allocators->in_bursts, file, "on_heap_call", probe);
}

static void add_function(struct reading *reading, const struct known *function, uint64_t offset)
{
	struct allocators *allocators = reading->allocators;
	struct heap_file *file = reading->file;
	const struct probe plain = {
		.offset = arch_cheap_probe(file->fd, offset, NEEDS_ARGUMENTS).offset
	};
	/* Those of libstdc++ call malloc and free. */
	bool is_wrapper = *function->name == '_' && file->allocator <= ALLOCATOR_GLIBC;

	if (function->role == ROLE_MARK || map_get(&reading->probed, offset))
		return;
	map_set(&reading->probed, offset, true);
	if (function->role == ROLE_JVM) {
		file->allocators |= 1U << ALLOCATOR_JVM;
		add_probe(allocators, &allocators->in_bursts, file, "on_heap_jvm", plain);
	} else if (function->role == ROLE_EXIT) {
		add_probe(allocators, &allocators->always, file, "on_heap_exit", plain);
	} else if (reading->has_malloc && !is_wrapper &&
		   !(file->allocator > ALLOCATOR_GLIBC && arch_is_thunk(file->fd, offset))) {
		add_call(reading, function->call, offset);
	}
}

static void consider_go(void *context, const struct function_entry *function)
{
	struct reading *reading = context;
	struct heap_file *file = reading->file;
	const char *obstacle;

	if (!text_equal(function->symbol, GO_SLOW_PATH) || file->allocators >> ALLOCATOR_GO & 1)
		return;
	file->allocators |= 1U << ALLOCATOR_GO;
	add_probe(reading->allocators, &reading->allocators->in_bursts, file, "on_heap_go",
		  (struct probe){ .offset = arch_probe_offset(file->fd, function->offset,
							      function->size_bytes, &obstacle) });
}

/* A stripped program names its functions only in Go's own table. */
static void read_go(struct reading *reading, Elf *elf)
{
	struct error ignored;
	GElf_Shdr header;
	CLEANUP(binary_cleanup)
	struct binary *binary =
		section_named(elf, ".go.buildinfo", &header)
			? binary_open(reading->file->fd, NULL, &runtimes_inspector, &ignored)
			: NULL;

	if (binary)
		binary_each_function(binary, consider_go, reading);
}

/* Of an address in a segment of code, or 0. */
static uint64_t code_offset(Elf *elf, uint64_t address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    address - segment.p_vaddr < segment.p_filesz)
			return address - segment.p_vaddr + segment.p_offset;
	return 0;
}

static void read_file(struct allocators *allocators, struct heap_file *file)
{
	struct reading reading = { allocators, .file = file };
	Elf *elf = elf_begin(file->fd, ELF_C_READ, NULL);
	GElf_Ehdr header;

	if (gelf_getehdr(elf, &header) && header.e_machine == ARCH_ELF_MACHINE) {
		elf_each_symbol(elf, consider, &reading);
		vec_sort(&reading.functions, vec_compare_keys);
		vec_each (function, &reading.functions)
			if (code_offset(elf, function->address))
				add_function(&reading, &known[function->rank],
					     code_offset(elf, function->address));
		read_go(&reading, elf);
	}
	elf_end(elf);
	vec_free(&reading.functions);
	map_free(&reading.probed);
}

/* Takes the descriptor, and leaves it open only if the file has probes. Returns NULL for none. */
static struct heap_file *learn_file(struct allocators *allocators, int fd, dev_t device,
				    uint64_t inode)
{
	AUTO_CLOSE int owned = fd;

	if (fd < 0 || allocators->open_files == MAX_OPEN_FILES)
		return NULL;

	struct heap_file *file =
		intern_row(&allocators->file_keys, &allocators->files, device, inode);

	if (file->inode)
		return file;
	*file = (struct heap_file){ inode, .fd = fd };
	read_file(allocators, file);
	file->fd = file->path ? take_fd(&owned) : -1;
	allocators->open_files += file->fd >= 0;
	return file;
}

void allocators_expect(struct allocators *allocators, char *const *command)
{
	CLEANUP(intern_free) struct intern paths = {};
	struct stat status;

	needed_by_command(command, &paths);
	for (uint32_t id = 1; id <= paths.members.count; id++)
		if (!stat(intern_get(&paths, id), &status))
			learn_file(allocators, open_regular(NULL, intern_get(&paths, id)),
				   status.st_dev, status.st_ino);
}

static int open_mapped(pid_t tgid, const struct mapped_code *code, struct stat *status)
{
	return code->inode ? mapped_file_open(&(struct space){ .tgid = tgid }, tgid, code, status)
			   : -1;
}

static struct heap_file *file_of(struct allocators *allocators, pid_t tgid,
				 const struct mapped_code *code)
{
	struct stat status = {};
	uint32_t id = intern_find(&allocators->file_keys, (uint64_t[]){ code->device, code->inode },
				  2 * sizeof(uint64_t));

	if (id)
		return &allocators->files.items[id - 1];

	int fd = open_mapped(tgid, code, &status);

	return learn_file(allocators, fd, status.st_dev, status.st_ino);
}

struct visit {
	struct allocators *allocators;
	pid_t tgid;
	struct allocator_set set;
	uint64_t return_address;
	bool is_probed;
};

static void visit_mapping(void *context, const struct mapped_code *code)
{
	struct visit *visit = context;
	const struct heap_file *file = file_of(visit->allocators, visit->tgid, code);

	if (!file)
		return;
	visit->set.allocators |= file->allocators;
	if (file->has_new)
		visit->set.of_new = file->allocator;
	if (file->allocator == ALLOCATOR_JEMALLOC)
		visit->set.jemalloc_inode = code->inode;
}

struct allocator_set allocators_visit(struct allocators *allocators, pid_t tgid)
{
	struct visit visit = { allocators, .tgid = tgid };

	elf_version(EV_CURRENT);
	process_each_code("", tgid, visit_mapping, &visit);
	return visit.set;
}

static void probe_call_site(void *context, const struct mapped_code *code)
{
	struct visit *visit = context;
	struct allocators *allocators = visit->allocators;
	uint64_t into = visit->return_address - code->start;
	struct heap_file *file =
		into < code->end - code->start ? file_of(allocators, visit->tgid, code) : NULL;
	struct stat status;
	bool is_new;

	if (!file || allocators->call_sites.members.count == MAX_CALL_SITES)
		return;
	if (file->fd < 0 && allocators->open_files < MAX_OPEN_FILES) {
		file->fd = open_mapped(visit->tgid, code, &status);
		allocators->open_files += file->fd >= 0;
	}

	uint64_t offset = arch_cheap_probe(file->fd, code->offset + into, NEEDS_RESULT).offset;

	visit->is_probed = offset;
	if (!offset)
		return;
	intern_add(&allocators->call_sites, (uint64_t[]){ (uint64_t)file->fd, offset },
		   2 * sizeof(uint64_t), &is_new);
	if (is_new)
		add_probe(allocators, &allocators->in_bursts, file, "on_heap_return",
			  (struct probe){ .offset = offset });
}

bool allocators_add_call_site(struct allocators *allocators, pid_t tgid, uint64_t return_address)
{
	struct visit visit = { allocators, tgid, .return_address = return_address };

	process_each_code("", tgid, probe_call_site, &visit);
	return visit.is_probed;
}

void allocators_release(struct allocators *allocators)
{
	vec_each (file, &allocators->files) {
		cleanup_fd(&file->fd);
		free(file->path);
	}
	vec_free(&allocators->files);
	vec_free(&allocators->in_bursts);
	vec_free(&allocators->always);
	intern_free(&allocators->file_keys);
	intern_free(&allocators->call_sites);
}
