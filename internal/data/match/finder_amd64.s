#include "go_asm.h"
#include "textflag.h"

// func indexAVX2(f *finder, text *byte, blocks int) int
//
// Each round compares the two rare bytes at 32 offsets. An offset where both agree is then
// compared with the whole finder in one step, so no text makes the search more than linear.
TEXT ·indexAVX2(SB), NOSPLIT, $0-32
	MOVQ f+0(FP), AX
	MOVQ text+8(FP), SI
	MOVQ blocks+16(FP), CX
	SHLQ $5, CX

	MOVQ         finder_rare(AX), R8
	MOVQ         (finder_rare+8)(AX), R9
	VPBROADCASTB finder_want(AX)(R8*1), Y0
	VPBROADCASTB finder_ignore(AX)(R8*1), Y1
	VPBROADCASTB finder_want(AX)(R9*1), Y2
	VPBROADCASTB finder_ignore(AX)(R9*1), Y3
	VMOVDQU      finder_want(AX), Y4
	VMOVDQU      finder_ignore(AX), Y5
	ADDQ         SI, R8
	ADDQ         SI, R9
	XORQ         DI, DI

	PCALIGN $32

block:
	VPOR      (R8)(DI*1), Y1, Y6
	VPOR      (R9)(DI*1), Y3, Y7
	VPCMPEQB  Y0, Y6, Y6
	VPCMPEQB  Y2, Y7, Y7
	VPAND     Y6, Y7, Y6
	VPMOVMSKB Y6, DX
	TESTL     DX, DX
	JNZ       candidate

next:
	ADDQ $32, DI
	CMPQ DI, CX
	JB   block
	MOVQ $-1, BX
	JMP  done

candidate:
	BSFL      DX, BX
	ADDQ      DI, BX
	VPOR      (SI)(BX*1), Y5, Y6
	VPCMPEQB  Y4, Y6, Y6
	VPMOVMSKB Y6, R10
	INCL      R10
	JZ        done
	LEAL      -1(DX), R10
	ANDL      R10, DX
	JNZ       candidate
	JMP       next

done:
	MOVQ BX, ret+24(FP)
	VZEROUPPER
	RET

// EQUAL stores a bit for each byte of y that is the finder's byte in Y8, with the bits in Y9 ignored.
#define EQUAL(y, offset) \
	VPOR      y, Y9, Y10   \
	VPCMPEQB  Y8, Y10, Y10 \
	VPMOVMSKB Y10, DX      \
	MOVL      DX, offset(R8)

// LEVEL computes n from a, and from the level below, whose values are nBelow, aBelow and bBelow.
#define LEVEL(n, a, nBelow, aBelow, bBelow) \
	VPOR   nBelow, aBelow, Y15 \
	VPAND  a, Y12, n           \
	VPOR   Y15, n, n           \
	VPSLLQ $1, n, n            \
	VPOR   aBelow, n, n        \
	VPSLLQ $2, bBelow, Y15     \
	VPAND  Y13, Y15, Y15       \
	VPOR   Y15, n, n

// func endsAVX2(f *finder, text *[nearBytes]byte, step int, ends *nearEnds)
//
// It is findEndsPortable, with a block in each lane.
TEXT ·endsAVX2(SB), NOSPLIT, $512-32
	MOVQ    f+0(FP), AX
	MOVQ    text+8(FP), SI
	MOVQ    step+16(FP), BX
	MOVQ    finder_size(AX), CX
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	VMOVDQU (SI)(BX*1), Y2
	VMOVDQU 32(SI)(BX*1), Y3
	LEAQ    (SI)(BX*2), SI
	VMOVDQU (SI), Y4
	VMOVDQU 32(SI), Y5
	VMOVDQU (SI)(BX*1), Y6
	VMOVDQU 32(SI)(BX*1), Y7
	MOVQ    SP, R8
	XORQ    DI, DI

compare:
	VPBROADCASTB finder_want(AX)(DI*1), Y8
	VPBROADCASTB finder_ignore(AX)(DI*1), Y9
	EQUAL(Y0, 0)
	EQUAL(Y1, 4)
	EQUAL(Y2, 8)
	EQUAL(Y3, 12)
	EQUAL(Y4, 16)
	EQUAL(Y5, 20)
	EQUAL(Y6, 24)
	EQUAL(Y7, 28)
	ADDQ         $32, R8
	INCQ         DI
	CMPQ         DI, CX
	JB           compare

	// Y0 to Y3 are a, Y4 to Y6 b, Y8 to Y11 n, and Y14 has the equalities before those in Y12.
	VPCMPEQB Y0, Y0, Y0
	VMOVDQA  Y0, Y1
	VMOVDQA  Y0, Y2
	VMOVDQA  Y0, Y3
	VPXOR    Y14, Y14, Y14
	MOVQ     SP, R8

advance:
	VMOVDQU (R8), Y12
	VPSLLQ  $1, Y12, Y13
	VPAND   Y14, Y13, Y13
	VPSLLQ  $1, Y13, Y13
	VPAND   Y0, Y12, Y8
	VPSLLQ  $1, Y8, Y8
	LEVEL(Y9, Y1, Y8, Y0, Y4)
	LEVEL(Y10, Y2, Y9, Y1, Y5)
	LEVEL(Y11, Y3, Y10, Y2, Y6)
	VMOVDQA Y0, Y4
	VMOVDQA Y1, Y5
	VMOVDQA Y2, Y6
	VMOVDQA Y8, Y0
	VMOVDQA Y9, Y1
	VMOVDQA Y10, Y2
	VMOVDQA Y11, Y3
	VMOVDQA Y12, Y14
	ADDQ    $32, R8
	DECQ    CX
	JNZ     advance

	MOVQ    ends+24(FP), DI
	VMOVDQU Y0, (DI)
	VMOVDQU Y1, 32(DI)
	VMOVDQU Y2, 64(DI)
	VMOVDQU Y3, 96(DI)
	VZEROUPPER
	RET
