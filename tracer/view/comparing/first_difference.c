#include "view/comparing/first_difference.h"

#include <inttypes.h>
#include <sys/param.h>

#include "view/heading.h"
#include "view/values.h"

#define FRAMES_SHOWN 12

static const char *const side_names[] = { "old", "new" };

static struct cursor items_of(const byte_buffer *values)
{
	return cursor_over(values->items, values->count);
}

static const struct logical_function *function_of(const struct selection *const selections[2],
						  const struct parting *parting, int side)
{
	const struct parting_step *step = &parting->sides[side];

	return step->kind == PARTING_RETURNS ?
		       &selections[0]->names.functions.items[vector_last(&parting->path).function] :
		       &selections[side]->names.functions.items[step->function];
}

static void print_call(const struct logical_function *function, const byte_buffer *values)
{
	AUTO_FREE char *text = values_text(items_of(values));

	out_format("%s%s\n", function->label, *text ? text : "()");
}

static void print_step(const struct selection *const selections[2], const struct parting *parting,
		       int side)
{
	const struct parting_step *step = &parting->sides[side];

	out_format("  %s: ", side_names[side]);
	if (!step->thread)
		return out_text("has no such thread\n");
	out_format("thread %" PRIu64 " ", selections[side]->trace->threads.items[step->thread].tid);
	if (step->kind == PARTING_ENDS)
		return out_text("makes no more calls\n");
	out_format("at %s %s ", duration_text(step->time).text,
		   step->kind == PARTING_CALLS ? "calls" : "returns from");
	print_call(function_of(selections, parting, side), &step->values);
}

static void print_parting(const struct selection *const selections[2],
			  const struct parting *parting)
{
	const size_t depth = parting->path.count, first = depth - MIN(depth, FRAMES_SHOWN);

	out_styled(STYLE_BOLD, "\nAfter %s alike, %s:\n", counted(parting->calls, "call").text,
		   depth ? "within" : "at the top");
	if (first)
		out_format("    (%s more)\n", count_text(first).text);
	for (size_t i = first; i < depth; i++) {
		out_repeat(' ', 4 + 2 * (i - first));
		print_call(&selections[0]->names.functions.items[parting->path.items[i].function],
			   &parting->path.items[i].values);
	}
	print_step(selections, parting, 0);
	print_step(selections, parting, 1);
}

static void json_parting(struct json *json, const struct selection *const selections[2],
			 const struct parting *parting)
{
	static const char *const kinds[] = { "end", "call", "return" };

	json_open(json, NULL, '{');
	json_number(json, "alike_calls", parting->calls);
	json_open(json, "path", '[');
	vector_each(frame, &parting->path)
		json_string(json, NULL,
			    data_name(&selections[0]->names.functions.items[frame->function]));
	json_close(json, ']');
	for (int side = 0; side < 2; side++) {
		const struct parting_step *step = &parting->sides[side];

		if (!step->thread) {
			json_null(json, side_names[side]);
			continue;
		}
		json_open(json, side_names[side], '{');
		json_number(json, "tid", selections[side]->trace->threads.items[step->thread].tid);
		json_string(json, "step", kinds[step->kind]);
		json_known_string(json, "name", data_name(function_of(selections, parting, side)));
		json_number(json, "time_ns", step->time);
		json_values(json, items_of(&step->values));
		json_close(json, '}');
	}
	json_close(json, '}');
}

void print_partings(const struct partings *partings, const struct selection *const selections[2],
		    enum output_format format, size_t top)
{
	const size_t count = partings->all.count, shown = top ? MIN(top, count) : count;
	struct document document = { .format = format };
	struct json *json = document_json(&document);

	for (int side = 0; side < 2; side++) {
		AUTO_CAVEATS caveats = caveats_of(
			selections[side], SUMMARY_CAVEATS | unmissed_samples(selections[side]));

		log_caveats(&caveats, selections[side]->trace->path);
	}
	if (count)
		document_line(&document, "# The calls differ in %s of %s.", count_text(count).text,
			      counted(count + partings->alike_threads, "thread").text);
	else
		document_line(&document, "# There is no difference in %s of %s.",
			      counted(partings->alike_calls, "call").text,
			      counted(partings->alike_threads, "thread").text);
	json_open(json, NULL, '{');
	json_number(json, "alike_threads", partings->alike_threads);
	json_open(json, "differences", '[');
	for (size_t i = 0; i < shown; i++)
		if (json)
			json_parting(json, selections, &partings->all.items[i]);
		else
			print_parting(selections, &partings->all.items[i]);
	json_close(json, ']');
	json_close(json, '}');
	if (shown < count)
		document_line(&document, "# %s more differ later; --all shows them.",
			      count_text(count - shown).text);
}
