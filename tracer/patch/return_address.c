#include "patch/return_address.h"

#include "patch/patcher.h"

enum verdict {
	UNKNOWN,
	DOES_NOT_READ, /* or still being looked at */
	READS,
};

typedef VECTOR(const struct symbol *) symbol_list;

/* Appends the functions that this one jumps to. */
static bool reads_directly(const struct return_readers *readers, const struct symbol *symbol,
			   symbol_list *successors)
{
	struct function_code function = { readers->binary, readers->decoder, symbol->address,
					  symbol->size };
	AUTO_FREE address_list exits = { 0 };

	if (patcher_of(readers->binary)->reads_return_address(&function, &exits))
		return true;
	vector_each(address, &exits)
		if (symtab_find(readers->symtab, *address))
			vector_push(successors, symtab_find(readers->symtab, *address));
	return false;
}

bool reads_return_address(struct return_readers *readers, const struct symbol *symbol)
{
	const struct symbol *first = readers->symtab->symbols.items;
	AUTO_FREE symbol_list reached = { 0 }, looked_at = { 0 };
	bool reads = false;

	vector_push(&reached, symbol);
	while (reached.count && !reads) {
		const struct symbol *next = reached.items[--reached.count];
		uint8_t *verdict = &readers->verdicts[next - first];

		if (*verdict == UNKNOWN) {
			*verdict = reads_directly(readers, next, &reached) ? READS : DOES_NOT_READ;
			vector_push(&looked_at, next);
		}
		reads = *verdict == READS;
	}
	/*
	 * The search stopped early, so the other functions that it reached may still read theirs.
	 */
	vector_each(other, &looked_at)
		if (reads && readers->verdicts[*other - first] == DOES_NOT_READ)
			readers->verdicts[*other - first] = UNKNOWN;
	return reads;
}
