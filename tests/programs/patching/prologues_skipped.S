/* Functions that a patch would break, or would count wrongly. */
#include "prologue.inc"

/* Too short */

CASE no_padding, too_short, 0, 1
	mov %edi, %eax
	ret
END no_padding

CHECK neighbour, patched, 3, 3
BARE neighbour
	.cfi_startproc
	RETURN 3
END neighbour

CASE too_little_padding, too_short, 0, 1
	mov %edi, %eax
	ret
END too_little_padding
	nop

CHECK next_neighbour, patched, 4, 4
BARE next_neighbour
	.cfi_startproc
	RETURN 4
END next_neighbour

CASE before_nameless_code, too_short, 0, 1
	mov %edi, %eax
	ret
END before_nameless_code
.Lnameless:
	RETURN 6

CASE into_nameless_code, either, 6, 6
	xor %eax, %eax
	xor %ecx, %ecx
	xor %edx, %edx
	jmp .Lnameless
END into_nameless_code

/* This padding is run. */
CASE falls_through, either, 1, 2
	inc %edi
END falls_through

FUNCTION fallen_into
	mov %rdi, %rax
	xor %ecx, %ecx
	ret
END fallen_into

/* Jump targets */

/* Begins a function that passes label 1, at its third byte, once more than its argument. */
.macro AGAIN name, verdict=jump_target
CASE \name, \verdict, 1, 2
	xor %eax, %eax
1:	inc %eax
	dec %edi
	js 2f
.endm

.macro DONE name
2:	ret
END \name
.endm

AGAIN short_loop
	jmp 1b
DONE short_loop

AGAIN near_loop
	jmp 3f
	.fill 128, 1, 0xcc
3:	jns 1b
DONE near_loop

AGAIN taken_label
	lea 1b(%rip), %rcx
	jmp *%rcx
DONE taken_label

AGAIN relative_table
	lea 3f(%rip), %rdx
	lea 2(%rdi), %ecx
	movslq (%rdx,%rcx,4), %rcx
	add %rdx, %rcx
	jmp *%rcx
	.pushsection .rodata
	.p2align 2
3:	.long 2f - 3b, 2f - 3b, 1b - 3b
	.popsection
DONE relative_table

AGAIN absolute_table
	lea 3f(%rip), %rdx
	jmp *8(%rdx,%rdi,8)
	.pushsection .data.rel.ro, "aw"
	.p2align 3
3:	.quad 2f, 1b
	.popsection
DONE absolute_table

/* As gcc's manual advises for computed gotos in libraries: goto *(&&base + offsets[i]). */
.macro DIFFERENCES name, directive, load, size
AGAIN \name
	lea 3f(%rip), %rdx
	\load \size(%rdx,%rdi,\size), %rcx
	lea 2f(%rip), %rdx
	add %rdx, %rcx
	jmp *%rcx
	.pushsection .rodata
	.p2align 2
3:	\directive 0, 1b - 2f
	.popsection
DONE \name
.endm
DIFFERENCES label_differences, .long, movslq, 4
DIFFERENCES short_label_differences, .short, movswq, 2

#ifndef __PIE__
AGAIN label_as_immediate
	mov $1b, %ecx
	jmp *%rcx
DONE label_as_immediate

AGAIN table_without_relocations
	jmp *3f(,%rdi,8)
	.pushsection .rodata
	.p2align 3
3:	.quad 1b
	.popsection
DONE table_without_relocations
#endif

.macro COLD name, target
	.pushsection .text.unlikely, "ax"
FUNCTION \name\().cold
	mov $0, %ecx
	jmp \target
END \name\().cold
	.popsection
.endm

AGAIN from_cold_part
	jmp from_cold_part.cold
DONE from_cold_part
COLD from_cold_part, 1b

CASE loop_to_start, jump_target, -1, -1
	sub $1, %rdi
	mov %rdi, %rax
	jns loop_to_start
	ret
END loop_to_start

CASE cold_loop_to_start, jump_target, -1, -1
	sub $1, %rdi
	mov %rdi, %rax
	jns cold_loop_to_start.cold
	ret
END cold_loop_to_start
COLD cold_loop_to_start, cold_loop_to_start

CASE table_to_start, jump_target, -1, -1
1:	sub $1, %rdi
	lea 3f(%rip), %rdx
	movslq 4(%rdx,%rdi,4), %rcx
	add %rdx, %rcx
	jmp *%rcx
	.pushsection .rodata
	.p2align 2
3:	.long 2f - 3b, 1b - 3b
	.popsection
2:	mov %rdi, %rax
	ret
END table_to_start

CASE loop_to_after_mark, either, -1, -1
	endbr64
1:	sub $1, %rdi
	mov %rdi, %rax
	jns 1b
	ret
END loop_to_after_mark

CASE loop_to_near_mark, either, 1, 2
	endbr64
	xor %eax, %eax
1:	inc %eax
	dec %edi
	jns 1b
	ret
END loop_to_near_mark

CASE target_at_fifth_byte, jump_target, 1, 2
	xor %eax, %eax
	mov %edi, %ecx
1:	inc %eax
	dec %ecx
	jns 1b
	ret
END target_at_fifth_byte

CASE over_a_prefix, jump_target, 0xffffffff, 0xffffffff
	stc
	jc 1f
	rex.w
1:	or $-1, %eax
	ret
END over_a_prefix

/* As libc's mempcpy enters memmove. */
.macro SHARED name, verdict, between:vararg
CASE \name\()_tail, jump_target, 1, 2
	mov %rdi, %rax
1:	add $1, %rax
	ret
END \name\()_tail
CASE \name, \verdict, 8, 8
	mov $7, %eax
	test %eax, %eax
	jnz 2f
	\between
2:	jmp 1b
END \name
.endm
SHARED sharing, either, nop
/* Read on from the bad byte, these would hide the jump in an immediate. */
SHARED undecoded_sharing, undecoded, .byte 0x06, 0x48, 0xb8

CASE two_entries, jump_target, 2, 3
	inc %edi
BARE second_entry
	lea 1(%rdi), %eax
	xor %ecx, %ecx
	ret
	.size second_entry, . - second_entry
END two_entries

CASE early_call, jump_target, 10, 11
	SAVE %rbx
	call *%rsi
	RESTORE %rbx
	ret
END early_call

CASE landing_pad, jump_target, 10, 11
	.cfi_personality 0x9b, personality
	.cfi_lsda 0x1b, 4f
	SAVE %rbx
	jmp 2f
1:	mov %rax, %rdi
	call _Unwind_Resume@PLT
2:	call *%rsi
3:	RESTORE %rbx
	ret
END landing_pad
	.pushsection .gcc_except_table, "a"
4:	.byte 0xff, 0xff, 1, 4
	.uleb128 2b - landing_pad, 3b - 2b, 1b - landing_pad, 0
	.data
	.p2align 3
personality: .quad __gcc_personality_v0
	.popsection

/* Not called */

CASE jumps_with_a_frame, patched, 5, 6
	SAVE %rbx
	mov %rdi, %rbx
	add $5, %rbx
	jmp has_a_frame
END jumps_with_a_frame

FUNCTION has_a_frame
	.cfi_def_cfa_offset 16
	.cfi_offset %rbx, -16
	mov %rbx, %rax
	xor %ecx, %ecx
	RESTORE %rbx
	ret
END has_a_frame

CASE links_by_register, patched, 9, 9
	lea 1f(%rip), %rdx
	jmp returns_by_register
1:	ret
END links_by_register

FUNCTION returns_by_register
	.cfi_register %rip, %rdx
	mov $9, %eax
	jmp *%rdx
END returns_by_register

CHECK no_rules, not_called, 2, 2
	.p2align 4
BARE no_rules
	RETURN 2
	.size no_rules, . - no_rules

	.p2align 4
BARE no_rules_but_called
	RETURN 3
	.size no_rules_but_called, . - no_rules_but_called

CASE calls_without_rules, patched, 3, 3
	call no_rules_but_called
	ret
END calls_without_rules

/* As makecontext's helper, it is returned to, and the top of the stack is no return address. */
CASE returns_to_a_function, patched, 0, 1
	mov %rsp, %rdx
	push %rdi
	lea takes_another_stack(%rip), %rax
	push %rax
	ret
END returns_to_a_function

FUNCTION takes_another_stack
	lea -8(%rdx), %rsp
	mov (%rsp), %rax
	mov %rdx, %rsp
	ret
END takes_another_stack

/* Not decoded. The argument is never negative, so these instructions are not run. */

.macro UNRUN name, verdict, instruction:vararg
CASE \name, \verdict, 0, 1
	mov %rdi, %rax
	test %rdi, %rdi
	js 1f
	ret
1:	\instruction
	ret
END \name
.endm
UNRUN invalid_opcode, undecoded, .byte 0x06
UNRUN avx512, either, vpternlogd $1, %zmm17, %zmm18, %zmm19
UNRUN trap_with_operands, either, ud1 2(%eax), %eax

/* Unmovable */

CASE jump_if_zero, unmovable, 1, 0
	mov %edi, %ecx
	jrcxz 1f
	RETURN 0
1:	RETURN 1
END jump_if_zero

CASE counted_loop, unmovable, 1, 0
	mov %edi, %ecx
	loop 1f
	RETURN 0
1:	RETURN 1
END counted_loop

CASE transaction, unmovable, 1, 1
	test %edi, %edi
	jns 1f
	xbegin 1f
1:	RETURN 1
END transaction

CASE call_by_stack, unmovable, 10, 11
	push %rsi
	.cfi_adjust_cfa_offset 8
	xor %eax, %eax
	call *(%rsp)
	GROW -8
	ret
END call_by_stack

/* Readers of the return address. Each has a caller that returns the error in what was read. */

.macro READER name
CASE calls_\name, patched, 0, 0
	mov $0, %eax
	call \name
1:	lea 1b(%rip), %rcx
	sub %rcx, %rax
	ret
END calls_\name
FUNCTION \name
.endm

READER reads_at_once
	mov (%rsp), %rax
	xor %ecx, %ecx
	ret
END reads_at_once

READER reads_past_a_frame
	SAVE %rbx
	GROW 32
	mov 40(%rsp), %rax
	GROW -32
	RESTORE %rbx
	ret
END reads_past_a_frame

READER reads_by_frame_pointer
	SAVE %rbp
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	mov 8(%rbp), %rax
	pop %rbp
	.cfi_def_cfa %rsp, 8
	ret
END reads_by_frame_pointer

/* As vfork does. */
READER reads_by_popping
	pop %rax
	.cfi_adjust_cfa_offset -8
	.cfi_register %rip, %rax
	mov $0, %ecx
	jmp *%rax
END reads_by_popping

READER reads_in_cold_part
	mov $0, %ecx
	jmp reads_in_cold_part.cold
END reads_in_cold_part
	.pushsection .text.unlikely, "ax"
FUNCTION reads_in_cold_part.cold
	mov (%rsp), %rax
	ret
END reads_in_cold_part.cold
	.popsection

/* gcc folds __builtin_return_address(0) into arithmetic, comparisons and vector loads. */
READER reads_by_adding
	mov $0, %eax
	add (%rsp), %rax
	ret
END reads_by_adding

READER reads_into_a_vector
	movq (%rsp), %xmm0
	movq %xmm0, %rax
	ret
END reads_into_a_vector

/* As setjmp jumps to __sigsetjmp. */
READER jumps_to_a_reader
	mov $0, %ecx
	jmp reads_at_once
END jumps_to_a_reader

CASE reads_own_address, either, 0, 0
	call 1f
1:	.cfi_adjust_cfa_offset 8
	pop %rax
	.cfi_adjust_cfa_offset -8
	lea 1b(%rip), %rcx
	sub %rcx, %rax
	ret
END reads_own_address
