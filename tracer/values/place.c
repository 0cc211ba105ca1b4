#include "values/place.h"

#include "values/type.h"

static const char too_far[] = "the path is too long to follow; ask for a nearer field";

struct place place_in_register(uint8_t source)
{
	uint8_t size = source == FTR_SOURCE_X87 ? X87_SIZE : WORD_SIZE;

	return (struct place){ .pieces = { { .size = size, .source = source } }, .piece_count = 1 };
}

struct place place_on_stack(uint32_t offset)
{
	struct place first = {
		.path = { .source = FTR_SOURCE_RETURN_SLOT, .steps = 1, .offsets = { WORD_SIZE } }
	};

	return place_plus(first, offset);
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
	if (place.path.steps == FTR_MOST_STEPS)
		return place_unknown(too_far);
	if (place.path.steps) {
		place.path.steps++;
		return place;
	}

	const struct piece *piece = place_piece(&place, WORD_SIZE);

	if (!piece || piece->source >= FTR_SOURCE_X87)
		return place_unknown(place.caveat);
	return (struct place){ .path = { .source = piece->source, .steps = 1 },
			       .as_asked = place.as_asked };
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

uint32_t source_register(uint8_t source)
{
	if (source == FTR_SOURCE_RETURN_SLOT || source >= FTR_SOURCE_X87)
		return 0;
	if (source >= FTR_SOURCE_VECTOR_HIGH)
		source -= FTR_SOURCE_VECTOR_HIGH - FTR_SOURCE_VECTOR;
	return 1U << source;
}

uint32_t place_registers(const struct place *place)
{
	uint32_t registers = place->path.steps ? source_register(place->path.source) : 0;

	for (size_t i = 0; i < place->piece_count; i++)
		registers |= source_register(place->pieces[i].source);
	return registers;
}
