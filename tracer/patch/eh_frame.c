#include "patch/eh_frame.h"

#include <assert.h>
#include <dwarf.h>

/* Its length, its CIE, its code's start and size, and an empty augmentation. */
#define FDE_HEAD_SIZE 17

static void end_record(struct plan_builder *builder, size_t start)
{
	set_long(&builder->area, start, plan_align(builder) - start - sizeof(uint32_t));
}

void eh_frame_begin(struct eh_frame *frames, struct plan_builder *builder, uint8_t stack_pointer,
		    uint8_t return_column)
{
	frames->cie = plan_align(builder);
	PUT(&builder->area, 0, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 'S', 0, 1, 0x78, return_column);
	/* libgcc tells frames apart by their CFA, so this one's must differ from its callee's. */
	PUT(&builder->area, 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_CFA_def_cfa, stack_pointer, 8);
	end_record(builder, frames->cie);
}

size_t eh_frame_next_rules(const struct plan_builder *builder)
{
	return builder->area.count + FDE_HEAD_SIZE;
}

void eh_frame_add(struct eh_frame *frames, struct plan_builder *builder, size_t code, size_t size,
		  const byte_buffer *rules)
{
	byte_buffer *area = &builder->area;
	size_t fde = area->count;

	assert(!frames->rows.count || vector_last(&frames->rows).code < code);
	vector_push(&frames->rows, (struct eh_frame_row){ (uint32_t)code, (uint32_t)fde });
	put_long(area, 0);
	put_long(area, area->count - frames->cie);
	put_long(area, code - area->count);
	put_long(area, size);
	PUT(area, 0);
	put_bytes(area, rules->items, rules->count);
	end_record(builder, fde);
}

void eh_frame_finish(struct eh_frame *frames, struct plan_builder *builder)
{
	byte_buffer *area = &builder->area;

	put_long(area, 0);

	size_t table = area->count;

	PUT(area, 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
	    DW_EH_PE_datarel | DW_EH_PE_sdata4);
	put_long(area, frames->cie - area->count);
	put_long(area, frames->rows.count);
	vector_each(row, &frames->rows) {
		put_long(area, row->code - table);
		put_long(area, row->fde - table);
	}
	vector_deinit(&frames->rows);
	builder->unwind_table = (uint32_t)table;
	builder->flags |= FTR_PLAN_TRAMPOLINE_AREA_HAS_CODE;
}
