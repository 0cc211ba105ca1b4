/*
 * An ELF file, with its separate debug file if there is one. Addresses are the file's own virtual
 * addresses. Bytes and strings that come from a binary are valid until binary_destroy.
 */
#pragma once

#include <elfutils/libdwfl.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "base/bytes.h"
#include "base/map.h"
#include "symbols/machine.h"

/* The part of a loadable segment that is in the file. */
struct load {
	uint64_t address, size;
	const uint8_t *bytes;
	bool is_code;
};

struct binary {
	Dwfl *session;
	Dwfl_Module *module;
	Elf *elf;
	const struct machine *machine;
	int fd;
	struct stat status;
	uint64_t head_hash;
	VECTOR(struct load) loads;
	struct debug_info *debug_info; /* NULL until it is needed */
	KEYED_VECTOR(Dwarf_Frame *) frame_rules; /* by address; see frame_rules_at */
};

/* A cursor over the sections. All zero is before the first. */
struct section {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name;
};

/* Takes over fd. Returns NULL, with no message, unless it is an ELF program or library. */
struct binary *binary_create(int fd, const char *path);
void binary_destroy(struct binary *binary);

void binary_forget_frame_rules(struct binary *binary);

/* Like binary_create, but opens the file. It never blocks, even if the path names a FIFO. */
struct binary *binary_open(const char *path);

static inline void binary_destroy_pointee(struct binary **binary)
{
	binary_destroy(*binary);
}

#define AUTO_BINARY CLEANUP(binary_destroy_pointee) struct binary

/* As it was given. */
const char *binary_path(const struct binary *binary);

/* The build id in hexadecimal, or empty. The caller frees it. */
char *binary_build_id(const struct binary *binary);

/* Whether the file has been overwritten in place. If so, it must not be read any more. */
bool binary_changed(const struct binary *binary);

bool binary_find_segment(const struct binary *binary, uint32_t type, GElf_Phdr *segment);

bool binary_next_section(const struct binary *binary, struct section *section);

/* The first section with this name; or all zero, with no handle. */
struct section binary_find_section(const struct binary *binary, const char *name);

/* The bytes from an address to the end of its segment, or none. */
struct cursor binary_rest(const struct binary *binary, uint64_t address);

/* The string at an address. It is empty unless a whole string is there. */
const char *binary_string(const struct binary *binary, uint64_t address);

/* The file's bytes at an address, or NULL unless all size of them are there. */
const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, uint64_t size);

/* Whether a dynamic entry with this tag, such as DT_NEEDED, has this name; NULL matches any. */
bool binary_names(const struct binary *binary, int64_t tag, const char *name);

/* The value of the first dynamic entry with this tag, or 0. */
uint64_t binary_dynamic_value(const struct binary *binary, int64_t tag);
