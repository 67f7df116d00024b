#pragma once

/*
 * The distribution's package that has the symbols of a file, if that very build is installed on
 * this machine. Otherwise NULL. The caller frees it.
 */
char *debug_package_of(const char *path, const char *build_id);
