#include "values/abi/aarch64_transfer.h"

static bool bit(uint32_t word, unsigned number)
{
	return word >> number & 1;
}

static int32_t signed_bits(uint32_t word, unsigned highest, unsigned lowest)
{
	return (int32_t)(word << (31 - highest)) >> (31 - highest + lowest);
}

/* The mode is 1 to index after the access, and 3 to do so before. */
static void set_address(struct transfer *transfer, int32_t distance, unsigned mode)
{
	transfer->offset = mode == 1 ? 0 : distance;
	transfer->step = mode & 1 ? distance : 0;
}

/* Fills in all but the address. Returns false for a prefetch. */
static bool describe_single(uint32_t word, struct transfer *transfer)
{
	const unsigned scale = bits_of(word, 31, 30), operation = bits_of(word, 23, 22);
	const bool is_vector = bit(word, 26);

	transfer->is_load = is_vector ? operation & 1 : operation;
	transfer->sources[0] = is_vector ? vector_at(word, RD) : general_at(word, RD);
	transfer->count = 1;
	transfer->size = (uint8_t)(is_vector && operation & 2 ? 16 : 1 << scale);
	return is_vector || scale != 3 || operation < 2;
}

bool aarch64_transfer(uint32_t word, struct transfer *transfer)
{
	const bool is_vector = bit(word, 26);

	*transfer = (struct transfer){ .base = (uint8_t)bits_of(word, RN + 4, RN) };
	if ((word & 0x3a000000) == 0x28000000) { /* a pair */
		const unsigned scale = bits_of(word, 31, 30);

		transfer->is_load = bit(word, 22);
		transfer->sources[0] = is_vector ? vector_at(word, RD) : general_at(word, RD);
		transfer->sources[1] = is_vector ? vector_at(word, RA) : general_at(word, RA);
		transfer->count = 2;
		transfer->size = (uint8_t)(4 << (is_vector ? scale : scale / 2));
		set_address(transfer, signed_bits(word, 21, 15) * transfer->size,
			    bits_of(word, 24, 23));
		return scale != 3 && (is_vector || scale != 1 || transfer->is_load);
	}
	if ((word & 0x3a000000) != 0x38000000 || !describe_single(word, transfer))
		return false;
	if (bit(word, 24))
		transfer->offset = (int32_t)bits_of(word, 21, 10) * transfer->size;
	else
		set_address(transfer, signed_bits(word, 20, 12), bits_of(word, 11, 10));
	return bit(word, 24) || !bit(word, 21);
}
