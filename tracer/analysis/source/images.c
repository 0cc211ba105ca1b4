#include "analysis/source/images.h"

#include <errno.h>
#include <fcntl.h>

#include "base/text.h"
#include "base/units.h"

void images_init(struct images *images, const struct trace *trace)
{
	*images = (struct images){ trace, NEW_ARRAY(struct image *, trace->modules.count) };
}

void images_deinit(struct images *images)
{
	for (size_t i = 0; images->by_module && i < images->trace->modules.count; i++) {
		struct image *image = images->by_module[i];

		if (!image)
			continue;
		vector_each(addresses, &image->jumps)
			vector_deinit(addresses);
		keyed_deinit(&image->jumps);
		map_deinit(&image->jumps_listed);
		disassembler_destroy(image->disassembler);
		scopes_deinit(&image->scopes);
		symtab_deinit(&image->symtab);
		binary_destroy(image->binary);
		free(image->obstacle);
		free(image);
	}
	free(images->by_module);
}

static bool seems_unchanged(const struct trace *trace, const struct image *image)
{
	const struct timespec *written = &image->binary->status.st_mtim;

	if ((uint64_t)written->tv_sec * NS_PER_SECOND + (uint64_t)written->tv_nsec >
	    trace->run->wall_start + trace->end->time)
		return false;
	vector_each(function, &trace->functions) {
		if (&trace->modules.items[function->module] != image->module || !function->size)
			continue;

		const struct symbol *symbol = symtab_find(&image->symtab, function->address);

		if (!symbol || symbol->address != function->address ||
		    symbol->size != function->size)
			return false;
	}
	return true;
}

/* Returns the obstacle, if there is one. */
static char *open_image(const struct trace *trace, struct image *image)
{
	const char *path = image->module->path, *recorded = image->module->build_id;

	if (*path != '/')
		return text_format("%s is no file, so its code cannot be shown",
				   *path ? path : "[unknown]");

	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return text_format("cannot read %s: %s", path, strerror(errno));
	image->binary = binary_create(fd, path);
	if (!image->binary)
		return text_format("%s is not an ELF program or library", path);

	AUTO_FREE char *found = binary_build_id(image->binary);

	if (strcmp(found, recorded) != 0)
		return text_format(
			"%s has changed since it was recorded: its build id is %s, and was %s; record again",
			path, *found ? found : "missing", *recorded ? recorded : "missing");
	symtab_init(&image->symtab, image->binary);
	if (!*recorded && !seems_unchanged(trace, image))
		return text_format(
			"%s has no build id, and has been written since it was recorded; record again",
			path);
	scopes_init(&image->scopes, image->binary);
	image->disassembler = disassembler_create(image->binary, &image->symtab);
	return NULL;
}

struct image *image_of(struct images *images, uint64_t module)
{
	if (images->by_module[module])
		return images->by_module[module];

	struct image *image = images->by_module[module] = NEW(struct image);

	image->module = &images->trace->modules.items[module];
	image->obstacle = open_image(images->trace, image);
	if (image->obstacle) {
		symtab_deinit(&image->symtab);
		binary_destroy(image->binary);
		image->binary = NULL;
	}
	return image;
}
