/*
 * Decides whether a function's first instructions can be overwritten, and its return address
 * replaced.
 */
#pragma once

#include "patch/flow.h"
#include "patch/patcher.h"
#include "patch/plan_cache.h"
#include "patch/return_address.h"
#include "symbols/program/stack_readers.h"

enum skip_reason {
	SKIP_NONE,
	SKIP_TOO_SHORT,
	SKIP_JUMP_TARGET,
	SKIP_NOT_CALLED,
	SKIP_OWN_CONVENTION,
	SKIP_UNDECODED,
	SKIP_UNMOVABLE,
	SKIP_READS_RETURN_ADDRESS,
	SKIP_TEXT_RELOCATIONS,
	SKIP_OWN_STACK_WALKS,
	SKIP_REASONS
};

/* A word for machines, and a phrase for people. */
const char *skip_key(enum skip_reason reason);
const char *skip_cause(enum skip_reason reason);

struct inspector {
	const struct binary *binary;
	const struct symtab *symtab;
	struct decoder *decoder;
	const struct plan_cache *cache;
	const struct patcher *patcher;
	bool has_sleds;
	bool keeps_returns; /* the caller sets this if the runtime will replace no return address */
	enum skip_reason obstacle; /* a reason that applies to every function */
	uint64_t entry_point;
	struct stack_readers stack_readers;
	struct return_readers readers;
	struct flow flow; /* found when it is first needed, since sleds need none */
};

void inspector_init(struct inspector *inspector, const struct binary *binary,
		    const struct symtab *symtab, struct decoder *decoder,
		    const struct plan_cache *cache);
void inspector_deinit(struct inspector *inspector);

const struct flow *inspector_flow(struct inspector *inspector);

/* Gives the instructions to move, unless it returns a reason to skip the function. */
enum skip_reason inspect_function(struct inspector *inspector, const struct symbol *symbol,
				  struct moved_code *prologue);
