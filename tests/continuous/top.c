/* ebprof top: in a pipe, and on a terminal that tmux emulates. */
#include "support/server.h"

#define TMUX   "tmux -S socket -f /dev/null "
#define SCREEN TMUX "capture-pane -p"

SCRATCH_SUITE(top);

static void await_screen(const char *pattern)
{
	cr_assert_eq(run(fmt("for i in $(seq 400); do " SCREEN
			     " | grep -qE -- '%s' && exit; sleep 0.05; done; false",
			     pattern))
			     .status,
		     0, "no '%s' on:\n%s", pattern, must(SCREEN).out);
}

static void press(const char *keys, const char *pattern)
{
	must(fmt(TMUX "send-keys %s", keys));
	await_screen(pattern);
}

static void open_top(const char *arguments)
{
	must(fmt(
		"cat >session <<'END'\nstty -g >before\nsh -c 'echo $$ >pid; exec \"$@\"' sh ebprof top --interval 0.5 -F 999 %s\n"
		"status=$?\nstty -g >after\necho ended $status\nsleep 200\nEND",
		arguments));
	must("SHELL=/bin/sh " TMUX "new-session -d -x 100 -y 30 'sh session'");
	defer(TMUX "kill-server");
	await_screen("[0-9]+ samples");
}

static void assert_restored(int status)
{
	await_screen(fmt("ended %d$", status));
	must("cmp before after");
	cr_assert_str_eq(
		must(TMUX "display -p '#{alternate_on} #{cursor_flag} #{keypad_flag}'").out,
		"0 1 0");
}

Test(top, a_pipe_gets_plain_rounds)
{
	const char *rounds = must(fmt("ebprof top --interval 0.5 -F 999 -n 2 -p %d | tee rounds",
				      start("shares 200").pid))
				     .out;

	assert_lacks(rounds, "\033");
	cr_assert_str_eq(must("grep -c ' samples, 0 lost' rounds").out, "2");
	each_line (share, must("awk '$4 == \"parse\" { print $2 }' rounds").out)
		assert_near(strtod(share, NULL), 70, 12);
	assert_has(rounds, "parse");
	must("test ! -e ebprof.data");
}

Test(top, keys_sort_filter_show_callers_pause_and_save)
{
	open_top(fmt("-p %d", start("shares 200").pid));
	await_screen("self\\*");
	press("s", "total\\*");
	press("/ CHECKS Enter", "checksum");
	assert_lacks(must(SCREEN).out, "compress");
	press("Enter", "[678][0-9]\\.[0-9]% .* parse");
	await_screen("[234][0-9]\\.[0-9]% .* compress");
	press("Left Left 2", "runqueue +disk");
	press("p", "PAUSED");

	const char *paused = must(SCREEN).out;

	must("sleep 1.2");
	cr_assert_str_eq(must(SCREEN).out, paused);
	press("w", "Saved ebprof.data");
	assert_near(percent_of(report_json(""), "parse", "total"), 70, 8);
	must(TMUX "send-keys q");
	assert_restored(0);
}

Test(top, waits_and_peers_survive_any_size)
{
	int slow = start_server("tcp", 20), fast = start_server("tcp", 0);

	open_top(fmt("client block 10000 tcp:%d tcp:%d", slow, fast));
	press("3", "peer in await_reply");
	press("4", fmt("[0-9] ms .* 127.0.0.1:%d", slow));
	each_line (size, "1 -y 1\n20 -y 5\n200 -y 60")
		must(fmt(TMUX "resize-window -x %s && " TMUX "send-keys Down End && sleep 0.2",
			 size));
	await(SCREEN " | sed -n 60p | grep -q 'q quit'");
	must(TMUX "send-keys q");
	assert_restored(0);
}

Test(top, any_end_restores_the_terminal)
{
	static const struct {
		const char *command;
		int status;
	} ends[] = {
		{ "kill -TERM $(cat pid)", 0 },
		{ "ulimit -c 0; kill -ABRT $(cat pid)", 134 },
		{ "kill $(cat target)", 0 },
	};

	must(fmt("echo %d >target", start("sleep 200").pid));
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		run(TMUX "kill-server; while " TMUX "has-session; do sleep 0.05; done");
		open_top("--cpu-only -p $(cat target)");
		must(ends[i].command);
		assert_restored(ends[i].status);
	}
}

Test(top, a_name_stays_text)
{
	must("cp $(which shares) \"$(printf 'a\\033]2;x\\007b')\"");
	open_top("./a*b 200");
	press("2", "% +[0-9]+ +a.*2;x.*b");
	cr_assert_str_neq(must(TMUX "display -p '#{pane_title}'").out, "x");
}
