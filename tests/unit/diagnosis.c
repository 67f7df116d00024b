/*
 * Verdicts on edited recordings: the faults that cannot be injected, and the shapes that a fleet
 * can have.
 */
#include <glob.h>
#include <math.h>

#include "analysis/comparison.h"
#include "analysis/diagnose.h"
#include "analysis/verdicts.h"
#include "base/random.h"
#include "base/statistics.h"
#include "render/diagnosis/formats.h"
#include "support/shell.h"
#include "unit/edit.h"

static struct diagnosis *diagnosis;
static const char *page;

static void leave(void)
{
	diagnosis_free(TAKE(diagnosis));
	scratch_leave();
}

TestSuite(diagnosis, .init = scratch_enter, .fini = leave, .timeout = 300);

static void diagnose(void)
{
	CLEANUP(globfree) glob_t files = {};
	struct error err = {};
	char *text;
	size_t size;

	diagnosis_free(diagnosis);
	diagnosis = diagnosis_new();
	glob("*.data", 0, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++)
		diagnosis_add(diagnosis, files.gl_pathv[i]);
	cr_assert_eq(diagnosis_finish(diagnosis, &err), 0, "%s", err.message);

	FILE *out = open_memstream(&text, &size);

	for (const struct diagnosis_format *format = diagnosis_formats; format->name; format++)
		format->render(out, diagnosis);
	fclose(out);
	page = keep(text);
}

/* Their costs differ by up to 4%. */
static void make_peers(const char *stem, int count, struct edit edit)
{
	double cpu = edit.cpu ?: 1;

	for (int i = 0; i < count; i++) {
		edit.cpu = cpu * (1 + 0.02 * (i % 5 - 2));
		make_node(fmt("%s%d", stem, i), edit);
	}
}

/* Such as "a cpu-slow, b cpu-throttled+cpu-slow". */
static void assert_findings(const char *expected)
{
	const char *found = "";

	diagnose();
	vec_each (node, &diagnosis->nodes)
		vec_each (cause, &node->causes)
			found = cause == node->causes.items
					? fmt("%s%s%s %s", found, *found ? ", " : "", node->name,
					      verdict_name(cause->verdict))
					: fmt("%s+%s", found, verdict_name(cause->verdict));
	cr_assert_str_eq(found, expected, "found '%s', not '%s':\n%.5000s", found, expected, page);
}

static void assert_verdict(struct edit edit, const char *verdict)
{
	make_node("a", edit);
	assert_findings(*verdict ? fmt("a %s", verdict) : "");
}

Test(diagnosis, the_slow_consumer_among_fifty)
{
	make_peers("peer", 49, (struct edit){});
	assert_verdict((struct edit){ .cpu = 1.85, .load = 0.87, .integer = 1.8 }, "cpu-slow");

	const struct standing *slowdown = &diagnosis->nodes.items[0].slowdown;

	assert_near(slowdown->ratio, 1.85, 0.02);
	assert_between(1.85, slowdown->low, slowdown->high);
	assert_near(slowdown->high / slowdown->low, 1.42, 0.03);
	assert_has(page, "a against 49 peers");
	assert_has(page, "the build IDs are the same");
}

Test(diagnosis, hardware_is_blamed_only_on_direct_evidence)
{
	make_peers("peer", 5, (struct edit){});
	assert_verdict((struct edit){ .cpu = 1.8, .has_no_probes = true }, "inconclusive");
	assert_has(page, "record --comm consumer --probe -d 30 -o a.data");
	assert_verdict((struct edit){ .cpu = 1.8 }, "inconclusive");
	assert_verdict((struct edit){ .integer = 1.8 }, "");
	assert_verdict((struct edit){ .cpu = 1.8, .memory = 2 }, "memory-slow");
	assert_verdict((struct edit){ .cpu = 1.8, .steal_percent = 20 }, "cpu-stolen");
	assert_verdict(
		(struct edit){ .cpu = 1.8, .steal_percent = 20, .integer = 1.5, .memory = 2 },
		"cpu-stolen");
}

Test(diagnosis, interrupts_are_not_blamed_for_a_function_of_the_program)
{
	make_peers("peer", 5, (struct edit){});
	assert_verdict((struct edit){ .cpu = 1.6, .irq_percent = 20 }, "interrupt-load");
	assert_verdict((struct edit){ .cpu = 1.6, .irq_percent = 20, .function = "parse" },
		       "work-differs");
}

Test(diagnosis, a_busy_disk_is_not_a_slow_one)
{
	make_peers("peer", 5, (struct edit){});
	assert_verdict((struct edit){ .disk = 200 }, "disk-slow");
	assert_verdict((struct edit){ .disk = 200, .traffic = 100 }, "inconclusive");
	assert_has(page, "also busier");
}

Test(diagnosis, a_build_is_blamed_only_where_the_time_is)
{
	make_peers("peer", 5, (struct edit){});
	assert_verdict((struct edit){ .build = "abcd" }, "");
	assert_verdict((struct edit){ .build = "abcd", .cpu = 1.6, .function = "parse" },
		       "software-differs");
	assert_verdict((struct edit){ .build = "abcd", .cpu = 1.6, .integer = 1.6 }, "cpu-slow");
	assert_verdict((struct edit){ .cpu = 1.6, .function = "parse" }, "work-differs");
}

Test(diagnosis, counters_tell_more_work_from_stalls)
{
	make_peers("peer", 5, (struct edit){ .instructions = 1 });
	assert_verdict((struct edit){ .cpu = 1.6, .instructions = 1.6 }, "work-differs");
	assert_verdict((struct edit){ .cpu = 1.6, .instructions = 1 }, "inconclusive");
	assert_has(page, "it stalls more");
}

Test(diagnosis, several_slow_nodes_and_two_faults_on_one)
{
	make_peers("peer", 4, (struct edit){});
	make_node("a", (struct edit){ .cpu = 1.6, .integer = 1.6 });
	make_node("b", (struct edit){ .cpu = 1.6, .integer = 1.6, .throttled = 2 });
	make_node("c", (struct edit){ .cpu = 2.5, .integer = 1.5, .function = "parse" });
	assert_findings("a cpu-slow, b cpu-throttled+cpu-slow, c work-differs+cpu-slow");
	cr_assert_eq(diagnosis->nodes.items[0].peer_count, 4);
}

Test(diagnosis, one_bad_core)
{
	make_peers("peer", 5, (struct edit){ .second_core = 1 });
	assert_verdict((struct edit){ .second_core = 2 }, "cpu-slow");
	assert_has(page, "1 of its 2 cores is slower (1)");
}

Test(diagnosis, each_type_of_machine_has_its_own_peers)
{
	const struct edit old = { .model = "old", .cpu = 1.7, .integer = 1.7 };

	make_peers("new", 8, (struct edit){});
	assert_verdict(old, "cpu-slow");
	assert_has(page, "another model of CPU");
	make_peers("old", 3, old);
	assert_findings("");
	assert_verdict((struct edit){ .model = "old", .cpu = 2.7, .integer = 2.7 }, "cpu-slow");
	assert_near(diagnosis->nodes.items[0].slowdown.ratio, 1.6, 0.05);
}

Test(diagnosis, lengths_and_rates_need_not_match)
{
	make_peers("peer", 4, (struct edit){});
	assert_verdict((struct edit){ .cut_s = 2.7, .rate_hz = 49 }, "");
	assert_verdict((struct edit){ .cut_s = 1.7, .cpu = 1.7, .integer = 1.7 }, "cpu-slow");
}

Test(diagnosis, too_little_evidence_is_not_health)
{
	make_peers("peer", 4, (struct edit){});
	assert_verdict((struct edit){ .cut_s = 1.2 }, "inconclusive");
	assert_has(page, "record it and its peers for longer");
	cr_assert_eq(diagnosis->nodes.items[1].peer_count, 3);
}

Test(diagnosis, an_idle_fleet_is_not_healthy)
{
	make_peers("peer", 2, (struct edit){ .load = 1e-9 });
	assert_findings("peer0 inconclusive, peer1 inconclusive");
	assert_has(page, "2 nodes: all idle");
}

Test(diagnosis, steal_needs_an_effect_and_may_be_shared)
{
	make_peers("peer", 4, (struct edit){});
	assert_verdict((struct edit){ .steal_percent = 30 }, "");
	make_peers("peer", 4, (struct edit){ .steal_percent = 30 });
	assert_verdict((struct edit){ .steal_percent = 30, .cpu = 1.6, .function = "parse" },
		       "work-differs");
	assert_has(page, "The whole fleet loses");
	vec_each (ruling, &diagnosis->nodes.items[0].ruled_out)
		cr_assert_neq(ruling->verdict, VERDICT_CPU_STOLEN);
}

Test(diagnosis, the_worst_comes_first_with_commands_that_run)
{
	make_peers("peer", 4, (struct edit){});
	make_node("a b'$x", (struct edit){ .cpu = 1.6, .function = "parse" });
	make_node("z", (struct edit){ .throttled = 5 });
	diagnose();
	cr_assert_lt(strstr(page, "z against"), strstr(page, "a b'$x against"));
	cr_assert_lt(strstr(page, "\nNext "), strstr(page, "\nEvidence "));

	const char *command = strchr(diagnosis->nodes.items[0].causes.items[0].next_step, '`') + 1;

	assert_has(must(fmt("%.*s", (int)strcspn(command, "`"), command)).out, "parse");
	assert_lacks(must("ebprof diagnose .").out, "no I/O limit held it");
	assert_has(must("ebprof diagnose --ruled-out .").out, "no I/O limit held it");
}

Test(diagnosis, load_is_not_slowness)
{
	make_peers("peer", 4, (struct edit){});
	assert_verdict((struct edit){ .load = 1.6 }, "more-load");
	assert_verdict((struct edit){ .load = 0.5 }, "less-load");
	assert_verdict((struct edit){ .load = 0.2, .cpu = 1.6 }, "less-load");
	assert_verdict((struct edit){ .load = 1e-9 }, "less-load");
	assert_has(page, "it is idle");
}

Test(diagnosis, two_nodes)
{
	make_node("peer", (struct edit){});
	assert_verdict((struct edit){ .cpu = 1.6, .load = 0.6, .integer = 1.6 }, "cpu-slow");
	assert_has(page, "normal variation between nodes is unknown");
	assert_verdict((struct edit){ .load = 1e-9 }, "less-load, peer inconclusive");
	assert_has(page, "no other node is at work");
}

/* Without work to divide by, three seconds are too noisy to show that the peers are healthy. */
Test(diagnosis, without_work_costs_are_for_each_second)
{
	make_peers("peer", 4, (struct edit){ .has_no_work = true });
	make_node("a", (struct edit){ .has_no_work = true, .integer = 1.6 });
	diagnose();
	cr_assert_eq(node_verdict(diagnosis->nodes.items), VERDICT_CPU_SLOW);
	make_node("a", (struct edit){ .has_no_work = true, .load = 1.6 });
	diagnose();
	cr_assert_eq(node_verdict(diagnosis->nodes.items), VERDICT_INCONCLUSIVE);
	assert_has(page, "it takes more time (on CPU)");
	assert_has(page, "Work was not measured");
}

/* Normal variation is a tenth here, so some of the nodes pass the least effect by chance alone. */
Test(diagnosis, a_large_noisy_fleet_raises_no_alarm)
{
	uint64_t seed = 5;

	for (int i = 0; i < 150; i++)
		make_node(fmt("peer%d", i),
			  (struct edit){ .cpu = exp(0.1 * normal_threshold((i + 0.5) / 150)),
					 .load = random_between(&seed, 0.9, 1.1) });
	assert_findings("");
	assert_verdict((struct edit){ .cpu = 1.7, .integer = 1.7 }, "cpu-slow");
}

Test(diagnosis, an_unreadable_file_is_named_and_skipped)
{
	make_node("a", (struct edit){});
	must("echo text >b.data && echo text >notes.txt && cp a.data a.data.old");
	assert_fails("ebprof diagnose . a.data", 1, "only one could be read");
	must("cp a.data c.data && head -c 3000 a.data >d.data");

	struct result result = must("ebprof diagnose . missing.data");

	assert_has(result.out, "./b.data is not an ebprof recording");
	assert_has(result.err, "missing.data");
	assert_has(result.out, "2 nodes: all healthy");
	assert_lacks(result.out, "notes.txt");
}

Test(diagnosis, names_stay_text)
{
	make_peers("peer", 2, (struct edit){});
	make_node("a\033[2J\xff", (struct edit){ .load = 2, .model = "\033[H" });
	assert_findings("a\\x1b[2J\\xff more-load");
	cr_assert_null(strchr(page, '\033'));
	cr_assert_null(strchr(must("ebprof compare a*.data peer0.data").out, '\033'));
}

Test(diagnosis, a_comparison_is_for_each_unit_of_work)
{
	struct error err = {};

	make_node("before", (struct edit){});
	make_node("after",
		  (struct edit){ .cpu = 1.5, .load = 0.5, .function = "parse", .model = "other" });

	CLEANUP(comparison_cleanup)
	struct comparison *comparison = comparison_new(
		(const char *[]){ "before.data", "after.data" }, BASIS_BEST, false, &err);
	const struct difference *first = comparison->functions.items;

	assert_near(comparison->cpu_ratio, 1.5, 0.01);
	cr_assert_str_eq(first->name, "parse");
	cr_assert_gt(difference_size(first), first->margin);
	cr_assert_eq(comparison->facts.count, 1);
	cr_assert_str_eq(comparison->facts.items[0].value[AFTER], "other");
}
