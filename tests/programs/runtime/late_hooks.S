/*
 * What gcc 16 makes of "-O2 -pg -mno-fentry": mcount is called wherever the last register is saved.
 * in_branch(n) calls it only if n is not 0, and in_cold_part(n) likewise. in_landing_pad(f) calls f,
 * and calls it only if f throws.
 */
	.ident "GCC: (GNU) 16.1.0"
	.section .note.GNU-stack, "", @progbits
	.text

.macro BEGIN name
	.globl \name
	.type \name, @function
\name:
	.cfi_startproc
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	sub $16, %rsp
.endm

.macro RETURN
	.cfi_remember_state
	leave
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_restore_state
.endm

.macro END name
	.cfi_endproc
	.size \name, . - \name
.endm

BEGIN in_branch
	test %edi, %edi
	jz 1f
	call mcount@PLT
1:	RETURN
END in_branch

BEGIN in_cold_part
	test %edi, %edi
	jnz in_cold_part.cold
.Lback:	RETURN
END in_cold_part

	.type in_cold_part.cold, @function
in_cold_part.cold:
	.cfi_startproc
	.cfi_def_cfa %rbp, 16
	.cfi_offset %rbp, -16
	call mcount@PLT
	jmp .Lback
END in_cold_part.cold

BEGIN in_landing_pad
	.cfi_personality 0x9b, personality
	.cfi_lsda 0x1b, landings
.Lcall:	call *%rdi
.Lend:	RETURN
.Lpad:	call mcount@PLT
	mov %rax, %rdi
	call _Unwind_Resume@PLT
.Llast:
END in_landing_pad

	.section .gcc_except_table, "a", @progbits
landings:
	.byte 0xff, 0xff, 1, 8
	.uleb128 .Lcall - in_landing_pad, .Lend - .Lcall, .Lpad - in_landing_pad, 0
	.uleb128 .Lpad - in_landing_pad, .Llast - .Lpad, 0, 0

	.data
	.p2align 3
personality:
	.quad __gxx_personality_v0
