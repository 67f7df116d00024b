/*
 * symbols: equal time in functions with awkward symbols. Only `exported` is in .dynsym, and
 * `hidden` lies right behind it, so that a stripped copy invites the wrong name.
 */
#include "work.h"

#define SECONDS 0.15

void exported(void);
void cpp_method(void) __asm__("_ZN5queue8Consumer4pollEi");
void rust_legacy(void) __asm__("_ZN5queue6decode17h0123456789abcdefE");
void rust_v0(void) __asm__("_RNvCs1234_5queue6encode");

DISTINCT void exported(void)
{
	burn(SECONDS);
}

static DISTINCT void hidden(void)
{
	burn(SECONDS);
}

DISTINCT void cpp_method(void)
{
	burn(SECONDS);
}

DISTINCT void rust_legacy(void)
{
	burn(SECONDS);
}

DISTINCT void rust_v0(void)
{
	burn(SECONDS);
}

int main(void)
{
	exported();
	hidden();
	cpp_method();
	rust_legacy();
	rust_v0();
	return 0;
}
