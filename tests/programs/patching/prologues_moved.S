/* Functions that can be patched, each with another kind of instruction in its first five bytes. */
#include "prologue.inc"

	.data
	.p2align 4
numbers: .long 11, 22, 33, 44
cell:	.quad 0
counter: .quad 0
pointer: .quad add_ten
	.section .tdata, "awT"
own:	.long 55
	.text

/* Operands relative to %rip */

CASE load, patched, 11, 11
	mov numbers(%rip), %eax
	ret
END load

CASE load_at_last_byte, patched, 22, 23
	mov %edi, %eax
	xor %ecx, %ecx
	add numbers + 4(%rip), %eax
	ret
END load_at_last_byte

CASE load_address, patched, 11, 22
	lea numbers(%rip), %rax
	mov (%rax,%rdi,4), %eax
	ret
END load_address

CASE load_own_address, patched, 0, 0
	lea 1f(%rip), %rax
1:	lea 1b(%rip), %rcx
	sub %rcx, %rax
	ret
END load_own_address

/* The displacement counts from the end of the immediate that follows it. */
.macro STORE suffix, value
CASE store_\suffix, patched, \value, \value
	mov\suffix $\value, cell(%rip)
	xor %eax, %eax
	xchg %rax, cell(%rip)
	ret
END store_\suffix
.endm
STORE b, 0x12
STORE w, 0x1234
STORE l, 0x12345678
STORE q, -2

CASE compare, patched, 1, 1
	cmpl $33, numbers + 8(%rip)
	sete %al
	movzbl %al, %eax
	ret
END compare

CASE multiply, patched, 11000, 11000
	imul $1000, numbers(%rip), %eax
	ret
END multiply

CASE locked_add, patched, 3, 6
	lock addq $3, counter(%rip)
	mov counter(%rip), %rax
	ret
END locked_add

CASE push_memory, patched, 11, 11
	push numbers(%rip)
	.cfi_adjust_cfa_offset 8
	pop %rax
	.cfi_adjust_cfa_offset -8
	mov %eax, %eax
	ret
END push_memory

CASE x87, patched, 22, 22
	fildl numbers + 4(%rip)
	fistpq -8(%rsp)
	mov -8(%rsp), %rax
	ret
END x87

.macro VECTOR name, result, instruction:vararg
CASE \name, patched, \result, \result
	\instruction
	movd %xmm9, %eax
	ret
END \name
.endm
VECTOR sse, 11, movaps numbers(%rip), %xmm9
VECTOR sse_prefix, 22, movss numbers + 4(%rip), %xmm9
VECTOR sse_size_prefix, 11, movdqa numbers(%rip), %xmm9
VECTOR sse_immediate, 44, pshufd $3, numbers(%rip), %xmm9
VECTOR sse_long_opcode, 33, pinsrd $0, numbers + 8(%rip), %xmm9
#ifdef __AVX__
VECTOR vex_short, 11, vmovdqa numbers(%rip), %xmm9
VECTOR vex_long, 22, vbroadcastss numbers + 4(%rip), %xmm9
VECTOR vex_immediate, 33, vpermilps $2, numbers(%rip), %xmm9
#endif

/* Operands that only look relative */

CASE thread_local, patched, 55, 55
	mov %fs:own@tpoff, %eax
	ret
END thread_local

CASE wide_immediate, patched, 0x0505050505050505, 0x0505050505050505
	movabs $0x0505050505050505, %rax
	ret
END wide_immediate

CASE red_zone, patched, 0, 1
	mov %rdi, -8(%rsp)
	mov -8(%rsp), %rax
	ret
END red_zone

/* Branches */

/* The results are 1 where the branch is taken after comparing the argument with 1. */
.macro BRANCH condition, for_zero, for_one
CASE short_j\condition, patched, \for_zero, \for_one
	cmp $1, %edi
	j\condition 1f
	RETURN 0
1:	RETURN 1
END short_j\condition
CASE near_j\condition, patched, \for_zero, \for_one
	cmp $1, %edi
	j\condition 1f
	RETURN 0
	.fill 128, 1, 0xcc
1:	RETURN 1
END near_j\condition
.endm
BRANCH o, 0, 0
BRANCH no, 1, 1
BRANCH b, 1, 0
BRANCH ae, 0, 1
BRANCH e, 0, 1
BRANCH ne, 1, 0
BRANCH be, 1, 1
BRANCH a, 0, 0
BRANCH s, 1, 0
BRANCH ns, 0, 1
BRANCH p, 1, 1
BRANCH np, 0, 0
BRANCH l, 1, 0
BRANCH ge, 0, 1
BRANCH le, 1, 1
BRANCH g, 0, 0

CASE flags_outlive_the_move, patched, 1, 0
	cmp $1, %rdi
	mov $0, %eax
	adc %eax, %eax
	ret
END flags_outlive_the_move

CASE short_jump, patched, 0, 1
	mov %rdi, %rax
	jmp 1f
	ud2
1:	ret
END short_jump

CASE target_at_sixth_byte, patched, 2, 4
	lea 1(%rdi), %ecx
	xor %eax, %eax
1:	add $2, %eax
	dec %ecx
	jnz 1b
	ret
END target_at_sixth_byte

CASE tail_call, patched, 10, 11
	jmp add_ten
END tail_call

CASE conditional_tail_call, patched, 5, 11
	test %edi, %edi
	jnz add_ten
	RETURN 5
END conditional_tail_call

CASE tail_call_by_register, patched, 11, 12
	inc %rdi
	jmp *%rsi
END tail_call_by_register

CASE tail_call_by_memory, patched, 10, 11
	jmp *pointer(%rip)
END tail_call_by_memory

CASE early_return, patched, 0, 7
	xchg %eax, %edi
	test %eax, %eax
	jnz 1f
	ret
1:	RETURN 7
END early_return

CASE return_at_last_byte, patched, 1, 2
	lea 1(%rdi), %rax
	ret
END return_at_last_byte

/* Calls */

.macro CALLER name, for_zero, for_one, instruction:vararg
CASE \name, patched, \for_zero, \for_one
	GROW 8
	\instruction
	GROW -8
	ret
END \name
.endm
CALLER direct_call, 10, 11, call add_ten
/* Newer assemblers know the prefix bnd only with MPX. */
.macro BND_CALL function
	.byte 0xf2
	call \function
.endm
CALLER prefixed_call, 10, 11, BND_CALL add_ten
CALLER call_by_register, 10, 11, call *%rsi
CALLER untracked_call, 10, 11, notrack call *%rsi
CALLER call_by_memory, 10, 11, call *pointer(%rip)
CALLER call_by_plt, 0, 1, call labs@PLT
CALLER call_by_got, 0, 1, call *labs@GOTPCREL(%rip)

/* A moved call may need a scratch register, and none is free. */
.irp register, rax, r10, r11
CASE call_by_\register, patched, 10, 11
	SAVE %rbx
	mov %rsi, %\register
	call *%\register
	RESTORE %rbx
	ret
END call_by_\register
.endr

CASE call_keeps_return_address, patched, 0, 0
	call where_from
1:	lea 1b(%rip), %rcx
	sub %rcx, %rax
	ret
END call_keeps_return_address

FUNCTION where_from
	mov (%rsp), %rax
	ret
END where_from

/* Others */

CASE landing_mark, patched, 11, 11
	endbr64
	mov numbers(%rip), %eax
	ret
END landing_mark

/* Where indirect branches are tracked, the mark must stay. */
CASE landing_mark_stays, patched, 0xfa1e0ff3, 0xfa1e0ff3
	endbr64
	mov landing_mark_stays(%rip), %eax
	ret
END landing_mark_stays

CASE short_before_nops, patched, 0, 1
	mov %edi, %eax
	ret
END short_before_nops

CASE short_before_traps, patched, 0, 1
	mov %edi, %eax
	ret
END short_before_traps
	.p2align 4, 0xcc

CASE system_call, patched, -9, -9
	push $3 /* close */
	.cfi_adjust_cfa_offset 8
	pop %rax
	.cfi_adjust_cfa_offset -8
	or $-1, %edi
	syscall
	ret
END system_call

CASE stack_argument, patched, 0, 1
	push %rdi
	.cfi_adjust_cfa_offset 8
	call read_argument
	GROW -8
	ret
END stack_argument

FUNCTION read_argument
	mov 8(%rsp), %rax
	ret
END read_argument

/*
 * With -fipa-ra and -fipa-stack-alignment, gcc keeps values in any register that it knows the
 * callee to leave alone, and does not align the stack for it.
 */
CASE registers_are_kept, patched, 0, 0
	.set value, 1
.irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
	mov $value, %\register
	.set value, value + 1
.endr
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	movaps numbers(%rip), %xmm\n
.endr
	call calls_nothing_much
	.set value, 1
.irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
	sub $value, %\register
	or %\register, %rax
	.set value, value + 1
.endr
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	pcmpeqb numbers(%rip), %xmm\n
	pmovmskb %xmm\n, %ecx
	xor $0xffff, %ecx
	or %rcx, %rax
.endr
	ret
END registers_are_kept

FUNCTION calls_nothing_much
	call nothing_much
	ret
END calls_nothing_much

FUNCTION nothing_much
	cmpl $0, numbers(%rip)
	ret
END nothing_much
