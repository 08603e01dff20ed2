// Runs `slot` with the registers in `machine`, where each has 16 bytes. The thread pointer is our one spare register.

	.macro	vectors op, base
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	\op	q\n, [\base, #16 * (32 + \n)]
	.endr
	.endm

	.macro	generals op, base
	.irp	n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
	\op	x\n, [\base, #16 * \n]
	.endr
	.endm

	.macro	point_at symbol
	adrp	x0, \symbol
	add	x0, x0, :lo12:\symbol
	.endm

	.macro	save symbol
	point_at \symbol
	generals str, x0
	vectors	str, x0
	mov	x1, sp
	str	x1, [x0, #16 * 31]
	mrs	x1, nzcv
	str	x1, [x0, #16 * 64]
	mrs	x1, tpidr_el0
	str	x1, [x0]
	.endm

	.macro	load symbol
	point_at \symbol
	ldr	x1, [x0, #16 * 31]
	mov	sp, x1
	ldr	x1, [x0, #16 * 64]
	msr	nzcv, x1
	generals ldr, x0
	vectors	ldr, x0
	ldr	x0, [x0]
	.endm

	.globl	execute, finish, slot
execute:
	save	caller
	load	machine
	b	slot
finish:
	msr	tpidr_el0, x0
	save	machine
	load	caller
	msr	tpidr_el0, x0
	ret

	.balign	65536
slot:	nop
	nop
	b	finish
	.balign	65536

	.bss
	.balign	16
caller:	.zero	16 * 65

	.section .note.GNU-stack, "", %progbits
