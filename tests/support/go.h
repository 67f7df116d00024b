#pragma once

/* Records a build of hops.go, and checks that its stacks lead back through each change of stack. */
void check_hops(const char *program);
