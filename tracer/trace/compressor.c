#include "trace/compressor.h"

/* For ZSTD_compressSequences and the mode of literals, which the shared library has too. */
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include "base/error.h"
#include "trace/format.h"

#define HASH_BITS 13
#define TOKENS_PER_WORD (sizeof(uint64_t) / sizeof(uint16_t))
#define LONG_CONTEXT (4 * TOKENS_PER_WORD)
/* So many tokens make one zstd block, and a place among them fits in 16 bits. */
#define MAX_SEARCHED_TOKENS (ZSTD_BLOCKSIZE_MAX / sizeof(uint16_t))
/* So many events tell whether a block is to be sparse, and one in so many may be a surprise. */
#define JUDGED_EVENTS 1024
#define EVENTS_PER_SURPRISE 16

struct compressor {
	ZSTD_CCtx *of_repeats, *of_noise;
	VECTOR(ZSTD_Sequence) repeats;
	VECTOR(uint16_t) marked_tokens;
	byte_buffer kept_deltas, packed_deltas, body;
};

void event_columns_deinit(struct event_columns *columns)
{
	vector_deinit(&columns->opening);
	vector_deinit(&columns->tokens);
	vector_deinit(&columns->deltas);
	vector_deinit(&columns->extra);
}

struct compressor *compressor_create(void)
{
	struct compressor *compressor = NEW(struct compressor);

	compressor->of_repeats = must(ZSTD_createCCtx());
	compressor->of_noise = must(ZSTD_createCCtx());
	ZSTD_CCtx_setParameter(compressor->of_repeats, ZSTD_c_compressionLevel, 1);
	ZSTD_CCtx_setParameter(compressor->of_repeats, ZSTD_c_minMatch, 4);
	ZSTD_CCtx_setParameter(compressor->of_noise, ZSTD_c_compressionLevel, -1000);
	ZSTD_CCtx_setParameter(compressor->of_noise, ZSTD_c_literalCompressionMode, 1);
	return compressor;
}

void compressor_destroy(struct compressor *compressor)
{
	ZSTD_freeCCtx(compressor->of_repeats);
	ZSTD_freeCCtx(compressor->of_noise);
	vector_deinit(&compressor->repeats);
	vector_deinit(&compressor->marked_tokens);
	vector_deinit(&compressor->kept_deltas);
	vector_deinit(&compressor->packed_deltas);
	vector_deinit(&compressor->body);
	free(compressor);
}

static inline uint64_t word_at(const uint16_t *tokens)
{
	uint64_t word;

	memcpy(&word, tokens, sizeof(word));
	return word;
}

/* Where the tokens from each place on were last seen, by a hash of a few of them and of many. */
struct history {
	uint16_t by_short[1 << HASH_BITS], by_long[1 << HASH_BITS];
};

/* Returns an earlier place that may have the same tokens, and remembers this one. */
static inline size_t recall(struct history *history, const uint16_t *tokens, size_t at)
{
	const uint64_t first = word_at(tokens + at), few = first * 0x9e3779b97f4a7c15;
	const uint64_t many = (few + word_at(tokens + at + TOKENS_PER_WORD)) * 0xff51afd7ed558ccd +
			      word_at(tokens + at + 2 * TOKENS_PER_WORD) * 0xc4ceb9fe1a85ec53 +
			      word_at(tokens + at + 3 * TOKENS_PER_WORD) * 0x9e3779b97f4a7c15;
	uint16_t *by_short = &history->by_short[few >> (64 - HASH_BITS)],
		 *by_long = &history->by_long[many >> (64 - HASH_BITS)];
	const size_t earlier = word_at(tokens + *by_long) == first ? *by_long : *by_short;

	*by_short = *by_long = (uint16_t)at;
	return earlier;
}

static inline size_t common_length(const uint16_t *earlier, const uint16_t *later, size_t limit)
{
	size_t length = 0;

	for (; length + TOKENS_PER_WORD <= limit; length += TOKENS_PER_WORD) {
		const uint64_t difference = word_at(earlier + length) ^ word_at(later + length);

		if (difference)
			return length + (size_t)__builtin_ctzll(difference) / 16;
	}
	return length;
}

/*
 * zstd's own search goes by three or four tokens. Half of all tokens are the same exit, so that
 * finds many short repeats, where a longer context finds the whole calls that recur.
 */
static void find_repeats(struct compressor *compressor, const uint16_t *tokens, size_t count)
{
	struct history history = { 0 };
	size_t covered = 0;

	compressor->repeats.count = 0;
	for (size_t at = 1; at + LONG_CONTEXT <= count;) {
		size_t earlier = recall(&history, tokens, at);

		if (word_at(tokens + earlier) != word_at(tokens + at)) {
			at++;
			continue;
		}

		const size_t end = at + common_length(tokens + earlier, tokens + at, count - at);

		for (; at > covered && earlier && tokens[earlier - 1] == tokens[at - 1]; at--)
			earlier--;
		vector_push(
			&compressor->repeats,
			(ZSTD_Sequence){ .offset = (unsigned)((at - earlier) * sizeof(*tokens)),
					 .litLength = (unsigned)((at - covered) * sizeof(*tokens)),
					 .matchLength = (unsigned)((end - at) * sizeof(*tokens)) });
		at = covered = end;
	}
}

/* With has_repeats, zstd is given those that were found last. */
static void put_column(struct compressor *compressor, ZSTD_CCtx *context, const void *bytes,
		       size_t size, bool has_repeats)
{
	byte_buffer *body = &compressor->body;
	const size_t bound = ZSTD_compressBound(size);
	uint32_t compressed = 0;

	vector_reserve(body, sizeof(compressed) + bound);
	if (size) {
		uint8_t *to = body->items + body->count + sizeof(compressed);
		const size_t result = has_repeats ?
					      ZSTD_compressSequences(
						      context, to, bound, compressor->repeats.items,
						      compressor->repeats.count, bytes, size) :
					      ZSTD_compress2(context, to, bound, bytes, size);

		/* With room for the worst case, only a failed allocation is left. */
		must(ZSTD_isError(result) ? NULL : to);
		compressed = (uint32_t)result;
		ZSTD_CCtx_reset(context, ZSTD_reset_session_only);
	}
	put_bytes(body, &compressed, sizeof(compressed));
	body->count += compressed;
}

/*
 * Untimed events have no delta, and saying so in their tokens costs nothing, since those repeat. A
 * coarse clock gives many deltas of 0 too, but at random, which would spoil the repeats.
 */
static bool is_mostly_untimed(const struct event_columns *columns)
{
	bool was_zero[1 << HASH_BITS] = { 0 };
	size_t zeroes = 0, surprises = 0;

	if (columns->tokens.count < 4 * (size_t)JUDGED_EVENTS)
		return false;
	/* The first half only teaches. An exit is told by the token before it. */
	for (size_t i = 1; i <= 2 * (size_t)JUDGED_EVENTS; i++) {
		const uint16_t *token = &columns->tokens.items[i];
		bool *expected = &was_zero[(token[0] * 31U + token[-1]) % COUNT_OF(was_zero)];
		const bool is_zero = !columns->deltas.items[i];
		const bool counts = i > JUDGED_EVENTS && *token > TOKEN_EXIT;

		zeroes += is_zero;
		surprises += counts & *expected & !is_zero;
		*expected = is_zero;
	}
	return zeroes > JUDGED_EVENTS / 2 && surprises < JUDGED_EVENTS / 2 / EVENTS_PER_SURPRISE;
}

/* Returns false if some token has no room for the mark. */
static bool make_sparse(struct compressor *compressor, const struct event_columns *columns)
{
	const size_t count = columns->tokens.count;
	const uint16_t *tokens = columns->tokens.items;
	const uint8_t *deltas = columns->deltas.items;

	vector_reserve(&compressor->marked_tokens, count);
	compressor->kept_deltas.count = 0;
	vector_reserve(&compressor->kept_deltas, count);

	uint16_t *marked = compressor->marked_tokens.items;
	uint8_t *kept = compressor->kept_deltas.items;
	unsigned all = 0;

#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++) {
		const unsigned token = tokens[i], delta = deltas[i];

		all |= token;
		marked[i] = (uint16_t)(token | ((delta - 1) & TOKEN_NO_DELTA));
		*kept = (uint8_t)delta;
		kept += delta != 0;
	}
	compressor->kept_deltas.count = (size_t)(kept - compressor->kept_deltas.items);
	return !(all & TOKEN_NO_DELTA);
}

/* Two to a byte, the earlier in the low half. */
static void pack_deltas(byte_buffer *packed, const byte_buffer *deltas)
{
	const size_t count = deltas->count;

	packed->count = 0;
	vector_reserve(packed, count / 2 + sizeof(uint32_t));
	packed->count = (count + 1) / 2;

	const uint8_t *from = deltas->items;
	uint8_t *to = packed->items;

	for (size_t i = 0; i < count; i += sizeof(uint64_t)) {
		uint64_t word = 0;

		if (likely(count - i >= sizeof(word)))
			memcpy(&word, from + i, sizeof(word));
		else
			for (size_t last = count; last-- > i;)
				word = word << 8 | from[last];
		word = (word | word >> 4) & 0x00ff00ff00ff00ff;
		word = (word | word >> 8) & 0x0000ffff0000ffff;
		word |= word >> 16;
		memcpy(to + i / 2, &word, sizeof(uint32_t));
	}
}

const byte_buffer *compress_events(struct compressor *compressor,
				   const struct event_columns *columns, bool is_noisy)
{
	ZSTD_CCtx *of_rest = is_noisy ? compressor->of_noise : compressor->of_repeats;
	const size_t count = columns->tokens.count;
	const bool is_sparse =
		is_noisy && is_mostly_untimed(columns) && make_sparse(compressor, columns);
	const uint16_t *tokens =
		is_sparse ? compressor->marked_tokens.items : columns->tokens.items;
	byte_buffer *deltas = &compressor->packed_deltas;

	pack_deltas(deltas, is_sparse ? &compressor->kept_deltas : &columns->deltas);
	find_repeats(compressor, tokens, count <= MAX_SEARCHED_TOKENS ? count : 0);
	compressor->body.count = 0;
	put_counted(&compressor->body, columns->opening.items, columns->opening.count);
	put_column(compressor, compressor->of_repeats, tokens, count * sizeof(*tokens),
		   compressor->repeats.count);
	put_column(compressor, of_rest, deltas->items, deltas->count, false);
	put_column(compressor, of_rest, columns->extra.items, columns->extra.count, false);
	put_varint(&compressor->body, is_sparse ? LAYOUT_SPARSE : LAYOUT_DENSE);
	return &compressor->body;
}
