package importer

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/xuri/excelize/v2"
)

func readWorkbook(f File) (sheets []sheet, err error) {
	// By default a large part goes to a temporary file, which is then read once for each cell.
	inMemory := excelize.Options{UnzipSizeLimit: maxUnzippedBytes, UnzipXMLSizeLimit: maxUnzippedBytes}
	book, err := excelize.OpenReader(bytes.NewReader(f.Content), inMemory)
	if err != nil {
		return nil, fmt.Errorf("it cannot be read as a workbook (%w): save it as .xlsx, with no password", err)
	}
	defer func() { err = errors.Join(err, book.Close()) }()

	names, read := book.GetSheetList(), readSheet
	if len(names) == 0 {
		return nil, errors.New("it has no sheet that can be read: save it as .xlsx")
	}
	if slices.Contains(names, "vHost") && slices.Contains(names, "vInfo") {
		// RVTools writes dozens of large sheets, whose formats hide nothing.
		names, read = []string{"vHost", "vInfo"}, readStored
	}
	for _, name := range names {
		rows, err := read(book, name)
		if err != nil {
			return nil, fmt.Errorf("sheet %s: %w", name, err)
		}
		s := sheet{name: f.Name + ", sheet " + name}
		for i, cells := range rows {
			s.add(row{i + 1, cells})
		}
		sheets = append(sheets, s)
	}
	return sheets, nil
}

func readStored(book *excelize.File, name string) ([][]cell, error) {
	return readCells(book, name, excelize.Options{RawCellValue: true})
}

// readSheet returns each cell as it is shown, with the number that it stores.
func readSheet(book *excelize.File, name string) ([][]cell, error) {
	rows, err := readCells(book, name, excelize.Options{})
	if err != nil {
		return nil, err
	}
	stored, err := readStored(book, name)
	if err != nil {
		return nil, err
	}
	for y, cells := range rows {
		for x := range min(len(cells), len(stored[y])) {
			if isNumberCell(book, name, x, y, stored[y][x].text) {
				cells[x].stored = stored[y][x].text
			}
		}
	}
	return rows, fillMerged(book, name, rows)
}

func isNumberCell(book *excelize.File, sheet string, x, y int, stored string) bool {
	if _, err := strconv.ParseFloat(stored, 64); err != nil {
		return false
	}
	address, _ := excelize.CoordinatesToCellName(x+1, y+1) // they come from the sheet
	kind, err := book.GetCellType(sheet, address)
	return err == nil && (kind == excelize.CellTypeUnset || kind == excelize.CellTypeNumber)
}

// readCells is GetRows with a limit, and without its habit of ending in silence at a faulty row.
func readCells(book *excelize.File, name string, options excelize.Options) (all [][]cell, err error) {
	rows, err := book.Rows(name)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Error(), rows.Close()) }()
	for count := 0; rows.Next(); {
		fields, err := rows.Columns(options)
		if err != nil {
			return nil, err
		}
		if count += 1 + len(fields); count > maxCells {
			return nil, errTooManyCells
		}
		all = append(all, cellsOf(fields))
	}
	return all, nil
}

// fillMerged gives each row the value of a cell that spans several, such as the host of some VMs.
func fillMerged(book *excelize.File, name string, rows [][]cell) error {
	ranges, err := book.GetMergeCells(name, true)
	if err != nil {
		return err
	}
	for _, merged := range ranges {
		x, top, errTop := excelize.CellNameToCoordinates(merged.GetStartAxis())
		_, bottom, errBottom := excelize.CellNameToCoordinates(merged.GetEndAxis())
		if err := errors.Join(errTop, errBottom); err != nil {
			return err
		}
		for y := top; y < min(bottom, len(rows)); y++ {
			if len(rows[y]) > 0 {
				rows[y] = append(rows[y], make([]cell, max(x-len(rows[y]), 0))...)
				rows[y][x-1] = row{cells: rows[top-1]}.at(x - 1)
			}
		}
	}
	return nil
}
