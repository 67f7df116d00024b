#include "render/profile/memory_text.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "render/common/paragraph.h"

#define MAX_LIBRARIES 12
#define MAX_PACKAGES  40
#define MAX_SITES     12
/* A range that is wider than this says little of the size. */
#define VAGUE_RATIO 3

static void print_growth_row(FILE *out, const struct accounts *accounts,
			     const struct library_growth *row)
{
	for (size_t kind = 0; kind < MEMORY_KIND_COUNT; kind++)
		fprintf(out, " %11s", bytes_text((double)row->bytes[kind]).text);
	if (accounts->libraries_are_packages)
		fprintf(out, " %13s", bytes_text((double)row->total_bytes).text);
	fprintf(out, "  %s\n", row->module);
}

void print_memory(FILE *out, const struct accounts *accounts)
{
	bool by_package = accounts->libraries_are_packages;
	size_t most = by_package ? MAX_PACKAGES : MAX_LIBRARIES;
	struct library_growth all = { "in all", .total_bytes = SUM(accounts->grown_bytes) };

	memcpy(all.bytes, accounts->grown_bytes, sizeof(all.bytes));
	fprintf(out, "\nResident memory grew by %s, counting what was given back later.\n",
		bytes_text((double)all.total_bytes).text);
	fprintf(out, " %11s %11s %11s %11s%s\n", "anonymous", "file-backed", "shared", "copied",
		by_package ? "  with callees  package" : "  faulted in by");
	for (size_t i = 0; i < MIN(accounts->libraries.count, most); i++)
		print_growth_row(out, accounts, &accounts->libraries.items[i]);
	print_more(out, most, accounts->libraries.count, by_package ? "packages" : "modules");
	print_growth_row(out, accounts, &all);
}

static struct quantity range_text(const struct heap_account *heap,
				  const struct heap_estimate *estimate, enum heap_figure figure)
{
	struct byte_range range = heap_range(heap, estimate);
	bool has_buffers = figure == HEAP_ALLOCATED &&
			   (heap->kind_bytes[HEAP_JAVA] || heap->kind_bytes[HEAP_GO]);
	struct quantity text = has_buffers ? (struct quantity){ "to whole buffers" }
					   : (struct quantity){ "exact" };

	if (range.most > range.least)
		snprintf(text.text, sizeof(text.text), "%.16s to %.16s",
			 bytes_text(range.least).text, bytes_text(range.most).text);
	return estimate->samples ? text : (struct quantity){};
}

static bool is_vague(const struct heap_estimate *estimate)
{
	return estimate->most_bytes > VAGUE_RATIO * estimate->least_bytes;
}

static void put_coverage(FILE *out, const struct heap_account *heap)
{
	if (!heap->processes)
		fputs("Leaks are written as a recording ends, and this one was cut short. ", out);
	else if (!heap->gaps)
		fputs("The probes were on throughout, so every free was seen. ", out);
	else
		fprintf(out,
			"To keep within their budget, the probes were on in %" PRIu64
			" burst%s, for %.2g%% of the CPU time. A block counts as not freed only if it was found intact afterwards; --heap-budget 100 sees every call, and can slow a program a hundredfold. ",
			heap->gaps, plural(heap->gaps),
			100 * (double)heap->sampled_ns /
				(double)MAX(heap->sampled_ns + heap->unsampled_ns, 1));
}

char *heap_caveats(const struct heap_account *heap)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		alloc_exhausted();
	put_coverage(out, heap);
	if (is_vague(&heap->of[HEAP_ALLOCATED]))
		fputs("The target allocates too fast for its rate to be measured well, so trust the shares and not the sizes. ",
		      out);
	if (heap->kind_bytes[HEAP_JAVA] || heap->kind_bytes[HEAP_GO])
		fprintf(out,
			"Objects of %s are collected, so they count as allocated and never as leaks. ",
			!heap->kind_bytes[HEAP_GO]    ? "Java"
			: heap->kind_bytes[HEAP_JAVA] ? "Java and Go"
						      : "Go");
	fputs("An interpreter's small objects show only as the pools that it takes for them.", out);
	fclose(out);
	return text;
}

static void print_site(FILE *out, const struct heap_account *heap,
		       const struct heap_estimate of[HEAP_FIGURES], enum heap_figure figure,
		       const char *name, const char *caller)
{
	fprintf(out, " %10s  %-22s %8" PRIu64 " %10s", bytes_text(of[figure].bytes).text,
		range_text(heap, &of[figure], figure).text, of[figure].samples,
		bytes_text(of[figure == HEAP_LEAKED ? HEAP_ALLOCATED : HEAP_LEAKED].bytes).text);
	if (figure == HEAP_LEAKED)
		fprintf(out, " %10s", bytes_text(of[HEAP_UNSURE].bytes).text);
	fprintf(out, "  %s%s%s\n", name ?: "[unknown]", caller ? ", under " : "", caller ?: "");
}

static bool has_unexplained_growth(const struct accounts *accounts)
{
	const struct heap_estimate *of = accounts->heap.of;

	return MIN((double)accounts->grown_bytes[MEMORY_ANONYMOUS], of[HEAP_UNSURE].bytes) >
	       VAGUE_RATIO * of[HEAP_LEAKED].bytes + (1 << 20);
}

void print_heap(FILE *out, const struct profile *profile)
{
	const struct heap_account *heap = &profile->accounts.heap;
	enum heap_figure figure = profile->view == VIEW_LEAKS ? HEAP_LEAKED : HEAP_ALLOCATED;
	AUTO_FREE char *caveats = heap_caveats(heap);
	size_t count = 0;

	fputs("Allocators:", out);
	vec_each (allocator, &heap->allocators)
		fprintf(out, " %s,", *allocator);
	fprintf(out, " mmap. Their probes cost the target %s.\n",
		duration_text(heap->overhead_ns).text);
	print_paragraph(out, "", 0, caveats);
	if (figure == HEAP_LEAKED && has_unexplained_growth(&profile->accounts))
		print_paragraph(
			out, "", 0,
			"The target grew by far more than is known not to have been freed, so a leak may be among the unsure bytes. Record for longer, or with a higher --heap-budget.");
	if (figure == HEAP_LEAKED)
		fprintf(out, "\n %10s  %-22s %8s %10s %10s  function\n", "not freed",
			"likely range", "samples", "allocated", "unsure");
	else
		fprintf(out, "\n %10s  %-22s %8s %10s  function\n", "allocated", "likely range",
			"samples", "not freed");
	vec_each (site, &heap->sites)
		if ((site->of[figure].samples || site->of[HEAP_UNSURE].samples) &&
		    count++ < MAX_SITES)
			print_site(out, heap, site->of, figure, site->function, site->caller);
	print_more(out, MAX_SITES, count, "functions");
	print_site(out, heap, heap->of, figure, "in all", NULL);
}
