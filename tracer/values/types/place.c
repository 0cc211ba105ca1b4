#include "values/types/place.h"

#include <sys/param.h>

#include "values/types/type.h"

static const char too_far[] = "the path is too long to follow; ask for a nearer field";

struct place place_in_register(uint8_t source)
{
	struct place place = { 0 };

	place_add_piece(&place, 0, 2 * WORD_SIZE, source);
	if (source == FTR_SOURCE_X87)
		place.pieces->size = LONG_DOUBLE_SIZE;
	return place;
}

void place_add_piece(struct place *place, unsigned start, unsigned size, uint8_t source)
{
	if (place->piece_count == MAX_PIECES || start > INT8_MAX)
		return;
	place->pieces[place->piece_count++] = (struct piece){ .start = (uint8_t)start,
							      .size = (uint8_t)MIN(size, WORD_SIZE),
							      .source = source };
	if (size > WORD_SIZE && source >= FTR_SOURCE_VECTOR && source < FTR_SOURCE_VECTOR_HIGH)
		place_add_piece(place, start + WORD_SIZE, size - WORD_SIZE, source + TO_HIGH_HALF);
}

struct place place_on_stack(uint32_t offset)
{
	return place_plus((struct place){ .path = { .source = SOURCE_STACK, .steps = 1 } }, offset);
}

bool place_uses_stack(const struct place *place)
{
	for (size_t i = 0; i < place->piece_count; i++)
		if (place->pieces[i].source == SOURCE_STACK)
			return true;
	return place_is_on_stack(place);
}

struct place place_resolved(struct place place, unsigned size)
{
	const struct piece *piece = place_piece(&place, size);

	if (!piece || piece->source != SOURCE_STACK)
		return place;
	return place_on_stack((uint32_t)piece->constant + place.offset - piece->start);
}

struct place place_of_address(struct place object)
{
	if (!object.path.steps || object.path.offsets[object.path.steps - 1] ||
	    (object.path.steps == 1 && object.path.source == SOURCE_STACK))
		return place_unknown(object.caveat);
	if (object.path.steps == 1)
		return place_in_register(object.path.source);
	object.path.steps--;
	return object;
}

struct place place_plus(struct place place, int64_t offset)
{
	int32_t *last = place.path.steps ? &place.path.offsets[place.path.steps - 1] : NULL;

	if (last ? __builtin_add_overflow(*last, offset, last) :
		   __builtin_add_overflow(place.offset, offset, &place.offset))
		return place_unknown(too_far);
	return place;
}

struct place place_behind(struct place place)
{
	place = place_resolved(place, WORD_SIZE);
	if (place.path.steps == FTR_MAX_STEPS)
		return place_unknown(too_far);
	if (place.path.steps) {
		place.path.steps++;
		return place;
	}

	const struct piece *piece = place_piece(&place, WORD_SIZE);

	if (!piece || piece->source == FTR_SOURCE_X87 || piece->source == SOURCE_CONSTANT)
		return place_unknown(place.caveat);
	return (struct place){ .path = { .source = piece->source, .steps = 1 },
			       .is_explicit = place.is_explicit };
}

const struct piece *place_piece(const struct place *place, unsigned size)
{
	for (const struct piece *piece = place->pieces; piece < place->pieces + place->piece_count;
	     piece++)
		if (place->offset >= piece->start &&
		    (uint64_t)place->offset + size <= piece->start + piece->size)
			return piece;
	return NULL;
}

uint64_t source_register(uint8_t source)
{
	if (source >= FTR_SOURCE_RETURN_SLOT)
		return 0;
	return 1ULL << (source >= FTR_SOURCE_VECTOR_HIGH ? source - TO_HIGH_HALF : source);
}

uint64_t place_registers(const struct place *place)
{
	uint64_t registers = place->path.steps ? source_register(place->path.source) : 0;

	for (size_t i = 0; i < place->piece_count; i++)
		registers |= source_register(place->pieces[i].source);
	return registers;
}
