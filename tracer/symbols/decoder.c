#include "symbols/decoder.h"

#include <capstone/capstone.h>
#include <sys/param.h>

void decoder_deinit(struct decoder *decoder)
{
	if (decoder->scratch) {
		cs_free(decoder->scratch, 1);
		cs_close(&decoder->capstone);
	}
	vector_deinit(&decoder->trie);
	vector_deinit(&decoder->shapes);
}

struct code code_at(const struct binary *binary, uint64_t address, uint64_t size)
{
	struct cursor rest = binary_rest(binary, address);

	return (struct code){ .address = address,
			      .bytes = take_part(&rest, MIN(size, cursor_left(&rest))),
			      .machine = binary->machine };
}
