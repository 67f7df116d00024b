/* What the tests of installing share. $CHECKOUT is the top of the source. */
#pragma once

#include "support/shell.h"

/* A make that takes nothing from the one that runs the tests. */
#define MAKE "env -u MAKEFLAGS -u MAKELEVEL make --no-print-directory"

/* The prefix is /opt/e, under the test's folder "root". */
#define INSTALL_ARGUMENTS "-C \"$CHECKOUT\" DESTDIR=\"$PWD/root\" PREFIX=/opt/e"
#define INSTALLED         "root/opt/e"

static inline void install(void)
{
	must(MAKE " install " INSTALL_ARGUMENTS);
}

/* A shell command that prints the commands which `ebprof --help` lists. */
#define LIST_COMMANDS                                                                              \
	"ebprof --help >help && sed -n '/^To begin/q; s/^  \\([a-z]*\\) .*/\\1/p' help"
