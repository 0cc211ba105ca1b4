#include "patch/plan_cache.h"

#include <capstone/capstone.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/text.h"
#include "patch/draft.h"
#include "symbols/debug_search.h"

/* Planning less code than this takes a few milliseconds. */
#define MIN_CODE_SIZE (1 << 20)
#define READ_SIZE (128 << 10)

enum entry_kind {
	ENTRY_DRAFT,
	ENTRY_FLOW,
};

struct extent {
	uint64_t start, end;
};

typedef VECTOR(struct extent) extent_list;

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct extent *)a)->start, ((const struct extent *)b)->start);
}

/* DWARF may take gigabytes, and of it a draft depends only on the unwind rules. */
static extent_list find_unread(int fd)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	extent_list unread = { 0 };
	size_t names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		const char *name = elf_strptr(elf, names, header.sh_name) ?: "";

		if (header.sh_type == SHT_PROGBITS && !(header.sh_flags & SHF_ALLOC) &&
		    text_starts_with(name, ".debug_") && strcmp(name, ".debug_frame") != 0)
			vector_push(&unread, (struct extent){ header.sh_offset,
							      header.sh_offset + header.sh_size });
	}
	elf_end(elf);
	vector_sort(&unread, by_start);
	return unread;
}

/* Appends a hash of the file. It is read and not mapped, since it may be cut short meanwhile. */
static bool put_hash(byte_buffer *bytes, int fd)
{
	AUTO_FREE extent_list unread = find_unread(fd);
	AUTO_FREE uint8_t *piece = must(malloc(READ_SIZE));
	XXH3_state_t *state = must(XXH3_createState());
	uint64_t at = 0;
	ssize_t got = 1;

	XXH3_128bits_reset(state);
	vector_push(&unread, (struct extent){ INT64_MAX, INT64_MAX });
	vector_each(gap, &unread) {
		while (at < gap->start &&
		       (got = pread(fd, piece, MIN(gap->start - at, READ_SIZE), (off_t)at)) > 0) {
			XXH3_128bits_update(state, piece, (size_t)got);
			at += (uint64_t)got;
		}
		if (got <= 0)
			break;
		at = MAX(at, gap->end);
	}

	const XXH128_hash_t hash = XXH3_128bits_digest(state);

	XXH3_freeState(state);
	put_bytes(bytes, &hash, sizeof(hash));
	return !got;
}

static bool put_hash_at(byte_buffer *bytes, const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	const bool is_read = fd >= 0 && put_hash(bytes, fd);

	if (fd >= 0)
		close(fd);
	return is_read;
}

/* A version number would not tell two builds apart, and the libraries do part of the decoding. */
static bool put_tracer(byte_buffer *bytes)
{
	put_counted(bytes, dwfl_version(NULL), strlen(dwfl_version(NULL)));
	put_varint(bytes, cs_version(NULL, NULL));
	return put_hash_at(bytes, "/proc/self/exe");
}

static bool hash_contents(struct binary *binary, struct cache_key *key)
{
	AUTO_FREE byte_buffer bytes = { 0 };
	const char *debug_file = debug_search_find(binary);

	if (!put_tracer(&bytes) || !put_hash(&bytes, binary->fd) ||
	    (debug_file && !put_hash_at(&bytes, debug_file)))
		return false;
	*key = cache_key_of(bytes.items, bytes.count);
	return true;
}

void plan_cache_init(struct plan_cache *cache, struct binary *binary)
{
	uint64_t code_size = 0;

	vector_each(load, &binary->loads)
		code_size += load->is_code ? load->size : 0;

	const int folder = code_size >= MIN_CODE_SIZE ? cache_open() : -1;

	*cache = (struct plan_cache){ folder >= 0, folder, .binary = binary };
	if (!cache->is_open || !hash_contents(binary, &cache->contents))
		plan_cache_deinit(cache);
}

void plan_cache_deinit(struct plan_cache *cache)
{
	if (cache->is_open)
		close(cache->folder);
	*cache = (struct plan_cache){ 0 };
}

static struct cache_key key_for(const struct plan_cache *cache, enum entry_kind kind,
				const byte_buffer *options)
{
	AUTO_FREE byte_buffer bytes = { 0 };

	put_bytes(&bytes, &cache->contents, sizeof(cache->contents));
	put_varint(&bytes, kind);
	if (options)
		put_bytes(&bytes, options->items, options->count);
	return cache_key_of(bytes.items, bytes.count);
}

/* What was worked out from a file that changed meanwhile belongs to neither of its versions. */
static bool may_store(const struct plan_cache *cache)
{
	struct cache_key now;

	return cache->is_open && !binary_changed(cache->binary) &&
	       hash_contents(cache->binary, &now) && !memcmp(&now, &cache->contents, sizeof(now));
}

/* The runtime would notice too, but only after it had made the other edits. */
static bool fits_file(const struct ftr_plan *plan, const struct binary *binary)
{
	for (uint32_t i = 0; i < plan->edits; i++) {
		const struct ftr_edit *edit = &ftr_plan_edits(plan)[i];
		const uint8_t *bytes = binary_bytes(binary, edit->address, edit->size);

		if (!bytes || edit->size > FTR_EDIT_SIZE ||
		    memcmp(bytes, edit->before, edit->size) != 0)
			return false;
	}
	return true;
}

bool plan_cache_load_draft(const struct plan_cache *cache, const byte_buffer *options,
			   struct draft *draft)
{
	byte_buffer bytes;

	if (!cache->is_open ||
	    !cache_load(cache->folder, key_for(cache, ENTRY_DRAFT, options), &bytes) ||
	    !draft_parse(draft, bytes))
		return false;
	if (fits_file(draft->plan, cache->binary))
		return true;
	draft_deinit(draft);
	return false;
}

void plan_cache_store_draft(const struct plan_cache *cache, const byte_buffer *options,
			    const struct draft *draft)
{
	AUTO_FREE byte_buffer rest = { 0 };

	if (!may_store(cache))
		return;
	draft_put_rest(draft, &rest);

	const struct cursor parts[] = { cursor_over(draft->plan, ftr_plan_size(draft->plan)),
					cursor_over(rest.items, rest.count) };

	cache_store(cache->folder, key_for(cache, ENTRY_DRAFT, options), parts, COUNT_OF(parts));
}

bool plan_cache_load_flow(const struct plan_cache *cache, struct flow *flow)
{
	AUTO_FREE byte_buffer bytes = { 0 };

	if (!cache->is_open ||
	    !cache_load(cache->folder, key_for(cache, ENTRY_FLOW, NULL), &bytes) ||
	    bytes.count != flow->targets_size + flow->traits_size)
		return false;
	memcpy(flow->targets, bytes.items, flow->targets_size);
	memcpy(flow->traits, bytes.items + flow->targets_size, flow->traits_size);
	return true;
}

void plan_cache_store_flow(const struct plan_cache *cache, const struct flow *flow)
{
	const struct cursor parts[] = { cursor_over(flow->targets, flow->targets_size),
					cursor_over(flow->traits, flow->traits_size) };

	if (may_store(cache))
		cache_store(cache->folder, key_for(cache, ENTRY_FLOW, NULL), parts,
			    COUNT_OF(parts));
}
