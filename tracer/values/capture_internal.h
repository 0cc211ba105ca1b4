/* What capture.c, which shows values as they are laid out, shares with capture_printers.c. */
#pragma once

#include "values/capture.h"

struct nesting {
	unsigned depth;
	unsigned references; /* how many have been followed */
	bool in_union; /* a pointer in a union may be no pointer at all */
};

/* The text goes before the next part. */
void add_punctuation(struct capture_builder *builder, const char *text);

/* A part without its first operand is shown as unknown. */
void add_part(struct capture_builder *builder, struct part part);

/* Adds a part that is not a scalar, and returns its index. */
size_t add_step(struct capture_builder *builder, struct part part);

/* Makes the step skip all that has been added since. Another part must follow in the same value. */
void end_skip(struct capture_builder *builder, size_t step);

/* Whether the rest of the value is to be left out. */
bool is_full(const struct capture_builder *builder, struct nesting nesting);

/* Copies the start of a value in memory, so that its fields need no reads of their own. */
void copy_at_once(struct capture_builder *builder, const struct value *value);

/*
 * Like operand_at(), for a scalar. The operand is OPERAND_NONE if the caller need not have stored
 * the scalar.
 */
struct operand scalar_operand(struct capture_builder *builder, struct place place, unsigned size,
			      uint8_t flags);

/* The flags are a capture's. */
struct part scalar_part(struct capture_builder *builder, const struct value *value,
			enum part_kind kind, uint8_t flags);

/* The part must have its kind, and its length if there is one. */
void add_text(struct capture_builder *builder, struct place place, struct part part);

void add_address(struct capture_builder *builder, const struct value *value);
void add_nested(struct capture_builder *builder, const struct value *value, struct nesting nesting);

/* These are in capture_printers.c. */
void add_printer(struct capture_builder *builder, const struct value *value,
		 struct nesting nesting);
void add_referent(struct capture_builder *builder, const struct value *value,
		  struct nesting nesting);
void add_if_present(struct capture_builder *builder, const struct value *value);
