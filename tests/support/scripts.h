/* The interpreters that the tests run, and a script for each whose profile is known. */
#pragma once

/*
 * The program of a version that scripts/runtimes has installed, such as ("ruby", "3.4"). Outside
 * CI, the test is skipped if that is not there.
 */
const char *runtime_program(const char *language, const char *version);

/* Each records its language's `work` with that command, and checks its stacks and times. */
void check_python(const char *interpreter);
void check_ruby(const char *interpreter);
void check_php(const char *interpreter);
void check_node(const char *interpreter);

/* Of all the samples, those that are cut, or that lack a script's function or its name. */
#define NOT_WHOLE                                                                                  \
	"^[^;]*;\\[truncated\\]|\\[(js|ruby|php|python|anonymous|unread [A-Za-z]+ frames)\\]"
