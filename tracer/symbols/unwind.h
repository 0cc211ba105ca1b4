/* A file's unwind tables: where functions are, their landing pads, and how their frames lie. */
#pragma once

#include "symbols/binary.h"

/*
 * The sorted index in .eh_frame_hdr. It is empty unless it has the one encoding that linkers write.
 */
struct unwind_table {
	const struct binary *binary;
	uint64_t address;
	const uint8_t *rows;
	size_t count;
};

/* All zero means no entry. */
struct unwind_entry {
	uint64_t start;
	uint32_t size;
	uint64_t address; /* of its FDE */
};

struct unwind_table unwind_table_of(const struct binary *binary);
struct unwind_entry unwind_entry_at(const struct unwind_table *table, size_t index);

/* The entry that covers the address. */
struct unwind_entry unwind_find(const struct unwind_table *table, uint64_t address);

/* A throw from a call between start and end goes to the pad. */
struct landing {
	uint64_t start, end, pad;
	bool may_catch; /* otherwise the pad only cleans up */
};

typedef VECTOR(struct landing) landing_list;

/* Appends the entry's landing pads. Returns false if its table of them cannot be read. */
bool unwind_landings(const struct binary *binary, const struct unwind_entry *entry,
		     landing_list *landings);

/* Whether the entry names a personality routine, but no table for that routine. */
bool unwind_has_bare_personality(const struct binary *binary, const struct unwind_entry *entry);

/* Where the return address is, for the instructions from start to end. */
struct frame_rule {
	uint64_t start, end;
	bool known; /* there are rules for this address */
	bool usual; /* the return address is at offset from base, or in the link register */
	bool in_register; /* it is in the link register */
	uint8_t base; /* as in decoder.h */
	int64_t offset;
	int64_t frame_top; /* the offset from base at which the stack arguments begin */
};

/* The rule comes from .eh_frame, or else from .debug_frame. */
struct frame_rule frame_rule_at(const struct binary *binary, uint64_t address);

/* Whether the frame is as a call leaves it. */
bool frame_rule_is_entry(const struct binary *binary, const struct frame_rule *rule);

/*
 * libdw's rules for the frame at the address, or NULL. They are remembered, and valid until the
 * next call. No separate debug file is looked for, which could take long.
 */
Dwarf_Frame *frame_rules_at(struct binary *binary, uint64_t address);
