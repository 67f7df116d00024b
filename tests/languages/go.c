/* Go, unmodified. */
#include "support/go.h"
#include "support/report.h"
#include "support/scripts.h"

SCRATCH_SUITE(go);

/* Newer versions compile their library first, so that is kept. */
static void build(const char *go, const char *arguments)
{
	must(fmt("GOCACHE=$RUNTIMES/go GOPROXY=off CC=gcc CGO_ENABLED=1 %s build %s", go,
		 arguments));
}

Test(go, with_c_and_stripped_too)
{
	static const char *const flags[] = { "", "-ldflags='-s -w'", "-buildmode=pie -ldflags=-s" };

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		build("go", fmt("%s -o work $SOURCES/work.go", flags[i]));
		must("ebprof record ./work");

		const char *folded = report_folded("--no-inline");

		assert_stacks(folded, "inGo", 98,
			      "^work;runtime.goexit;runtime.main;main.main;main.consume;main.inGo");
		assert_stacks(
			folded, "", 35,
			"^work;runtime.goexit;runtime.main;main.main;main.consume;.*runtime.cgocall;runtime.asmcgocall;[^r]");
		assert_stacks(folded, "", 95, "^work;[^[]");
	}
}

Test(go, every_change_of_stack_leads_back)
{
	const char *newest = runtime_program("go", "1.26");
	const char *builds[][2] = {
		{ "go", "" },
		{ "go", "-ldflags='-s -w -extldflags=-static'" },
		{ runtime_program("go", "1.22"), "-ldflags='-s -w'" },
		{ newest, "" },
		{ newest, "-ldflags='-s -w -extldflags=-static'" },
		{ newest, "-buildmode=pie -ldflags='-s -w'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(builds); i++) {
		build(builds[i][0], fmt("%s -o hops $SOURCES/hops.go", builds[i][1]));
		check_hops("./hops");
	}
}

Test(go, a_library_in_python_has_pythons_frames_outside_its_own)
{
	must("printf 'package main\\nimport \"C\"\\nvar sink int\\n//export Spin\\nfunc Spin() { for i := 0; i < 1e6; i++ { sink += i } }\\nfunc main() {}' >spin.go");
	build("go", "-buildmode=c-shared -o go.so spin.go");
	must("ebprof record /usr/bin/python3 -c 'import ctypes, time\ndef call(go):\n while time.thread_time() < 0.6: go.Spin()\ncall(ctypes.CDLL(\"./go.so\"))'");
	assert_stacks(
		report_folded(""), "runtime.cgocallbackg1", 95,
		";_PyEval_EvalFrameDefault;<module>;call;.*;ffi_call;.*;crosscall2;runtime.cgocallback;.*Spin");
}

Test(go, only_mine_hides_the_standard_library_and_dependencies)
{
	must("mkdir -p util vendor/go.example/dep && printf 'module shop\\ngo 1.19\\nrequire go.example/dep v1.0.0\\n' >go.mod\n"
	     "printf '# go.example/dep v1.0.0\\n## explicit\\ngo.example/dep\\n' >vendor/modules.txt\n"
	     "printf 'package dep\\nimport \"sort\"\\n//go:noinline\\nfunc Order(n []int, f func(int, int) bool) { sort.Slice(n, f) }' >vendor/go.example/dep/dep.go\n"
	     "printf 'package util\\nvar sink int\\nfunc Less(a, b int) bool { for i := 0; i < 9999; i++ { sink += i }; return a < b }' >util/util.go\n"
	     "printf 'package main\\nimport (\"go.example/dep\"; \"shop/util\")\\nfunc main() { dep.Order(make([]int, 60000), util.Less) }' >main.go");
	for (int is_stripped = 0; is_stripped < 2; is_stripped++) {
		build("go", is_stripped ? "-ldflags='-s -w' -o shop" : "-o shop");
		must("ebprof record ./shop");
		assert_has(report_folded(""), ";go.example/dep.Order;sort.Slice;");
		assert_stacks(report_folded("--only-mine"), "Less", 98,
			      "^shop;main.main;shop/util.Less$");
		assert_stacks(report_folded("--group package"), "util", 98,
			      "^shop;runtime;main;go.example/dep;sort;shop/util");
		assert_has(must("ebprof annotate shop/util.Less").out, "address  shop/util.Less");
	}
}
