package table_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/noether/noether/table"
)

func TestEveryFormatGivesEveryOther(t *testing.T) {
	text := dated("time;a;on;code;remark\n@01:00;1,5;true;007;=1+1\n@02:00;;;008;\n@04:00;-999;false;009;\"x;\"\"y\"\n@05:00;1.234,5;true;010;z\n")
	opts := table.Options{Ignore: []string{"code"}}
	paths := []string{"x.tsv", "x.csv.gz", "x.jsonl", "x.xlsx", "x.parquet"}
	for _, from := range paths {
		file := rewrite(t, openText(t, text, opts), table.Output{Path: from}, nan)
		for _, to := range paths {
			t.Run(from+" to "+to, func(t *testing.T) {
				out := table.Output{Path: to, Added: []table.Column{{Name: "v"}}}
				result := rewrite(t, openFiles(t, opts, from, file), out, 0.66, 2.5)
				equal(t, sketch(t, openText(t, result, opts)), "a,on,v every 1h0m0s: 1.5 1 2.5; 0.7 1 2.5; +1 0.7 0 2.5; 1234.5 1 2.5")
				plain, err := table.ReadPlain(t.Context(), "-", table.Options{Stdin: strings.NewReader(result)})
				must(t, err)
				codes, err := plain.Texts("code")
				must(t, err)
				remarks, err := plain.Texts("remark")
				must(t, err)
				contains(t, fmt.Sprint(codes, remarks), "[007 008 009 010]", `=1+1  x;"y z]`)
			})
		}
	}
}

func TestTextNeverBecomesAFormula(t *testing.T) {
	log := openText(t, `{"=a":1,"s":"=1+1","n":-5}`+"\n"+`{"=a":2,"s":"@x","n":-6}`+"\n", table.Options{})
	equal(t, rewrite(t, log, table.Output{Path: "x.csv"}, nan), "'=a,s,n\n1,'=1+1,-5\n2,'@x,-6\n")
	book, err := excelize.OpenReader(strings.NewReader(rewrite(t, log, table.Output{Path: "x.xlsx"}, nan)))
	must(t, err)
	formula, err := book.GetCellFormula("Sheet1", "B2")
	must(t, err)
	value, err := book.GetCellValue("Sheet1", "B2")
	must(t, err)
	equal(t, formula+"|"+value, "|=1+1")
}

func TestEncodingsAndGzipAreKept(t *testing.T) {
	encode := func(text string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		must(t, err)
		return encoded
	}
	log := openText(t, encode("°C\tb\r\n1\t2\r\n\t3\r\n"), table.Options{})
	equal(t, sketch(t, log), "°C,b: 1 2; _ 3")
	unpacked, err := gzip.NewReader(strings.NewReader(rewrite(t, log, table.Output{Path: "x.txt.gz"}, 7)))
	must(t, err)
	got, err := io.ReadAll(unpacked)
	must(t, err)
	equal(t, string(got), encode("°C\tb\r\n1\t2\r\n7\t3\r\n"))
	checkReads(t, []readCase{
		{name: "named", text: "\xb0C,b\n1,2\n", opts: table.Options{Encoding: "windows-1252"}, want: "°C,b: 1 2"},
		{name: "not named", text: "\xb0C,b\n1,2\n", want: "\ufffdC,b: 1 2", note: "--encoding"},
	})
}

func TestJSONLinesKeepTheirSpelling(t *testing.T) {
	const text = `{"a": 1.50, "m": {"rpm": 10}, "list": [1, {"x": "}"}]}

{"m": {}, "a": null}
{"a": NaN, "s": "3"}
`
	log := openText(t, text, table.Options{})
	equal(t, sketch(t, log), "a,m.rpm,s: 1.5 10 _; _ _ _; _ _ 3")
	equal(t, rewrite(t, log, table.Output{}, 7), `{"a": 1.50, "m": {"rpm": 10}, "list": [1, {"x": "}"}],"s":"7"}

{"m": {"rpm":7}, "a": 7.00,"s":"7"}
{"a": 7.00, "s": "3","m.rpm":7}
`)
}

func TestWorkbookKeepsAllElse(t *testing.T) {
	book := excelize.NewFile()
	must(t, book.SetCellValue("Sheet1", "A1", "Read me"))
	_, err := book.NewSheet("Data")
	must(t, err)
	start := time.Date(2021, 6, 1, 1, 0, 0, 0, time.UTC)
	for cell, row := range map[string][]any{
		"B1": {"Exported", start},
		"B3": {"time", "a", "on"},
		"B4": {start, 1.5, true},
		"B5": {start.Add(time.Minute), nil, false},
		"B7": {start.Add(2 * time.Minute), 2.5, true, nil, "checked"},
	} {
		must(t, book.SetSheetRow("Data", cell, &row))
	}
	must(t, book.SetCellFormula("Sheet1", "A2", "SUM(Data!C4:C7)"))
	file, err := book.WriteToBuffer()
	must(t, err)

	log := openText(t, file.String(), table.Options{})
	equal(t, sketch(t, log), "a,on every 1m0s: 1.5 1; _ 0; 2.5 1")
	book, err = excelize.OpenReader(strings.NewReader(rewrite(t, log, table.Output{Added: []table.Column{{Name: "v"}}}, 7, 9)))
	must(t, err)
	sum, err := book.CalcCellValue("Sheet1", "A2")
	must(t, err)
	rows, err := book.GetRows("Data")
	must(t, err)
	equal(t, fmt.Sprint(sum, rows[2][1:], rows[4][2:]), "11[time a on   v] [7 FALSE   9]")

	_, err = tryText(file.String(), table.Options{Sheet: "Other"})
	contains(t, fmt.Sprint(err), `no sheet "Other", only Sheet1, Data`)
}

func TestParquetKeepsItsTypes(t *testing.T) {
	type row struct {
		Time  time.Time `parquet:"time,timestamp(millisecond)"`
		Level *float32  `parquet:"level"`
		Count *int8     `parquet:"count"`
		Price int32     `parquet:"price,decimal(2:6)"`
		List  []int32   `parquet:"list,list"`
	}
	start := time.Date(2021, 6, 1, 1, 0, 0, 0, time.UTC)
	var file bytes.Buffer
	must(t, parquet.Write(&file, []row{
		{start, new(float32(0.1)), new(int8(3)), -125, []int32{1, 2}},
		{start.Add(time.Second), nil, nil, 250, nil},
	}, parquet.KeyValueMetadata("origin", "here")))
	log := openText(t, file.String(), table.Options{})
	equal(t, sketch(t, log), "level,count,price every 1s: 0.1 3 -1.25; _ _ 2.5")

	result := strings.NewReader(rewrite(t, log, table.Output{}, 200.26))
	rows, err := parquet.Read[row](result, result.Size())
	must(t, err)
	equal(t, fmt.Sprint(rows[0].List, rows[1].Time.Unix()-start.Unix(), *rows[1].Level, *rows[1].Count, rows[1].Price), "[1 2] 1 200.3 127 250")
	opened, err := parquet.OpenFile(result, result.Size())
	must(t, err)
	origin, _ := opened.Lookup("origin")
	equal(t, origin, "here")
}

func TestDamagedSheetIsNotCutShort(t *testing.T) {
	sound := rewrite(t, openText(t, "a\n1\n7\n3\n4\n", table.Options{}), table.Output{Path: "x.xlsx"}, nan)
	archive, err := zip.NewReader(strings.NewReader(sound), int64(len(sound)))
	must(t, err)
	var damaged strings.Builder
	packer := zip.NewWriter(&damaged)
	for _, entry := range archive.File {
		content, err := fs.ReadFile(archive, entry.Name)
		must(t, err)
		w, err := packer.Create(entry.Name)
		must(t, err)
		_, err = w.Write(bytes.ReplaceAll(content, []byte("<v>7"), []byte("<v>&")))
		must(t, err)
	}
	must(t, packer.Close())
	_, err = tryText(damaged.String(), table.Options{})
	contains(t, fmt.Sprint(err), "sheet Sheet1 is damaged near row 3 of 5")
}
