package numeric

import (
	"bytes"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"
)

// Arithmetic is compared with PostgreSQL's in package e2e.

func parse(t *testing.T, text string) *Number {
	t.Helper()
	n := new(Number)
	require.NoError(t, n.Parse([]byte(text)), text)
	return n
}

func TestPackedNumbersAndOrdinalsSortByValue(t *testing.T) {
	var last []byte
	lastOrdinal := decimal.New(-1, 37)
	for text := range strings.FieldsSeq(`-Infinity -1e3999 -100 -12.5 -12.05 -12 -1 -0.11 -0.1 -1e-4000 0
		1e-4000 0.1 0.11 1 12 12.05 12.5 100 18446744073709551616 1e3999 Infinity NaN`) {
		packed := parse(t, text).AppendPacked(nil)
		require.Positive(t, bytes.Compare(packed, last), text)
		ordinal := new(Number).Ordinal(parse(t, text)).Decimal()
		require.True(t, ordinal.GreaterThan(lastOrdinal) && ordinal.NumDigits() <= 37, text)
		last, lastOrdinal = packed, ordinal
	}
}

func TestLimitsAreKept(t *testing.T) {
	for _, text := range []string{"1e4000", "1e99999999999", "1e-16384", strings.Repeat("9", 1<<20)} {
		require.ErrorIs(t, new(Number).Parse([]byte(text)), ErrOverflow)
	}
	require.Equal(t, "0."+strings.Repeat("0", maxScale-1)+"2", parse(t, "15e-4001").String())
	require.ErrorIs(t, new(Number).Pow(parse(t, "10"), parse(t, "2000000000")), ErrOverflow)
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"0", "-0.00", " +12.50e-3 ", ".5", "5.", "1e", "nan", "-inf", "1e40", "-123456789012345678901234567890.1234567890"} {
		f.Add(text, "12.5")
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		var x, y, z Number
		if x.Parse([]byte(first)) != nil || y.Parse([]byte(second)) != nil {
			return
		}
		packed := x.AppendPacked(nil)
		require.Equal(t, x.String(), parse(t, x.String()).String())
		require.Equal(t, x.String(), z.Unpack(packed).String())
		require.Equal(t, z.Trim(&x).AppendPacked(nil), AppendTrimmed(nil, packed))
		if limbs, ok := x.Split(); ok {
			z.Set(&x)
			for i, limb := range limbs {
				z.Sub(&z, New(limb, LimbScale-i*LimbDigits))
			}
			require.Zero(t, z.Sign())
		}
		if x.IsFinite() && y.IsFinite() {
			require.Equal(t, x.Decimal().Cmp(y.Decimal()), bytes.Compare(Key(packed), Key(y.AppendPacked(nil))))
		}
	})
}
