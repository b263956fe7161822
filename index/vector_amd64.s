#include "textflag.h"
#include "go_asm.h"

// WORDS declares a vector of eight equal 32-bit words.
#define WORDS(name, value) \
	DATA name<>+0(SB)/4, $value; DATA name<>+4(SB)/4, $value; \
	DATA name<>+8(SB)/4, $value; DATA name<>+12(SB)/4, $value; \
	DATA name<>+16(SB)/4, $value; DATA name<>+20(SB)/4, $value; \
	DATA name<>+24(SB)/4, $value; DATA name<>+28(SB)/4, $value; \
	GLOBL name<>(SB), RODATA|NOPTR, $32

WORDS(digitFlags, 0x80808080)
WORDS(otherFlags, 0x40404040)
WORDS(caseBits, 0x20202020)
WORDS(low6, 0x3f3f3f3f)
WORDS(beforeA, 0x60606060)
WORDS(zeroDigits, 0x30303030)
WORDS(lastLetter, 0x19191919)
WORDS(lastDigit, 0x09090909)
WORDS(letterA, 0x61616161)
WORDS(factor0, const_multiplier0)
WORDS(factor1, const_multiplier1)
WORDS(factorMix, const_multiplierMix)
WORDS(vocabularySlots, const_firstVocabularySlot)
WORDS(noSlots, const_noSlot)

// Word i of a shuffle by windows is bytes i to i+3 of its source.
DATA windows<>+0(SB)/8, $0x0403020103020100
DATA windows<>+8(SB)/8, $0x0605040305040302
DATA windows<>+16(SB)/8, $0x0807060507060504
DATA windows<>+24(SB)/8, $0x0a09080709080706
GLOBL windows<>(SB), RODATA|NOPTR, $32

// func recodeAVX2(coded, text *byte, count int) (ascii bool)
TEXT ·recodeAVX2(SB), NOSPLIT, $0-25
	MOVQ coded+0(FP), DI
	MOVQ text+8(FP), SI
	MOVQ count+16(FP), CX
	SUBQ $32, CX        // the last step starts here, and may overlap the one before
	XORQ AX, AX
	VPXOR Y7, Y7, Y7    // every byte seen

step:
	CMPQ    AX, CX
	CMOVQGT CX, AX
	VMOVDQU (SI)(AX*1), Y0
	VPOR    Y0, Y7, Y7

	VPAND low6<>(SB), Y0, Y1
	VPOR  otherFlags<>(SB), Y1, Y1

	VPSUBB    zeroDigits<>(SB), Y0, Y2
	VPMINUB   lastDigit<>(SB), Y2, Y3
	VPCMPEQB  Y2, Y3, Y3
	VPOR      digitFlags<>(SB), Y2, Y2
	VPBLENDVB Y3, Y2, Y1, Y1

	VPOR      caseBits<>(SB), Y0, Y0
	VPSUBB    letterA<>(SB), Y0, Y2
	VPMINUB   lastLetter<>(SB), Y2, Y3
	VPCMPEQB  Y2, Y3, Y3
	VPSUBB    beforeA<>(SB), Y0, Y2
	VPBLENDVB Y3, Y2, Y1, Y1

	VMOVDQU Y1, (DI)(AX*1)
	CMPQ    AX, CX
	LEAQ    32(AX), AX
	JLT     step

	VPMOVMSKB Y7, AX
	TESTL     AX, AX
	SETEQ     ascii+24(FP)
	VZEROUPPER
	RET

// func hashGramsAVX2(slots *uint32, coded *byte, count int, masks *[6]uint32)
TEXT ·hashGramsAVX2(SB), NOSPLIT, $0-32
	MOVQ slots+0(FP), DI
	MOVQ coded+8(FP), SI
	MOVQ count+16(FP), CX
	MOVQ masks+24(FP), AX
	VPBROADCASTD 0(AX), Y8      // vocabulary: first and second word
	VPBROADCASTD 4(AX), Y9
	VPBROADCASTD 8(AX), Y10     // plain identifiers
	VPBROADCASTD 12(AX), Y11
	VPBROADCASTD 16(AX), Y12    // punctuated identifiers
	VPBROADCASTD 20(AX), Y13
	VMOVDQU windows<>(SB), Y14
	VPXOR   Y7, Y7, Y7
	XORQ    AX, AX

step:
	// Y0 and Y1: the first and second word of eight grams.
	VBROADCASTI128 (SI)(AX*1), Y0
	VBROADCASTI128 4(SI)(AX*1), Y1
	VPSHUFB Y14, Y0, Y0
	VPSHUFB Y14, Y1, Y1

	// Y2: is vocabulary.
	VPAND    Y8, Y0, Y2
	VPAND    Y9, Y1, Y3
	VPOR     Y3, Y2, Y2
	VPAND    digitFlags<>(SB), Y2, Y2
	VPCMPEQD Y7, Y2, Y2

	// Y3: is plain.
	VPAND    Y10, Y0, Y3
	VPAND    Y11, Y1, Y4
	VPOR     Y4, Y3, Y3
	VPAND    otherFlags<>(SB), Y3, Y3
	VPCMPEQD Y7, Y3, Y3

	// Y4 and Y5: the masks. A first word is whole in every identifier.
	VPBLENDVB Y2, Y8, Y12, Y4
	VPBLENDVB Y3, Y11, Y13, Y5
	VPBLENDVB Y2, Y9, Y5, Y5

	// Y3: lies within one value.
	VPCMPEQB Y7, Y0, Y3
	VPCMPEQB Y7, Y1, Y6
	VPAND    Y4, Y3, Y3
	VPAND    Y5, Y6, Y6
	VPOR     Y6, Y3, Y3
	VPCMPEQD Y7, Y3, Y3

	VPAND   Y4, Y0, Y0
	VPAND   Y5, Y1, Y1
	VPMULLD factor0<>(SB), Y0, Y0
	VPMULLD factor1<>(SB), Y1, Y1
	VPADDD  Y1, Y0, Y0
	VPSRLD  $15, Y0, Y1
	VPXOR   Y1, Y0, Y0
	VPMULLD factorMix<>(SB), Y0, Y0

	VPSRLD    $(32-const_vocabularyBits), Y0, Y1
	VPOR      vocabularySlots<>(SB), Y1, Y1
	VPSRLD    $(32-const_identifierBits), Y0, Y0
	VPBLENDVB Y2, Y1, Y0, Y0
	VMOVDQU   noSlots<>(SB), Y1
	VPBLENDVB Y3, Y0, Y1, Y0
	VMOVDQU   Y0, (DI)(AX*4)

	ADDQ $8, AX
	CMPQ AX, CX
	JLT  step
	VZEROUPPER
	RET

// func packFlagsAVX2(set *slotSet, flags *slotFlags, words int)
TEXT ·packFlagsAVX2(SB), NOSPLIT, $0-24
	MOVQ  set+0(FP), DI
	MOVQ  flags+8(FP), SI
	MOVQ  words+16(FP), CX
	VPXOR Y7, Y7, Y7

step:
	VMOVDQU   (SI), Y0
	VMOVDQU   32(SI), Y1
	VMOVDQU   Y7, (SI)
	VMOVDQU   Y7, 32(SI)
	VPMOVMSKB Y0, AX
	VPMOVMSKB Y1, BX
	ORL       AX, (DI)
	ORL       BX, 4(DI)
	ADDQ      $64, SI
	ADDQ      $8, DI
	DECQ      CX
	JGT       step
	VZEROUPPER
	RET

// func setFlagsBy4(flags *slotFlags, slots *uint32, count int)
TEXT ·setFlagsBy4(SB), NOSPLIT, $0-24
	MOVQ flags+0(FP), DI
	MOVQ slots+8(FP), SI
	MOVQ count+16(FP), CX
	MOVL $const_flagSet, BX

step:
	MOVL 0(SI), R8
	MOVL 4(SI), R9
	MOVL 8(SI), R10
	MOVL 12(SI), R11
	MOVB BX, (DI)(R8*1)
	MOVB BX, (DI)(R9*1)
	MOVB BX, (DI)(R10*1)
	MOVB BX, (DI)(R11*1)
	ADDQ $16, SI
	SUBQ $4, CX
	JGT  step
	RET
