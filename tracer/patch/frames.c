#include "patch/frames.h"

#include <dwarf.h>

/* Its length, its CIE, its code's start and size, and an empty augmentation. */
#define FDE_HEAD_SIZE 17

static void end_record(struct draft *draft, size_t start)
{
	set_long(&draft->trampoline_area, start, draft_align(draft) - start - sizeof(uint32_t));
}

void frames_begin(struct frames *frames, struct draft *draft, uint8_t stack_pointer,
		  uint8_t return_column)
{
	frames->cie = draft_align(draft);
	PUT(&draft->trampoline_area, 0, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 'S', 0, 1, 0x78,
	    return_column);
	/* libgcc tells frames apart by their CFA, so this one's must differ from its callee's. */
	PUT(&draft->trampoline_area, 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_CFA_def_cfa,
	    stack_pointer, 8);
	end_record(draft, frames->cie);
}

size_t frames_next_rules(const struct draft *draft)
{
	return draft->trampoline_area.count + FDE_HEAD_SIZE;
}

void frames_add(struct frames *frames, struct draft *draft, size_t code, size_t size,
		const byte_buffer *rules)
{
	byte_buffer *trampoline_area = &draft->trampoline_area;
	size_t fde = trampoline_area->count;

	vector_push(&frames->rows, (struct frame_row){ (uint32_t)code, (uint32_t)fde });
	put_long(trampoline_area, 0);
	put_long(trampoline_area, trampoline_area->count - frames->cie);
	put_long(trampoline_area, code - trampoline_area->count);
	put_long(trampoline_area, size);
	PUT(trampoline_area, 0);
	put_bytes(trampoline_area, rules->items, rules->count);
	end_record(draft, fde);
}

void frames_finish(struct frames *frames, struct draft *draft)
{
	byte_buffer *trampoline_area = &draft->trampoline_area;

	put_long(trampoline_area, 0);

	size_t table = trampoline_area->count;

	PUT(trampoline_area, 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
	    DW_EH_PE_datarel | DW_EH_PE_sdata4);
	put_long(trampoline_area, frames->cie - trampoline_area->count);
	put_long(trampoline_area, frames->rows.count);
	vector_each(row, &frames->rows) {
		put_long(trampoline_area, row->code - table);
		put_long(trampoline_area, row->fde - table);
	}
	vector_deinit(&frames->rows);
	draft->unwind_table = (uint32_t)table;
	draft->flags |= FTR_PLAN_TRAMPOLINE_AREA_HAS_CODE;
}
