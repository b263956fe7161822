package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/pgsearch/pgsearch/internal/data/logline"
)

// patterns prints log_pattern's grouping accuracy on Loghub's samples.
func (b bench) patterns(context.Context, table) error {
	samples, _ := filepath.Glob(filepath.Join(b.loghub, "*", "*_2k.log_structured.csv")) // a bad pattern finds none
	if len(samples) == 0 {
		return errors.New("pass -loghub a checkout of github.com/logpai/loghub")
	}
	var sum float64
	for _, sample := range samples {
		content, err := os.ReadFile(sample)
		if err != nil {
			return err
		}
		records, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
		if err != nil {
			return fmt.Errorf("%s: %w", sample, err)
		}
		accuracy := groupingAccuracy(records[1:], slices.Index(records[0], "Content"), slices.Index(records[0], "EventId"))
		fmt.Printf("%-12s %.3f\n", filepath.Base(filepath.Dir(sample)), accuracy)
		sum += accuracy
	}
	fmt.Printf("%-12s %.3f\n", "Mean", sum/float64(len(samples)))
	return nil
}

// groupingAccuracy is the share of the lines whose pattern has all the lines of their event, and no other.
func groupingAccuracy(records [][]string, line, event int) float64 {
	type pair struct{ pattern, event string }
	ofPattern, ofEvent, ofBoth := map[string]int{}, map[string]int{}, map[pair]int{}
	for _, record := range records {
		p := pair{string(logline.AppendPattern(nil, []byte(record[line]))), record[event]}
		ofPattern[p.pattern]++
		ofEvent[p.event]++
		ofBoth[p]++
	}
	right := 0
	for p, lines := range ofBoth {
		if lines == max(ofPattern[p.pattern], ofEvent[p.event]) {
			right += lines
		}
	}
	return float64(right) / float64(len(records))
}
