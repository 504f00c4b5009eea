package importer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
)

type tab struct {
	name string
	rows [][]any
}

// workbook returns the content of a file with those sheets, after edit has had its turn.
func workbook(t testing.TB, edit func(*excelize.File), tabs ...tab) string {
	t.Helper()
	book := excelize.NewFile()
	for _, tab := range tabs {
		_, err := book.NewSheet(tab.name)
		require.NoError(t, err)
		for i, row := range tab.rows {
			start, err := excelize.CoordinatesToCellName(1, i+1)
			require.NoError(t, err)
			require.NoError(t, book.SetSheetRow(tab.name, start, &row))
		}
	}
	if edit != nil {
		edit(book)
	}
	content, err := book.WriteToBuffer()
	require.NoError(t, err)
	return content.String()
}

func format(t *testing.T, book *excelize.File, sheet, cell, code string) {
	t.Helper()
	style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &code})
	require.NoError(t, err)
	require.NoError(t, book.SetCellStyle(sheet, cell, cell, style))
}

var (
	hostsTab = tab{"Hosts", [][]any{{"Our lab"}, {}, {nil, "Name", "Cores", "Memory (GB)", "Rack"}, {nil, "pve01", 64, 1024, "a"}, {nil, "pve02", 32, "256", "b"}}}
	vmsTab   = tab{"VMs", [][]any{{"Name", "Host", "vCPUs", "Memory (GB)", "App"}, {"web-01", "pve01", 4, 8, "web"}, {}, {7, "pve02", 1, 1.5}}}
)

func TestAWorkbookGivesNamesAsShownAndNumbersAsStored(t *testing.T) {
	content := workbook(t, func(book *excelize.File) {
		format(t, book, "Hosts", "D4", "#,##0")
		format(t, book, "VMs", "A4", "000")
		format(t, book, "VMs", "D4", "0")
		format(t, book, "VMs", "D2", `0.000 "GB"`)
		require.NoError(t, book.SetRowVisible("VMs", 2, false))
	}, vmsTab, tab{"Prices", [][]any{{"Name", "Memory", "Price"}}}, hostsTab)
	c := mustLoad(t, content)
	assert.Equal(t, lab.Nodes, c.Nodes)
	assert.Equal(t, lab.VMs, c.VMs)
	assert.Equal(t, []string{"1, sheet Prices is left out: its header, in row 1, has no column for CPUs (Cores or vCPUs)."}, c.Notes)
}

func TestAWorkbookAndACSVFileGoTogether(t *testing.T) {
	assert.Equal(t, lab, mustLoad(t, vms, workbook(t, nil, hostsTab)))
}

func TestAMergedCellCountsInEachOfItsRows(t *testing.T) {
	c := mustLoad(t, workbook(t, func(book *excelize.File) {
		require.NoError(t, book.SetSheetRow("VMs", "A3", &[]any{"web-02", nil, 4, 8}))
		require.NoError(t, book.MergeCell("VMs", "B2", "B3"))
		require.NoError(t, book.MergeCell("VMs", "E2", "E3"))
		require.NoError(t, book.MergeCell("Hosts", "A1", "E2"))
	}, hostsTab, vmsTab))
	want := lab.VMs[0]
	want.Name = "web-02"
	assert.Equal(t, want, c.VMs[1])
}

func TestACellThatMayMisleadIsRefused(t *testing.T) {
	for want, edit := range map[string]func(*excelize.File){
		`sheet Hosts, row 4: "1.024", in the column "Memory (GB)", may be 1.024 or 1024`: func(book *excelize.File) {
			require.NoError(t, book.SetCellStr("Hosts", "D4", "1.024"))
		},
		`sheet VMs, row 4: "1.5", in the column "Memory (GB)", is not a number, or its format hides one`: func(book *excelize.File) {
			require.NoError(t, book.SetCellInt("VMs", "D4", 46508)) // 1.5, taken for the first of May
			format(t, book, "VMs", "D4", `d"."m`)
		},
		`row 2: the column "Memory (GB)" is empty`: func(book *excelize.File) {
			require.NoError(t, book.SetCellValue("VMs", "D2", nil))
			require.NoError(t, book.SetCellFormula("VMs", "D2", "2*4")) // never computed
		},
	} {
		_, err := load(workbook(t, edit, hostsTab, vmsTab))
		assert.ErrorContains(t, err, want)
	}
}
