#include "kernel/builds.h"

#include <sys/mman.h>

#include "base/alloc.h"
#include "kernel/skeleton.h"
#include "legacy.skel.h"

_Static_assert(sizeof(struct legacy_bpf__bss) == sizeof(struct ebprof_bpf__bss) &&
		       sizeof(struct legacy_bpf__data) == sizeof(struct ebprof_bpf__data) &&
		       sizeof(struct legacy_bpf__rodata) == sizeof(struct ebprof_bpf__rodata),
	       "both builds have the same global variables");

struct ebprof_bpf *build_open(enum bpf_build build, const char *btf_path)
{
	const struct bpf_object_open_opts options = { .sz = sizeof(options),
						      .btf_custom_path = btf_path };
	struct ebprof_bpf *bpf = alloc_zeroed(1, sizeof(*bpf));
	int result = ebprof_bpf__create_skeleton(bpf);

	if (!result && build == BUILD_LEGACY)
		bpf->skeleton->data = legacy_bpf__elf_bytes(&bpf->skeleton->data_sz);
	result = result ?: bpf_object__open_skeleton(bpf->skeleton, &options);
	if (!result)
		return bpf;
	ebprof_bpf__destroy(bpf);
	errno = -result;
	return NULL;
}

/* They are constants of the program's own file, so the kernel can read them in again. */
static void forget_pages(const char *bytes, size_t size)
{
	size_t page = page_bytes(), skipped = -(uintptr_t)bytes % page;

	madvise((void *)(bytes + skipped), (size - skipped) / page * page, MADV_DONTNEED);
}

void builds_forget(void)
{
	size_t size;
	const void *bytes = ebprof_bpf__elf_bytes(&size);

	forget_pages(bytes, size);
	bytes = legacy_bpf__elf_bytes(&size);
	forget_pages(bytes, size);
}
