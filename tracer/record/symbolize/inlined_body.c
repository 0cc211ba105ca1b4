#include "record/symbolize/inlined_body.h"

#define MAX_INSTRUCTIONS 1024

enum progress {
	FOLLOWING = 1,
	FOLLOWED,
};

struct walk {
	struct hook_finder *finder;
	const struct symtab *symtab;
	address_list *exits;
	struct map progress; /* by the address that a jump goes to */
	unsigned instructions;
};

static bool follow(struct walk *walk, uint64_t start, unsigned depth);

/* The depth is the number of inlined calls that are open within the body. */
/* NOLINTNEXTLINE(misc-no-recursion): MAX_INSTRUCTIONS bounds it */
static bool follow_run(struct walk *walk, uint64_t start, unsigned depth)
{
	const struct symbol *host = symtab_find(walk->symtab, start);
	struct code code =
		code_at(walk->finder->binary, start, host ? host->address + host->size - start : 0);
	struct instruction instruction = { 0 };

	while (cursor_left(&code.bytes)) {
		if (++walk->instructions > MAX_INSTRUCTIONS ||
		    !decode_next(&walk->finder->decoder, &code, &instruction))
			return false;
		switch (instruction.kind) {
		case INSTRUCTION_CALL:
			if (!hook_finder_calls_exit(walk->finder, &instruction)) {
				depth +=
					hook_finder_called(walk->finder, &instruction) == HOOKS_CYG;
			} else if (!depth--) {
				vector_push(walk->exits, code.address);
				return true;
			}
			break;
		case INSTRUCTION_BRANCH:
		case INSTRUCTION_ODD_BRANCH:
			if (!follow(walk, instruction.target, depth))
				return false;
			break;
		case INSTRUCTION_JUMP:
			return follow(walk, instruction.target, depth);
		case INSTRUCTION_RETURN:
			return false;
		case INSTRUCTION_TRAP:
			return true;
		default:
			break;
		}
	}
	/* A function that ends in a call expects no return from it. */
	return instruction.kind == INSTRUCTION_CALL;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool follow(struct walk *walk, uint64_t start, unsigned depth)
{
	if (map_get(&walk->progress, start))
		return map_get(&walk->progress, start) == FOLLOWED;
	map_put(&walk->progress, start, FOLLOWING);
	if (!start || !follow_run(walk, start, depth))
		return false;
	map_put(&walk->progress, start, FOLLOWED);
	return true;
}

bool inlined_body_is_straight(struct hook_finder *finder, const struct symtab *symtab,
			      uint64_t start, address_list *exits)
{
	struct walk walk = { finder, symtab, .exits = exits };
	const bool is_straight = follow_run(&walk, start, 0);

	map_deinit(&walk.progress);
	return is_straight;
}
