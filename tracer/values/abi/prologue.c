#include "values/abi/prologue.h"

#include "values/types/type.h"

static struct place find_bytes(const struct prologue *prologue, uint8_t source, unsigned start,
			       unsigned size, bool is_explicit)
{
	if (!(prologue->clobbered & source_register(source)) ||
	    (is_explicit && !prologue->is_exact))
		return place_plus(place_in_register(source), start);
	vector_each(copy, &prologue->copies)
		if (copy->source == source && start >= copy->start &&
		    start + size <= copy->start + copy->size)
			return place_plus(copy->place, start - copy->start);
	return place_unknown(prologue->caveat);
}

static struct place follow_path(const struct prologue *prologue, const struct place *place)
{
	const struct ftr_capture *path = &place->path;
	struct place now;

	if (path->source != SOURCE_STACK)
		now = place_behind(
			find_bytes(prologue, path->source, 0, WORD_SIZE, place->is_explicit));
	else if (prologue->loses_stack)
		return place_unknown(prologue->caveat);
	else
		now = place_plus(place_behind(place_in_register(prologue->stack_source)),
				 prologue->stack_offset);
	for (size_t i = 0; i < path->steps && place_is_known(&now); i++)
		now = place_plus(i ? place_behind(now) : now, path->offsets[i]);
	return now;
}

struct place prologue_follow(const struct prologue *prologue, struct place place, unsigned size)
{
	place = place_resolved(place, size);

	const struct piece *piece = place_piece(&place, size);
	struct place now = place;

	if (place.path.steps)
		now = follow_path(prologue, &place);
	else if (piece && piece->source != SOURCE_CONSTANT)
		now = find_bytes(prologue, piece->source, place.offset - piece->start, size,
				 place.is_explicit);
	now.is_explicit = place.is_explicit;
	return now;
}
