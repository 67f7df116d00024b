#pragma once

/* Records sources/work.py under that interpreter, and checks its CPU and wait stacks. */
void check_python(const char *interpreter);
