#include "values/operands.h"

#include <assert.h>
#include <string.h>

static const char too_much_caveat[] =
	"they are too long to copy in one call; ask for fewer, or lower --string-limit";
static const char no_address_caveat[] =
	"a large result's address is not returned; ask for its fields, or for an offset from it";

static struct operand no_operand(struct operands *operands, const char *caveat)
{
	operands_note(operands, caveat);
	return (struct operand){ 0 };
}

/* Whether the old capture has all the bytes that the new one would, and at which offset. */
static bool covers(const struct ftr_capture *old, const struct ftr_capture *new, uint16_t *offset)
{
	if (old->source != new->source || old->steps != new->steps || old->flags != new->flags)
		return false;
	if (!new->steps)
		return true;

	size_t last = new->steps - 1U;
	int64_t distance = (int64_t) new->offsets[last] - old->offsets[last];

	if (memcmp(old->offsets, new->offsets, last * sizeof(*new->offsets)) != 0 || distance < 0 ||
	    distance + new->size > old->size || (new->flags &&distance))
		return false;
	*offset = (uint16_t)distance;
	return true;
}

static struct operand capture(struct operands *operands, const struct place *place,
			      struct ftr_capture wanted, bool may_share)
{
	struct operand operand = { .kind = wanted.steps ? OPERAND_MEMORY : OPERAND_PLAIN,
				   .steps = wanted.steps,
				   .size = wanted.size };

	operands->registers |= place->is_explicit ? 0 : source_register(wanted.source);
	operands->is_inferred |= !place->is_explicit;
	vector_each(old, &operands->captures) {
		if (may_share && covers(old, &wanted, &operand.offset))
			return operand;
		operand.capture += ftr_capture_size(old);
	}
	if (operands->captured + ftr_capture_size(&wanted) > FTR_MAX_CAPTURED)
		return no_operand(operands, too_much_caveat);
	assert(wanted.source <= FTR_SOURCE_STASH && wanted.steps <= FTR_MAX_STEPS);
	operands->captured += ftr_capture_size(&wanted);
	vector_push(&operands->captures, wanted);
	return operand;
}

static struct operand in_memory(struct operands *operands, struct place place, unsigned size,
				uint8_t flags, bool may_share)
{
	place.path.size = (uint16_t)size;
	place.path.flags = flags;
	return capture(operands, &place, place.path, may_share);
}

struct operand operand_at(struct operands *operands, struct place place, unsigned size,
			  uint8_t flags)
{
	place = prologue_follow(operands->prologue, place, size);
	if (place.path.steps)
		return in_memory(operands, place, size, flags, size <= WORD_SIZE);

	const struct piece *piece = place_piece(&place, size);

	if (!piece)
		return no_operand(operands, place.caveat);
	/* A stashed word that had been evicted would be taken for a null pointer. */
	if (piece->source == FTR_SOURCE_STASH)
		return no_operand(operands, no_address_caveat);

	unsigned offset = place.offset - piece->start;
	struct operand operand = { .kind = OPERAND_CONSTANT };

	if (piece->source == SOURCE_CONSTANT)
		operand.constant = piece->constant >> 8 * offset;
	else
		operand = capture(operands, &place,
				  (struct ftr_capture){ .source = piece->source, .flags = flags },
				  true);
	operand.offset = (uint16_t)offset;
	operand.size = (uint16_t)size;
	return operand;
}

struct operand operand_for_text(struct operands *operands, struct place place, unsigned size,
				uint8_t flags)
{
	if (place.path.steps)
		place = prologue_follow(operands->prologue, place, size);
	return place.path.steps ? in_memory(operands, place, size, flags, false) :
				  no_operand(operands, place.caveat);
}
