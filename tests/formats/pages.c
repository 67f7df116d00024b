/* The pages, the pictures and the trace, in real browsers. browse.js runs the scenarios. */
#include "support/disk.h"
#include "support/server.h"

SCRATCH_SUITE(pages);

static void browse_in(const char *browsers, const char *scenarios)
{
	must(fmt("HOME=$PWD node \"$SOURCES\"/../../formats/browse.js %s %s", browsers, scenarios));
}

static void browse(const char *scenarios)
{
	browse_in("chromium,firefox-esr", scenarios);
}

Test(pages, the_report_zooms_searches_inverts_and_follows_the_timeline)
{
	must("ebprof record --calls job sh -c 'family job 1 0.6; sleep 0.3; exec shares 1'");
	must("ebprof report -o page.html");
	browse("report:page.html");
}

Test(pages, the_report_says_why_threads_wait_and_has_the_figures_of_the_text)
{
	must(fmt("ebprof record sh -c 'locks mutex 1.5 && client block 5 tcp:%d tcp:%d'",
		 start_server("tcp", 50), start_server("tcp", 0)));
	must("ebprof report -o page.html && ebprof report --from 0.2 --to 1.2 --focus hold_ --only-mine -o part.html");
	browse("causes:page.html choosing:page.html filtered:part.html");
	browse_in("chromium", "figures:page.html");
}

/* Stacks are drawn from among many waits here, and then fitted to the totals. */
Test(pages, the_figures_of_a_program_that_waits_all_the_time)
{
	must(fmt(
		"ebprof record sh -c 'bounce 1 & disk write /dev/%s 3000; wait' && ebprof report -o page.html",
		fast_disk()));
	browse_in("chromium", "figures:page.html disks:page.html");
}

/* The JVM has long C++ names, and javac has long Java ones. */
Test(pages, long_names_at_every_width)
{
	must("ebprof record --cpu-only -o before.data javac -d . $SOURCES/Work.java && ebprof record javac -g -d . $SOURCES/Work.java");
	must("ebprof report -o page.html && ebprof compare --per run before.data ebprof.data -o compare.html");
	browse("layout:page.html unequal:compare.html");
}

Test(pages, names_stay_text_in_every_one)
{
	must("printf '#include \"work.h\"\\nDISTINCT void f(void) __asm__(\"</script><img src=x onerror=alert(1)>&\\357\\277\\277\"); void f(void) { burn(0.6); } int main() { f(); }' >odd.c");
	must("clang -O2 -I \"$SOURCES\"/.. odd.c -o '<b>' && ebprof record --node '</title><img src=x>' './<b>' && ebprof record -o other.data shares 0.6");
	must("ebprof report -o report.html && ebprof report -o report.svg && ebprof diagnose ebprof.data other.data -o diagnose.html");
	must("ebprof compare other.data ebprof.data -o compare.html && ebprof compare other.data ebprof.data -o compare.svg");
	browse("names:report.html names:report.svg names:compare.html names:compare.svg names:diagnose.html");
}

Test(pages, an_empty_recording_and_several_at_once)
{
	must("ebprof record --cpu-only -F 1 true && ebprof report -o empty.html && ebprof report -o empty.svg && ebprof record -o a.data shares 0.2");
	must("ebprof report a.data ebprof.data -o both.html && ebprof compare ebprof.data ebprof.data -o same.html");
	browse("loads:empty.html loads:empty.svg loads:both.html loads:same.html");
}

Test(pages, the_comparison_and_the_diagnosis)
{
	must("for i in 1 2 3; do lab-node healthy peer$i.data -d 1.5 -F 499 || exit; done; lab-node work-differs slow.data -d 1.5 -F 499");
	must("ebprof compare peer1.data slow.data -o compare.html && ebprof diagnose . -o diagnose.html");
	must("mkdir many && for i in $(seq 29); do cp \"$SOURCES\"/../../samples/format-1-node.data many/$i.data; done && echo 1 >count && lab-node healthy many/uncounted.data -d 1 --work file:$PWD/count && ebprof diagnose many -o fleet.html");
	browse("compare:compare.html diagnose:diagnose.html fleet:fleet.html");
}

Test(pages, the_trace_has_states_samples_and_counters)
{
	must("ebprof record sh -c 'waits 1; exec shares 0.3' && ebprof report -o waits.trace.json");
	browse_in("chromium", "trace:waits.trace.json");
}
