package logline

import (
	"fmt"
	"strings"
	"time"
)

// DateOrder is a set of the ways to read a date such as 03/05/24. The zero value has them all.
type DateOrder uint8

const (
	dayFirst DateOrder = 1 << iota
	monthFirst
	yearFirst
	anyOrder = dayFirst | monthFirst | yearFirst
)

// ParseDateOrder takes DMY, MDY, YMD, or nothing for what a file shows.
func ParseDateOrder(name string) (DateOrder, error) {
	order, known := map[string]DateOrder{"": 0, "DMY": dayFirst, "MDY": monthFirst, "YMD": yearFirst}[strings.ToUpper(name)]
	if !known {
		return 0, fmt.Errorf("the order of dates is DMY, MDY or YMD, not %q", name)
	}
	return order, nil
}

func (o DateOrder) isSettled() bool { return o != 0 && o&(o-1) == 0 }

// calendar reads dates.
type calendar struct {
	// written is when the log ended, which gives a year to dates without one. Zero means now.
	written time.Time
	// orders has those that fit every date so far.
	orders DateOrder
	// settle, if set, is called once to find the orders that fit the whole input.
	settle func() DateOrder
	// ambiguous is the first date that could not be read for want of an order.
	ambiguous string

	// Most lines have the date of the line before.
	lastText string
	lastDate time.Time
}

func (c *calendar) latest() time.Time {
	if c.written.IsZero() {
		return time.Now().Add(clockSlack)
	}
	return c.written.Add(clockSlack)
}

// dateLayouts have a fixed width, and the longer come before those that could be their ends.
var dateLayouts = []string{
	"02/Jan/2006", "02-Jan-2006", "2006-Jan-02", "02 Jan 2006", "2 Jan 2006", "2006 Jan _2", "02-Jan-06",
	"Jan _2 2006", "Jan _2, 2006", "Jan 2, 2006", "Jan _2", "Jan 2", "20060102",
}

// dateEnding reads the date at the end of text, and returns what leads up to it. Its year is 0 if
// it gives none.
func (c *calendar) dateEnding(text string) (date time.Time, lead string, ok bool) {
	if lead, ok := strings.CutSuffix(text, c.lastText); ok && c.lastText != "" && (lead == "" || !isDigit(lead[len(lead)-1])) {
		return c.lastDate, lead, true
	}
	date, width := c.numericDate(text)
	if width == 0 {
		date, width = namedDate(text)
	}
	if width <= 0 {
		return time.Time{}, "", false
	}
	// One without a year may be the end of one with.
	if c.lastText, c.lastDate = strings.Clone(text[len(text)-width:]), date; date.Year() == 0 && len(text) > width && !strings.HasSuffix(text[:len(text)-width], ">") {
		c.lastText = ""
	}
	return date, text[:len(text)-width], true
}

// namedDate reads the forms that leave no doubt, and returns their width, or 0.
func namedDate(text string) (time.Time, int) {
	// glog starts a line with the level's letter, the month and the day, and Android with the last two.
	if len(text) == len("I0102") {
		if date, err := time.Parse("0102", text[1:]); err == nil && letterLevels[text[0]] != "" {
			return date, len("0102")
		} else if date, err := time.Parse("01-02", text); err == nil {
			return date, len(text)
		}
	}
	for _, layout := range dateLayouts {
		start := max(0, len(text)-len(layout))
		isInNumber := start > 0 && isDigit(text[start-1]) && isDigit(layout[0])
		if date, err := time.Parse(layout, text[start:]); err == nil && !isInNumber && (date.Year() == 0 || date.Year() >= 1970 && date.Year() < 2200) {
			return date, len(text) - start
		}
	}
	start := len(text)
	for range 3 {
		start = max(strings.LastIndexAny(text[:start], " ["), 0)
	}
	words := strings.TrimLeft(text[start:], " [")
	for _, layout := range []string{"January 2, 2006", "January 2 2006", "2 January 2006"} {
		if date, err := time.Parse(layout, words); err == nil {
			return date, len(words)
		}
	}
	return time.Time{}, 0
}

// numericDate reads three numbers with the same mark between them. Its width is 0 if there are
// none, and -1 if they are no certain date.
func (c *calendar) numericDate(text string) (_ time.Time, width int) {
	var parts [3]string
	var mark byte
	start := len(text)
	for i := 2; i >= 0; i-- {
		end := start
		for start > 0 && isDigit(text[start-1]) {
			start--
		}
		parts[i] = text[start:end]
		if n := end - start; n == 0 || n == 3 || n > 4 || i == 1 && n > 2 {
			return time.Time{}, 0
		} else if i == 0 {
			break
		} else if start == 0 || strings.IndexByte("-/.", text[start-1]) < 0 || mark != 0 && text[start-1] != mark {
			return time.Time{}, 0
		}
		start, mark = start-1, text[start-1]
	}
	date, ok := time.Time{}, false
	if len(parts[0]) == len("2006") {
		date, ok = c.makeDate(parts[0], parts[1], parts[2])
	} else if start == 0 || text[start-1] != mark { // or else it is the end of an address or a version
		date, ok = c.inOrder(parts, mark, text[start:])
	}
	if !ok {
		return time.Time{}, -1
	}
	return date, len(text) - start
}

func (c *calendar) makeDate(yearText, monthText, dayText string) (time.Time, bool) {
	year, month, day := smallNumber(yearText), smallNumber(monthText), smallNumber(dayText)
	if len(yearText) == 2 {
		year += 2000
	}
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return date, len(yearText) > 1 && year > 0 && int(date.Month()) == month && date.Day() == day && (len(yearText) > 2 || date.Before(c.latest()))
}

// inOrder reads a date if all orders that still fit the input agree on it.
func (c *calendar) inOrder(p [3]string, mark byte, text string) (time.Time, bool) {
	dates := map[DateOrder]time.Time{}
	var fitting DateOrder
	for order, parts := range map[DateOrder][3]string{dayFirst: {p[2], p[1], p[0]}, monthFirst: {p[2], p[0], p[1]}, yearFirst: p} {
		if date, ok := c.makeDate(parts[0], parts[1], parts[2]); ok {
			dates[order], fitting = date, fitting|order
		}
	}
	if c.orders&fitting != 0 { // one that fits no order of the others stands for itself
		c.orders &= fitting
		fitting = c.orders
	}
	if mark == '.' && fitting&dayFirst != 0 { // those who write points put the day first
		return dates[dayFirst], true
	}
	var chosen time.Time
	for order, date := range dates {
		switch {
		case fitting&order == 0:
		case chosen.IsZero() || chosen.Equal(date):
			chosen = date
		case c.settle != nil:
			settle := c.settle
			c.settle = nil
			c.orders = settle()
			return c.inOrder(p, mark, text)
		default:
			if c.ambiguous == "" {
				c.ambiguous = strings.Clone(text)
			}
			return time.Time{}, false
		}
	}
	return chosen, !chosen.IsZero()
}
