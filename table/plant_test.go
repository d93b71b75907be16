package table_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/noether/noether/table"
)

func TestExportsOfPlantsAndLabs(t *testing.T) {
	const graded = "a,a_quality,b.Value,b.Status\n1,192,5,Good\n0,24,6,Good\n3,192,0,Bad_NotConnected\n"
	checkReads(t, []readCase{
		{name: "grades", text: graded, want: "a,b.Value: 1 5; _ 6; 3 _", note: "graded bad in a_quality, b.Status, and read as gaps: 2 values"},
		{name: "grades kept", text: graded, opts: table.Options{Missing: []string{"none"}}, want: "a,a_quality,b.Value: 1 192 5; 0 24 6; 3 192 0"},
		{name: "a quality that is measured", text: "air,air_quality\n1,20\n2,192\n4,30\n", want: "air,air_quality: 1 20; 2 192; 4 30"},
		{name: "the product's quality", text: "a,b,quality\n1,2,Good\n3,4,Bad\n5,7,Good\n", want: "a,b: 1 2; 3 4; 5 7"},
		{name: "limits", text: "a;b\n0,3;1\n<0,1;> 20\n0,2;5\n", want: "a,b: 0.3 1; 0.1 20; 0.2 5", note: "a: a value with < or >"},
		{name: "classes", text: "a,size\n1,<5\n3,5-10\n2,>10\n", want: "a: 1; 3; 2"},
		{name: "headings", text: "p1,,p2,\nflow,head,flow,head\n1,2,3,4\n5,6,7,8\n", want: "p1.flow,p1.head,p2.flow,p2.head: 1 2 3 4; 5 6 7 8"},
		{name: "padding", text: "a,b\n1,2\n,\n3,4\n,\n,\n", want: "a,b: 1 2; _ _; 3 4", note: "not filled: 2 rows at the end"},
		{name: "switches", text: "a,b\non,Run\nunavailable,Stop\nunknown,Run\noff,Run\n", want: "a,b: 1 1; _ 0; _ 1; 0 1"},
		{name: "infinity", text: "a,b\n1,inf\n2,3\n", want: "a,b: 1 _; 2 3", note: "b: an infinity is read as a gap in 1 cell"},
	})
}

func TestBadGradeInLongFormIsFilled(t *testing.T) {
	const text = "time,tag,value,quality\n2021-06-01 10:00,a,1,Good\n2021-06-01 10:00,b,2,Good\n2021-06-01 10:01,a,%d,Bad\n2021-06-01 10:01,b,4,Good\n"
	equal(t, rewrite(t, openText(t, fmt.Sprintf(text, 0), table.Options{}), table.Output{}, 7), fmt.Sprintf(text, 7))
}

func TestLimitsAreNeverReplaced(t *testing.T) {
	log := openText(t, "a,b\n0.3,1\n<0.1,2\n,4\n", table.Options{})
	for path, want := range map[string]string{
		"x.csv":   "a,b\n0.5,1\n<0.1,2\n0.5,4\n",
		"x.jsonl": `{"a":0.5,"b":1}` + "\n" + `{"a":"<0.1","b":2}` + "\n" + `{"a":0.5,"b":4}` + "\n",
	} {
		var text strings.Builder
		writer, err := log.NewWriter(background, &text, table.Output{Path: path})
		must(t, err)
		must(t, writer.Write([]float64{0.5, 1, 0.5, 2, 0.5, 4}, nil))
		must(t, writer.Close())
		equal(t, text.String(), want)
	}
	converted := openText(t, rewrite(t, log, table.Output{Path: "x.parquet"}, 0.5), table.Options{})
	equal(t, rewrite(t, converted, table.Output{Path: "x.csv"}, nan), "a,b\n0.3,1\n<0.1,2\n0.5,4\n")
}

func TestFormulaWithoutValueIsNoGap(t *testing.T) {
	book := excelize.NewFile()
	for i, row := range [][]any{{"a", "b", "twice"}, {1, 5, 2}, {2, nil}, {4, 6, 8}, {"Total"}} {
		must(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	must(t, book.SetCellFormula("Sheet1", "C3", "2*A3"))
	must(t, book.SetCellFormula("Sheet1", "B5", "SUM(B2:B4)"))
	file, err := book.WriteToBuffer()
	must(t, err)
	log := openText(t, file.String(), table.Options{})
	equal(t, sketch(t, log), "a,b: 1 5; 2 _; 4 6")
	contains(t, strings.Join(log.Notes(), "\n"), "formulas have no stored value in twice,")
	book, err = excelize.OpenReader(strings.NewReader(rewrite(t, log, table.Output{}, 7)))
	must(t, err)
	formula, err := book.GetCellFormula("Sheet1", "C3")
	must(t, err)
	equal(t, formula, "2*A3")
}

func TestNewRowsInLongFormKeepTheirTagsAttributes(t *testing.T) {
	const text = "time,tag,value,host,trace\n" +
		"2021-06-01 10:00,a,1,h1,x\n2021-06-01 10:00,b,2,h1,y\n2021-06-01 10:01,a,3,h1,z\n%s2021-06-01 10:02,a,5,h1,v\n2021-06-01 10:02,b,6,h1,w\n"
	equal(t, rewrite(t, openText(t, fmt.Sprintf(text, ""), table.Options{}), table.Output{}, 7), fmt.Sprintf(text, "2021-06-01 10:01,b,7,h1,\n"))
}

func TestAppendedFilesMayDifferInLetterCase(t *testing.T) {
	const first = "time,p\n2021-06-01 10:00,1\n2021-06-01 10:01,3\n"
	log := openFiles(t, table.Options{}, "a.csv", first, "b.csv", "time,P\n2021-06-01 10:02,2\n2021-06-01 10:03,5\n")
	equal(t, sketch(t, log), "p every 1m0s: 1; 3; 2; 5")
	log = openFiles(t, table.Options{}, "a.csv", first, "b.csv", "time,P\n2021-06-01 10:00,2\n2021-06-01 10:01,5\n")
	equal(t, sketch(t, log), "p,P every 1m0s: 1 2; 3 5")
}
