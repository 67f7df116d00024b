/* Adds the records of recordings into a profile's accounts. */
#pragma once

#include "profile/builder.h"

/* Set the builder, zero the rest, and end with ledger_release. */
struct ledger {
	struct builder *builder;
	struct intern threads, holders, disks, causes,
		libraries; /* in step with the accounts' lists */
};

/* Records that have nothing for the accounts are ignored. */
void ledger_add(struct ledger *ledger, const struct catalog *catalog, const struct record *record);

void ledger_release(struct ledger *ledger);
