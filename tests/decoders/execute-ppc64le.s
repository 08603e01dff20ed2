# Runs `slot` with the registers in `machine`, where each has 16 bytes. TAR is our one spare register.

	.abiversion 2
	.machine power10

	.macro	registers general, vector
	.set	n, 0
	.rept	32
	.if	n != 3
	\general n, 16 * n(3)
	.endif
	\vector	n, 16 * (32 + n)(3)
	\vector	32 + n, 16 * (64 + n)(3)
	.set	n, n + 1
	.endr
	.endm

	.macro	save symbol
	mtspr	815, 3
	pla	3, \symbol@pcrel
	registers std, stxv
	mfspr	4, 815
	std	4, 16 * 3(3)
	mfcr	4
	.irp	field, 0,1,2,3,4,5,6,7
	rlwinm	5, 4, (4 * \field + 4) % 32, 28, 31
	std	5, 16 * (96 + \field)(3)
	.endr
	.irp	special, 8, 9
	mfspr	4, \special
	std	4, 16 * (96 + \special)(3)
	.endr
	mfxer	4
	std	4, 16 * 106(3)
	.endm

	.macro	load symbol
	pla	3, \symbol@pcrel
	.irp	field, 0,1,2,3,4,5,6,7
	ld	4, 16 * (96 + \field)(3)
	sldi	4, 4, 28 - 4 * \field
	mtcrf	0x80 >> \field, 4
	.endr
	.irp	special, 8, 9
	ld	4, 16 * (96 + \special)(3)
	mtspr	\special, 4
	.endr
	ld	4, 16 * 106(3)
	mtxer	4
	xxlxor	0, 0, 0
	mtfsf	0xff, 0
	registers ld, lxv
	ld	3, 16 * 3(3)
	.endm

	.globl	execute, finish, slot
execute:
	save	caller
	load	machine
	b	slot
finish:
	save	machine
	load	caller
	blr

	.balign	65536
slot:	nop
	nop
	b	finish
	.balign	65536

	.bss
	.balign	16
caller:	.zero	16 * 107

	.section .note.GNU-stack, "", @progbits
